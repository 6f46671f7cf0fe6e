"""What every request passes, whether it is for the API or the dashboard."""

import logging
import time
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from steadycell_server.accounts.visitors import secret_in_address, swap_for_cookie
from steadycell_server.settings import LOOPBACK
from steadycell_server.site import Site
from steadycell_server.web.answers import error_response

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_log = logging.getLogger(__name__)


class Guards:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        self._public = urlsplit(site.settings.url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # A proxy may pass the sub-path on or strip it.
        root = self._site.settings.root_path
        path = scope["path"]
        path = (path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else path) or "/"
        scope = {**scope, "root_path": root, "path": root + path}
        request, is_api, started = Request(scope), path.startswith("/api/"), time.monotonic()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if is_api:
                    headers.setdefault("Cache-Control", "no-store")
                if path.startswith("/api/v1/uploads"):
                    headers["Tus-Resumable"] = "1.0.0"
                # No query string: it may hold a secret or a gene's name.
                routine = request.method in ("GET", "HEAD") or not is_api
                level = logging.DEBUG if routine and message["status"] < 400 else logging.INFO
                took = time.monotonic() - started
                _log.log(level, "%s %.200r %d %.3fs", request.method, path, message["status"], took)
            await send(message)

        answer: ASGIApp | None = self._refusal(request)
        if answer is None and not is_api and secret_in_address(request):
            answer = await run_in_threadpool(swap_for_cookie, self._site, request)
        return await (answer or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if self._is_for_another_host(request):
            return error_response(
                403,
                "This server answers only at the address that it printed. To reach it under "
                "another, set STEADYCELL_PUBLIC_URL.",
            )
        if self._is_from_another_site(request):
            return error_response(403, "A request from another site's page is not allowed.")
        return None

    def _is_for_another_host(self, request: Request) -> bool:
        """A site can point its own name at this machine, and so pass for the same origin."""
        settings = self._site.settings
        if settings.accounts or settings.host not in LOOPBACK:
            return False
        return request.url.hostname not in (*LOOPBACK, self._public.hostname)

    def _is_from_another_site(self, request: Request) -> bool:
        """Browsers say where a request comes from, and pages cannot alter that. Another port on
        this host counts as another site, though it shares our cookies."""
        headers = request.headers
        if "Sec-Fetch-Site" in headers:
            follows_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
            return not follows_link and headers["Sec-Fetch-Site"] not in ("same-origin", "none")
        origin = headers.get("Origin")
        own = (headers.get("Host"), self._public.netloc)
        return origin is not None and origin.partition("://")[2] not in own
