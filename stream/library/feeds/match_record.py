"""All that a log knows of one match: its reports and repairs, and the forecasts published."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, partial
from itertools import takewhile

import msgspec
from msgspec import Struct

from stream.errors import LogUnavailableError, RatingsError
from stream.events import times
from stream.events.outputs import Forecast
from stream.ledger.outbox import FORECASTS
from stream.ledger.queries.match_history import MatchHistory, Reported, Version
from stream.library.dates import When, end_of, known_before
from stream.library.writing.repairs import find_match
from stream.library.writing.writers import Target, opened
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.log.contract import Log, Output
from stream.workers.folding import batch_of
from stream.workers.follower import Follower
from stream.workers.past import PastFollower, caught_up

_WORTH_HALVING, _STRIDE = 20_000, 32


_decode = msgspec.json.Decoder(Forecast).decode


class PublishedForecast(Struct, frozen=True):
    """`recorded_at` is that of the last input which the forecast reflects."""

    recorded_at: str | None
    forecast: Forecast


class MatchRecord(Struct, frozen=True):
    """`event` is the version that counts. Send `version` as `if_version` with a change.

    `reports` has every report and repair, in order of arrival. `before_start` is the last forecast
    published before the match started, and `with_result` the one published with its result. Later
    results and repairs change neither.
    """

    event: Version
    version: int
    next_revision: int
    decided_by: str
    reports: list[Reported]
    before_start: PublishedForecast | None
    with_result: PublishedForecast | None


def match_history(
    match_id: str | int,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    source: str | None = None,
    known_at: When | None = None,
    prefix: str = DEFAULT_PREFIX,
) -> MatchRecord:
    """Any of a match's ids finds it. `source` tells apart two matches that share one."""
    with opened(log, prefix, create=False) as open_:
        follower = caught_up(open_, known_before(known_at))
        return record_of(find_match(follower, str(match_id), pool, source), follower)


def record_of(match: MatchHistory, follower: Follower, *, forecasts: bool = True) -> MatchRecord:
    """It reads the log for the `forecasts`, so call it while holding no view."""
    state = match.event, match.version, match.next_revision, match.decided_by, match.reports
    if not forecasts:
        return MatchRecord(*state, None, None)
    log, pool = follower.log, match.event.pool
    time_at = cache(partial(_recorded_at, log, log.home_of(pool)))

    def before(forecasts: list[Forecast], time: int | None) -> list[Forecast]:
        if time is None:
            return forecasts
        return forecasts[: bisect_left(forecasts, time, key=lambda each: time_at(each.offset))]

    def last(forecasts: list[Forecast]) -> PublishedForecast | None:
        if not forecasts:
            return None
        time = time_at(forecasts[-1].offset)
        text = None if time == times.EARLIEST else times.format_time(time, timed=True)
        return PublishedForecast(text, forecasts[-1])

    known = follower.known_before if isinstance(follower, PastFollower) else None
    published = before(list(_forecasts_of(match, log)), known)
    upcoming = list(takewhile(lambda each: each.stage == "upcoming", published))
    # A match with a bare date may have started at any time on that day.
    upcoming = before(upcoming, end_of(match.last.played_at)) if match.last else []
    played = [each for each in published if each.stage == "played"]
    return MatchRecord(*state, last(upcoming), last(played))


def _forecasts_of(match: MatchHistory, log: Log) -> Iterator[Forecast]:
    """Those still stored, from its first report until its result."""
    events = [report.event for report in match.reports]
    fields = {msgspec.json.encode({"match_id": event.match_id})[1:-1] for event in events}
    # Another source may use one of its ids for another match, with which it shares no team.
    teams = {getattr(event, side, "") for event in events for side in ("home", "away")}
    is_shared = match.version > sum(event.match_id == match.event.match_id for event in events)
    for outputs in _outputs_since(log, match.event.pool, min(r.offset for r in match.reports)):
        for value in (o.value for o in outputs if any(map(o.value.__contains__, fields))):
            forecast = _decode(value)
            if not is_shared or teams & {forecast.home, forecast.away}:
                yield forecast
                if forecast.stage == "played":
                    return


def _outputs_since(log: Log, pool: str, offset: int) -> Iterator[list[Output]]:
    """A pool's forecasts, from a little before an offset. Their offsets never fall."""
    ends, home, key = (
        dict(log.end_of_outputs([FORECASTS])),
        (FORECASTS, log.home_of(pool)),
        pool.encode(),
    )

    def read(position: int) -> tuple[list[Output], int]:
        outputs, after = log.outputs([FORECASTS], ends | {home: position}, wait_s=0.1)
        return [output for output in outputs if output.key == key], after.get(home, 0)

    # Most questions are about recent matches, so the search goes back from the end in strides.
    low, high, stride = 0, ends.get(home, 0), _STRIDE
    while high - low > min(stride, _WORTH_HALVING):
        middle = max((low + high) // 2, high - stride)
        try:
            first = read(middle)[0][:1]
        except LogUnavailableError:
            raise
        except RatingsError:  # Kafka has expired it, and position 0 is the oldest that it keeps.
            break
        if first and _decode(first[0].value).offset < offset:
            low = middle
        else:
            high, stride = middle, stride * _STRIDE
    while low < ends.get(home, 0):
        outputs, low = read(low)
        yield outputs


def _recorded_at(log: Log, partition: int, offset: int) -> int:
    reads = log.inputs({**log.end_of_inputs(), partition: offset}, wait=False)
    for read in reads:
        if read.partition == partition and len(read.offsets):
            stamps = None if read.recorded_at is None else read.recorded_at[:1]
            first = read._replace(
                offsets=read.offsets[:1], records=[read.records[0]], recorded_at=stamps
            )
            return int(batch_of(first).recorded_at[0])
    return times.EARLIEST
