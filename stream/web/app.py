"""The API and the dashboard, as one ASGI application."""

from pathlib import Path
from typing import Any

import msgspec
from litestar import Litestar, Response, Router, get
from litestar.datastructures import CacheControlHeader, State
from litestar.di import Provide
from litestar.exceptions import NotFoundException
from litestar.static_files import create_static_files_router

from stream.web import openapi
from stream.web.answers.past import service_as_known
from stream.web.guard import Access, Guard
from stream.web.problems import respond
from stream.web.routes import (
    arenas,
    events,
    health,
    jobs,
    match_report,
    matches,
    matchmaking,
    pools,
    sources,
    studies,
    tables,
    teams,
    writes,
)
from stream.web.routes.parameters import known_parameters
from stream.web.service import Service

STATIC = Path(__file__).with_name("static")
_QUESTIONS: tuple[Any, ...] = (
    pools,
    tables,
    arenas,
    teams,
    matches,
    match_report,
    sources,
    matchmaking,
    studies,
)


def build_app(service: Service, access: Access) -> Guard:
    page = (STATIC / "index.html").read_bytes()
    shipped = {f"/static/{file.relative_to(STATIC).as_posix()}" for file in STATIC.rglob("*.*")}

    @get(["/", "/docs"], include_in_schema=False)
    async def dashboard() -> Response[bytes]:
        return Response(page, media_type="text/html")

    @get("/openapi.json", include_in_schema=False)
    async def document() -> Response[bytes]:
        return Response(description, media_type="application/json")

    def is_shipped(request: Any, _: Any) -> None:
        """Keeps any other path, however strange, away from the file system."""
        if request.scope["path"] not in shipped:
            raise NotFoundException

    questions = [*(route for area in _QUESTIONS for route in area.ROUTES), *jobs.STARTS]
    as_known = Router(
        "/", route_handlers=questions, dependencies={"service": service_as_known(service)}
    )
    routes: list[Any] = [*writes.ROUTES, as_known, *jobs.ROUTES, *events.ROUTES, *health.ROUTES]
    dependencies = {"service": Provide(lambda: service, sync_to_thread=False)}
    # Described apart, as Litestar would also serve documentation pages that load from a CDN.
    described = Litestar(
        routes, dependencies=dependencies, openapi_config=openapi.CONFIG, logging_config=None
    )
    api = openapi.describe(described)
    description = msgspec.json.encode(api)
    files = create_static_files_router(
        "/static", [STATIC], guards=[is_shipped], cache_control=CacheControlHeader(no_cache=True)
    )
    app = Litestar(
        [*routes, dashboard, document, files],
        guards=[known_parameters(api)],
        state=State({"service": service}),
        dependencies=dependencies,
        exception_handlers={Exception: respond},
        openapi_config=None,
        logging_config=None,
    )
    return Guard(app, access)
