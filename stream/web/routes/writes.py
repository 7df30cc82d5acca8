"""Routes that append to the log."""

from litestar import Response, post

from stream.events.inputs import InputEvent
from stream.web.limits import MAX_BODY_BYTES
from stream.web.posting import Receipt, post_events
from stream.web.routes import uploads
from stream.web.routes.parameters import AllowFuture, Posted, Shared


@post(
    "/api/events",
    status_code=200,
    request_max_body_size=MAX_BODY_BYTES,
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
async def events(
    service: Shared, request: Posted, allow_future: AllowFuture = False
) -> Response[Receipt]:
    """Append one event, or a list of them.

    Success means that every event is durable and counts. If any is invalid (422) or conflicts
    with the log (409), none is stored and the reply gives each reason. Posting again is harmless.
    """
    async with service.bodies.received(request) as body:
        receipt = await service.write(
            lambda: post_events(service.follower, body.getvalue(), allow_future=allow_future)
        )
    return Response(receipt, status_code=207 if receipt.rejected else 200)


ROUTES = [events, *uploads.ROUTES]
