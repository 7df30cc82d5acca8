"""Routes that append to the log."""

from typing import Annotated, Literal

from litestar import Response, post
from litestar.params import FromQuery, QueryParameter
from msgspec import Struct

from stream.errors import RatingsError, option
from stream.events.inputs import InputEvent
from stream.files.formats.opening import Document
from stream.files.layouts.spec import spec_in
from stream.library.publishing import Published, publish
from stream.web import limits
from stream.web.posting import Receipt, post_events
from stream.web.routes.parameters import Posted, Shared, named


@post(
    "/api/events",
    status_code=200,
    request_max_body_size=limits.MAX_BODY_BYTES,
    example={
        "type": "result",
        "match_id": "m1",
        "played_at": "2026-07-19",
        "home": "Ash",
        "away": "Birch",
        "home_score": 2,
        "away_score": 1,
    },
    body=InputEvent | list[InputEvent],
    reply=Receipt,
)
async def events(service: Shared, request: Posted) -> Response[Receipt]:
    """Append one event, or a list of them.

    Success means that every event is durable and counts. If any is invalid (422) or conflicts
    with the log (409), none is stored and the reply gives each reason. Posting again is harmless.
    """
    async with service.bodies.received(request) as body:
        receipt = await service.write(lambda: post_events(service.follower, body.getvalue()))
    return Response(receipt, status_code=207 if receipt.rejected else 200)


class Upload(Struct, frozen=True):
    published: Published
    warnings: list[str]


@post(
    "/api/files",
    status_code=200,
    request_max_body_size=limits.MAX_FILE_BYTES,
    body=str,
    body_as="application/octet-stream",
    reply=Upload,
)
async def files(
    service: Shared,
    request: Posted,
    name: Annotated[str, named("The file's name, which is also its default source.")],
    pool: Annotated[str | None, named("For rows that name none; other pools are skipped.")] = None,
    source: Annotated[str | None, named("Rows are compared with what it last published.")] = None,
    replace: Annotated[bool, QueryParameter(description="Void what it no longer lists.")] = False,
    date_order: FromQuery[Literal["dmy", "mdy", "ymd"] | None] = None,
    column: Annotated[
        list[str] | None, QueryParameter(description="FIELD=NAME. Repeatable.")
    ] = None,
    layout: Annotated[
        str | None, QueryParameter(max_length=8_192, description="The text of a layout, in TOML.")
    ] = None,
    time_zone: Annotated[str | None, named("For times that name none.")] = None,
    encoding: Annotated[str | None, named("Of a text file that is not UTF-8.")] = None,
    sheet: Annotated[str | None, named("The one sheet of a workbook to read.")] = None,
    skip_invalid: Annotated[bool, QueryParameter(description="Go on without bad rows.")] = False,
    dry_run: Annotated[bool, QueryParameter(description="Only say what would change.")] = False,
) -> Response[Upload]:
    """Publish a file of results, as `ratings publish` does.

    The body is the file. The status is 207 if some rows conflict with the log and do not count.
    """
    warnings: list[str] = []

    def upload() -> Published:
        published = publish(
            Document(name, body.getvalue()),
            service.follower,
            pool=pool,
            source=source,
            replace=replace,
            dry_run=dry_run,
            columns=dict(map(_field_and_name, column or ())),
            date_order=date_order,
            # As a spec: the library would take a text for the path of a file on this machine.
            layout=spec_in(layout, "The layout") if layout else None,
            time_zone=time_zone,
            encoding=encoding,
            sheet=sheet,
            skip_invalid=skip_invalid,
            max_bytes=limits.MAX_UNPACKED_BYTES,
            max_rows=limits.MAX_FILE_ROWS,
            max_cells=limits.MAX_FILE_CELLS,
            warn=warnings.append,
        )
        service.follower.catch_up()
        return published

    async with service.bodies.received(request) as body:
        published = await service.write(upload, collect=True)
    return Response(Upload(published, warnings), status_code=207 if published.conflicts else 200)


def _field_and_name(text: str) -> tuple[str, str]:
    field, equals, name = text.partition("=")
    if not equals:
        example = option("columns", {"home": "Host"})
        raise RatingsError(f'"{text:.80}" does not name a field and its column, as in {example}.')
    return field.strip(), name.strip()


ROUTES = [events, files]
