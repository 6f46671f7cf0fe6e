"""The ASGI application: the API under /api, and the dashboard under everything else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Receive, Scope, Send

from steadycell_server.accounts import routes as accounts
from steadycell_server.admin import health
from steadycell_server.admin import routes as admin
from steadycell_server.datasets import content_routes as contents
from steadycell_server.datasets import routes as datasets
from steadycell_server.jobs import events
from steadycell_server.jobs import result_routes as results
from steadycell_server.jobs import routes as jobs
from steadycell_server.references import routes as references
from steadycell_server.sharing import routes as sharing
from steadycell_server.site import Site
from steadycell_server.uploads import routes as uploads
from steadycell_server.web.answers import Error, handle_errors
from steadycell_server.web.guards import Guards
from steadycell_server.work.dispatcher import Dispatcher

PREFIX = "/api/v1"
_ROUTERS = (
    health.router,
    datasets.upload_router,
    datasets.router,
    contents.router,
    contents.labels_router,
    contents.table_router,
    uploads.open_router,
    uploads.router,
    references.router,
    jobs.router,
    events.router,
    results.router,
    sharing.router,
    accounts.open_router,
    accounts.router,
    admin.router,
)


def create_app(site: Site, dashboard: ASGIApp) -> ASGIApp:
    api = create_api(site)
    api_root = f"{site.settings.root_path}/api/"

    async def divide(scope: Scope, receive: Receive, send: Send) -> None:
        # Dash answers any path with its page, so it must never see one of the API's.
        for_page = scope["type"] == "http" and not f"{scope['path']}/".startswith(api_root)
        await (dashboard if for_page else api)(scope, receive, send)

    return Guards(divide, site)


def create_api(site: Site) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        Dispatcher(site).start()
        yield
        site.stopping.set()

    api = FastAPIOffline(
        title="steadycell",
        summary="Which single-cell findings would hold in the next donor?",
        version=version("steadycell"),
        openapi_url=f"{PREFIX}/openapi.json",
        docs_url=f"{PREFIX}/docs",
        redoc_url=None,
        static_url=f"{PREFIX}/docs-assets",
        swagger_ui_oauth2_redirect_url=f"{PREFIX}/docs/oauth2-redirect",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=_operation_id,
        responses={"4XX": {"model": Error, "description": "Refused."}},
        redirect_slashes=False,
        lifespan=lifespan,
    )
    api.state.site = site
    for router in _ROUTERS:
        api.include_router(router, prefix=PREFIX)
    handle_errors(api)
    return api


def _operation_id(route: APIRoute) -> str:
    return route.name
