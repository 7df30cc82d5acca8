"""The output events: as a stream, and the point from which to follow it."""

from collections import deque
from typing import Annotated, Any, Literal

import msgspec
from litestar import get
from litestar.params import HeaderParameter, QueryParameter
from litestar.response import Stream

from stream.events.inputs import clean_name
from stream.events.outputs import Forecast, MatchChanged, RatingChanged, Rejected
from stream.ledger.outbox import CHANGES, FORECASTS, REJECTED
from stream.library.subscribing.starting_point import Ratings, snapshot
from stream.web import limits
from stream.web.feed import TOPICS, Interest, event_id, latest_outputs
from stream.web.problems import Refusal
from stream.web.routes.parameters import AnyPool, AnyTeam, Limit, Pool, Shared

_REJECTION_REACH = 10_000

Topics = Annotated[
    list[Literal["changes", "forecasts", "matches", "rejected"]] | None,
    QueryParameter(description="Repeatable. Changes and forecasts, if left out."),
]


class Snapshot(msgspec.Struct, frozen=True):
    """Ratings by model and team. The stream after `event_id` has every change since."""

    pool: str
    event_id: str
    ratings: Ratings


def _counted(app: Any) -> Any:
    """Take a place before anything is awaited, or a burst would pass the limit together."""

    async def within_limit(scope: Any, receive: Any, send: Any) -> None:
        feed = scope["app"].state.service.feed
        if feed.clients >= limits.MAX_STREAMS:
            raise Refusal(429, f"This server has its limit of {limits.MAX_STREAMS:,} streams open.")
        feed.clients += 1
        try:
            await app(scope, receive, send)
        finally:
            feed.clients -= 1

    return within_limit


@get(
    "/api/stream",
    middleware=[_counted],
    reply=RatingChanged | Forecast | MatchChanged | Rejected,
    reply_as="text/event-stream",
)
async def stream(
    service: Shared,
    pool: AnyPool = None,
    team: AnyTeam = None,
    topic: Topics = None,
    after: Annotated[str | None, QueryParameter(description="An event id, or 0 for all.")] = None,
    last_event_id: Annotated[
        str | None, HeaderParameter(name="Last-Event-ID", description="Overrides `after`.")
    ] = None,
    pulse: Annotated[
        bool, QueryParameter(description="Also send `pulse` events, which show that it is alive.")
    ] = False,
    access_token: Annotated[
        str | None, QueryParameter(description="The token, for a client that can set no header.")
    ] = None,
) -> Stream:
    """Follow output events, as server-sent events.

    A client that comes back with the last id it saw misses nothing and sees nothing twice, on
    this server or any other on the same log. Without an id the stream starts now.
    """
    feed, given = service.feed, last_event_id or after
    place = await service.ask_log(lambda: feed.resume_at(given) if given else feed.end())
    topics = frozenset(topic or (CHANGES, FORECASTS))
    interest = Interest(topics, pool and clean_name(pool), team and clean_name(team))

    def pulse_now() -> bytes:
        inputs = sum(dict(service.follower.positions).values())
        return msgspec.json.encode({"inputs": inputs, "following": not service.trouble})

    return Stream(
        feed.stream(place, interest, pulse_now if pulse else None),
        media_type="text/event-stream",
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


@get("/api/snapshot", reply=Snapshot)
async def published(service: Shared, pool: Pool = None) -> Snapshot:
    """Get the published ratings, with the event id from which to follow them."""

    def take() -> Snapshot:
        name = service.pool_called(pool)
        ratings, cursor = snapshot(service.log, name, TOPICS)
        return Snapshot(name, event_id(service.feed.place_of(cursor)).decode(), ratings)

    await service.check_log()
    return await service.run(take, slow=True)


@get("/api/rejected", reply=list[Rejected])
async def rejected(service: Shared, pool: AnyPool = None, limit: Limit = 50) -> list[msgspec.Raw]:
    """List the latest events that reached the log and could not be used, newest first."""
    interest = Interest(frozenset([REJECTED]), pool and clean_name(pool))

    def latest() -> list[msgspec.Raw]:
        outputs = deque(latest_outputs(service.log, interest, _REJECTION_REACH), limit)
        return [msgspec.Raw(output.value) for output in reversed(outputs)]

    return await service.run(latest, slow=True)


ROUTES = [stream, published, rejected]
