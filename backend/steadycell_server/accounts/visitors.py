"""Who sent a request, by its token or its cookies."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell_server.accounts import credentials
from steadycell_server.accounts.credentials import LIFETIMES, digest_of
from steadycell_server.accounts.models import User
from steadycell_server.errors import NotSignedInError
from steadycell_server.settings import Settings
from steadycell_server.sharing.models import Share
from steadycell_server.site import Site

_LINKS_REMEMBERED = 40
_SECRETS_IN_ADDRESS = ("token", "link")


@dataclass(frozen=True)
class Visitor:
    """`links` are the ids of the shares whose secrets the visitor holds."""

    user: User | None = None
    links: tuple[str, ...] = ()
    credential_id: str | None = None

    def signed_in(self) -> User:
        if self.user is None:
            raise NotSignedInError
        return self.user


def identify(site: Site, request: Request) -> Visitor:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    with site.db.read() as db:
        if scheme.lower() == "bearer":
            credential = credentials.find(db, token.strip(), "token", "start")
            links = () if credential else _shares(db, [token.strip()])
            if not credential and not links:
                raise NotSignedInError("This token is not valid. It may have been revoked.")
        else:
            session = request.cookies.get(_cookie_name(site.settings, "session"))
            credential = credentials.find(db, session, "session") if session else None
            links = _shares(db, _link_secrets(site, request))
    return Visitor(credential.owner, links, credential.id) if credential else Visitor(links=links)


def start_session(db: Session, settings: Settings, user_id: str, response: Response) -> None:
    _set_cookie(response, settings, "session", credentials.issue(db, user_id, "session")[1])


def clear_session(settings: Settings, response: Response) -> None:
    _set_cookie(response, settings, "session", "")


def secret_in_address(request: Request) -> bool:
    return request.method == "GET" and any(map(request.query_params.get, _SECRETS_IN_ADDRESS))


def swap_for_cookie(site: Site, request: Request) -> Response:
    """Take the printed token or a shared link's secret out of the address bar."""
    query = request.query_params
    rest = urlencode([item for item in query.multi_items() if item[0] not in _SECRETS_IN_ADDRESS])
    # With two slashes in front, a browser would take the path for another host.
    path = quote("/" + request.scope["path"].lstrip("/"))
    response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
    with site.db.read() as db:
        credential = credentials.find(db, query.get("token", ""), "start")
        is_link = _shares(db, [query.get("link", "")])
    if credential:
        with site.db.write() as db:
            start_session(db, site.settings, credential.owner_id, response)
    if is_link:
        held = list(dict.fromkeys([query["link"], *_link_secrets(site, request)]))
        _set_cookie(response, site.settings, "links", ".".join(held[:_LINKS_REMEMBERED]))
    return response


def _link_secrets(site: Site, request: Request) -> list[str]:
    cookie = request.cookies.get(_cookie_name(site.settings, "links"), "")
    return [secret for secret in cookie.split(".")[:_LINKS_REMEMBERED] if secret.isalnum()]


def _shares(db: Session, secrets: list[str]) -> tuple[str, ...]:
    if not secrets:
        return ()
    digests = [digest_of(secret) for secret in secrets]
    return tuple(db.scalars(select(Share.id).where(Share.digest.in_(digests))))


def _cookie_name(settings: Settings, purpose: str) -> str:
    """Cookies ignore ports, so two servers on one host need names of their own."""
    port = urlsplit(settings.url).port
    return f"steadycell_{purpose}_{port}" if port else f"steadycell_{purpose}"


def _set_cookie(response: Response, settings: Settings, purpose: str, value: str) -> None:
    response.set_cookie(
        _cookie_name(settings, purpose),
        value,
        max_age=LIFETIMES["session"] if value else 0,
        path=settings.root_path or "/",
        secure=settings.url.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
