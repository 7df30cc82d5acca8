"""Loading a pool's table and then following it, with proof that nothing was missed."""

from collections.abc import Iterator
from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING, Protocol, Self

import msgspec

from stream.errors import RatingsError, UnknownNameError
from stream.events.inputs import DEFAULT_POOL, clean_name
from stream.events.outputs import Forecast, MatchChanged, RatingChanged
from stream.files.options import warn_user

if TYPE_CHECKING:
    from stream.library.subscribing.starting_point import Ratings
    from stream.log.contract import Log

Event = RatingChanged | Forecast | MatchChanged
_decode = msgspec.json.Decoder(Event).decode


class GapError(RatingsError):
    """A change does not start from the rating that the subscriber holds."""


class Channel(Protocol):
    def start(self) -> "Ratings":
        """The ratings now. `follow` goes on from exactly this point."""

    def published(self) -> "Ratings": ...

    def some_pools(self) -> list[str]:
        """Of those that have ratings."""

    def follow(self, idle_s: float | None) -> Iterator[bytes]:
        """Each event that no earlier call has given."""

    def close(self) -> None: ...


class Subscriber:
    """Iterate over it for events. `table` reflects every event given so far."""

    def __init__(self, channel: Channel, pool: str) -> None:
        self.pool = pool
        self._channel = channel
        try:
            self._ratings = channel.start()
        except BaseException:
            channel.close()
            raise
        self._restated: set[tuple[str, str]] = set()
        self._unlisted: set[tuple[str, str]] = set()

    @property
    def models(self) -> list[str]:
        """Those that have published a rating."""
        return list(self._ratings)

    def table(self, model: str = "elo") -> dict[str, float]:
        """Each team's rating, best first."""
        self._note_departures()
        if self._ratings and model not in self._ratings:
            warn_user(
                str(UnknownNameError(f'model in pool "{self.pool}" called', model, self._ratings))
            )
        rows = self._ratings.get(model, {}).items()
        ranked = sorted(rows, key=lambda row: (-row[1], row[0]))
        return {team: rating for team, rating in ranked if (model, team) not in self._unlisted}

    def events(self, idle_s: float | None = None) -> Iterator[Event]:
        """Events, until none has come for `idle_s`. Another call carries on."""
        for record in self._channel.follow(idle_s):
            event = _decode(record)
            if isinstance(event, RatingChanged):
                self._apply(event)
            yield event

    def _apply(self, event: RatingChanged) -> None:
        for change in event.changes:
            ratings, key = self._ratings.setdefault(change.model, {}), (change.model, change.team)
            held = ratings.get(change.team, change.before)
            if held != change.before:
                raise GapError(
                    f'The change at offset {event.offset} of pool "{self.pool}" starts the '
                    f'{change.model} rating of "{change.team}" from {change.before}, but it '
                    f"stood at {held}. An event was missed or repeated: subscribe again."
                )
            ratings[change.team] = change.after
            self._unlisted.discard(key)
            (self._restated.add if event.cause == "restatement" else self._restated.discard)(key)

    def _note_departures(self) -> None:
        # A team that loses its last match is restated to the start value like any other move.
        # Only the published table says that it has left.
        if self._restated:
            listed = self._channel.published()
            self._unlisted |= {(m, t) for m, t in self._restated if t not in listed.get(m, ())}
            self._restated.clear()

    def close(self) -> None:
        self._channel.close()

    def __iter__(self) -> Iterator[Event]:
        return self.events()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def subscribe(
    source: "str | PathLike[str] | Log",
    pool: str = DEFAULT_POOL,
    *,
    prefix: str = "ratings.",
    token: str | None = None,
    matches: bool = False,
) -> Subscriber:
    """Follow a pool at `http://HOST:PORT`, at `kafka://HOST:PORT`, in a SQLite file or a log.

    `matches` adds an event for each match that is corrected, voided, moved, confirmed or disputed.
    A server gets `token`, or else `RATINGS_TOKEN`.
    """
    pool = clean_name(pool)
    topics = ("changes", "forecasts", *(["matches"] if matches else []))
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        from stream.library.subscribing.http_channel import HttpChannel

        return _subscribed(HttpChannel(source, pool, topics, token), pool)

    from stream.library.subscribing.log_channel import LogChannel

    return _subscribed(LogChannel(source, pool, topics, prefix), pool)


def _subscribed(channel: Channel, pool: str) -> Subscriber:
    """A pool may be followed before its first result, so a wrong name is only a doubt."""
    with ExitStack() as on_failure:
        subscriber = on_failure.enter_context(Subscriber(channel, pool))
        if not subscriber.models and (pools := channel.some_pools()) and pool not in pools:
            warn_user(f"{UnknownNameError('rated pool', pool, pools)} It is followed all the same.")
        on_failure.pop_all()
    return subscriber
