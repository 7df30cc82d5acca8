"""Routes that take a file."""

from typing import Annotated, Any, Literal

from litestar import Response, post
from litestar.params import FromQuery, QueryParameter
from msgspec import Struct

from stream.errors import RatingsError, option
from stream.files.formats.opening import Document
from stream.files.inspection import Inspection
from stream.files.layouts.spec import LayoutSpec, built_in, spec_in
from stream.library.inspection import inspect
from stream.library.writing.publishing import Published, publish
from stream.web import limits
from stream.web.routes.parameters import AllowFuture, Posted, Shared, named

Columns = Annotated[list[str] | None, QueryParameter(description="FIELD=NAME. Repeatable.")]
Layout = Annotated[
    str | None, QueryParameter(description="A built-in layout's name, or the text of a TOML one.")
]
DateOrder = FromQuery[Literal["dmy", "mdy", "ymd"] | None]
TimeZone = Annotated[str | None, named("Of times that name none, as in Europe/Oslo.")]
Encoding = Annotated[str | None, named("Of a text file that is not UTF-8.")]
Sheet = Annotated[str | None, named("The one sheet of a workbook to read.")]
_TAKES_A_FILE: dict[str, Any] = {
    "status_code": 200,
    "request_max_body_size": limits.MAX_FILE_BYTES,
    "body": str,
    "body_as": "application/octet-stream",
}


class Upload(Struct, frozen=True):
    published: Published
    warnings: list[str]
    read: str = ""
    """One line on how the file was read."""


@post("/api/files", reply=Upload, **_TAKES_A_FILE)
async def files(
    service: Shared,
    request: Posted,
    name: Annotated[str, named("The file's name, which is also its default source.")],
    pool: Annotated[str | None, named("For rows that name none; other pools are skipped.")] = None,
    source: Annotated[str | None, named("Rows are compared with what it last published.")] = None,
    replace: Annotated[bool, QueryParameter(description="Void what it no longer lists.")] = False,
    column: Columns = None,
    layout: Layout = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    skip_invalid: Annotated[bool, QueryParameter(description="Go on without bad rows.")] = False,
    allow_future: AllowFuture = False,
    dry_run: Annotated[bool, QueryParameter(description="Only say what would change.")] = False,
) -> Response[Upload]:
    """Publish a file of results, as `ratings publish` does.

    The body is the file. The status is 207 if some rows conflict with the log and do not count.
    """
    warnings, lines = list[str](), list[str]()

    def upload() -> Published:
        published = publish(
            Document(name, body.getvalue()),
            service.follower,
            pool=pool,
            source=source,
            replace=replace,
            dry_run=dry_run,
            allow_future=allow_future,
            skip_invalid=skip_invalid,
            warn=warnings.append,
            report=lines.append,
            **_reading(column, layout, date_order, time_zone, encoding, sheet),
        )
        service.follower.catch_up()
        return published

    async with service.bodies.received(request) as body:
        published = await service.write(upload, collect=True)
    reply = Upload(published, warnings, "".join(lines))
    return Response(reply, status_code=207 if published.conflicts else 200)


@post("/api/inspect", reply=list[Inspection], **_TAKES_A_FILE)
async def inspection(
    service: Shared,
    request: Posted,
    name: Annotated[str, named("The file's name, for messages.")] = "upload",
    top: Annotated[int, QueryParameter(ge=0, le=100, description="Matches to show.")] = 5,
    column: Columns = None,
    layout: Layout = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> Response[list[Inspection]]:
    """Show how a file would be read, as `ratings inspect` does. Nothing is stored.

    The body is the file. The reply has an item for each sheet.
    """

    def look() -> list[Inspection]:
        reading = _reading(column, layout, date_order, time_zone, encoding, sheet)
        return inspect(Document(name, body.getvalue()), top=top, **reading)

    # It waits its turn among the writes, so that only one file is ever unpacked at a time.
    async with service.bodies.received(request) as body:
        return Response(await service.write(look, collect=True))


def _reading(columns: list[str] | None, layout: str | None, *rest: str | None) -> dict[str, Any]:
    return {
        "columns": dict(map(_field_and_name, columns or ())),
        "layout": _layout_in(layout) if layout else None,
        **dict(zip(("date_order", "time_zone", "encoding", "sheet"), rest, strict=True)),
        "max_bytes": limits.MAX_UNPACKED_BYTES,
        "max_rows": limits.MAX_FILE_ROWS,
        "max_cells": limits.MAX_FILE_CELLS,
    }


def _layout_in(text: str) -> LayoutSpec:
    """Never a path: a client may not read the server's files."""
    if text in built_in():
        return built_in()[text]
    if "=" not in text:
        names = ", ".join(built_in())
        raise RatingsError(f"{option('layout')} takes the text of a layout, or one of: {names}.")
    return spec_in(text, "layout")


def _field_and_name(text: str) -> tuple[str, str]:
    field, equals, name = text.partition("=")
    if not equals:
        example = option("columns", {"home": "Host"})
        raise RatingsError(f'"{text:.80}" does not name a field and its column, as in {example}.')
    return field.strip(), name.strip()


ROUTES = [files, inspection]
