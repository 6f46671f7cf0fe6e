"""Routes that check the caller and the size of the body before they read any of it."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints
from pydantic_core import from_json
from starlette.types import Message

from steadycell.io.limits import MAX_FILES
from steadycell_server.accounts.models import User
from steadycell_server.accounts.quotas import in_words
from steadycell_server.accounts.visitors import Visitor, identify
from steadycell_server.errors import ForbiddenError, NotSignedInError, RefusalError, TooLargeError
from steadycell_server.site import Site

# Each may keep a megabyte in memory, or a file open. More go as an archive or by /uploads.
_MAX_FORM_FILES = 250
# Only for the OpenAPI description: `Route` has read the header by the time this runs.
_BEARER = HTTPBearer(auto_error=False, description="An API token, or the secret of a shared link.")


class _StrictRequest(Request):
    async def json(self) -> Any:
        """Unlike Python's parser, this refuses NaN, broken characters and endless nesting."""
        try:
            return from_json(await self.body(), allow_inf_nan=False)
        except ValueError as error:
            raise RefusalError(f"The body is not valid JSON: {error}.") from None

    def form(self, **_: Any) -> Any:
        return super().form(max_files=_MAX_FORM_FILES, max_fields=2 * MAX_FILES)


class OpenRoute(APIRoute):
    """For anyone."""

    max_body_bytes = 2**20

    def admit(self, request: Request) -> None:
        """Raise to turn the request away. It runs in a thread, and may use the database."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.max_body_bytes = self.max_body_bytes
            await run_in_threadpool(self.admit, request)
            return await handle(_StrictRequest(request.scope, _limited(request)))

        return guarded


class Route(OpenRoute):
    """For users, and for holders of shared links."""

    def admit(self, request: Request) -> None:
        visitor = request.state.visitor = identify(request.app.state.site, request)
        if visitor.user is None and not visitor.links:
            raise NotSignedInError


def _limited(request: Request) -> Callable[[], Awaitable[Message]]:
    limit, received = request.state.max_body_bytes, 0

    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(f"This request is too large; it may hold {in_words(limit)}.")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        check(received := received + len(message.get("body", b"")))
        return message

    check(int(request.headers.get("Content-Length", 0)))
    return receive


def router_for(tag: str, route_class: type[OpenRoute] = Route) -> APIRouter:
    secured = [Depends(_BEARER)] if issubclass(route_class, Route) else []
    return APIRouter(tags=[tag], route_class=route_class, dependencies=secured)


async def _site(request: Request) -> Site:
    return request.app.state.site


async def _visitor(request: Request) -> Visitor:
    return request.state.visitor


async def _user(request: Request) -> User:
    return request.state.visitor.signed_in()


async def _admin(request: Request) -> User:
    user = request.state.visitor.signed_in()
    if not user.admin:
        raise ForbiddenError("Only an administrator can do this.")
    return user


TheSite = Annotated[Site, Depends(_site)]
AnyVisitor = Annotated[Visitor, Depends(_visitor)]
SignedIn = Annotated[User, Depends(_user)]
Admin = Annotated[User, Depends(_admin)]


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


def _one_line(name: str) -> str:
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in name):
        raise ValueError("a name is one line of text, with no control characters")
    return name


MAX_NAME = 200
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME),
    AfterValidator(_one_line),
]
