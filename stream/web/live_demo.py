"""The made-up league, played live for `ratings serve --demo`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from stream.demo import POOL, SOURCES, League, made_up_league
from stream.events.inputs import Fixture, InputEvent, Live, PoolSettings, Result
from stream.web.posting import post_events
from stream.web.problems import Refusal
from stream.workers.follower import Follower

PACE_S = 2.5
_MODELS = ("elo", "poisson", "kalman")
_CORRECT_EVERY = 5
_REPORTED_TWICE = 24
_HALF = 45
_MINUTES = (10, 25, 40)


def opening(league: League) -> list[InputEvent]:
    """The last rounds have a second feed, which differs on two matches."""
    models = PoolSettings(pool=POOL, models={model: {} for model in _MODELS})
    seconds = [_second_report(result) for result in league.played[-_REPORTED_TWICE:]]
    for at in (-2, -5):
        seconds[at] = replace(seconds[at], away_score=int(seconds[at].away_score or 0) + 1)
    return [models, *league.played, *seconds, *league.fixtures]


def sequel(league: League) -> Iterator[list[Result | Live]]:
    """What is posted at each tick: the scores of two matches in play, and results from two feeds.

    Now and then the first feed has a result the wrong way round, and later mends it.
    """
    wrong = None
    for number, result in enumerate(league.to_come):
        reports: list[Result | Live] = [result, _second_report(result)]
        if wrong and number % _CORRECT_EVERY == 3:
            reports.append(replace(wrong, revision=1))
            wrong = None
        if number % _CORRECT_EVERY == 1 and result.home_score != result.away_score:
            wrong = result
            reports[0] = replace(result, home_score=result.away_score, away_score=result.home_score)
        for minute in _MINUTES:
            # The next match is in its second half, and the one after in its first.
            in_play = zip(league.to_come[number + 1 :], (_HALF + minute, minute), strict=False)
            yield [*reports, *(_score_at(*each) for each in in_play)]
            reports = []
    if wrong:
        yield [replace(wrong, revision=1)]


def _second_report(result: Result) -> Result:
    return replace(result, source=next(name for name in SOURCES if name != result.source))


def _score_at(result: Result, minute: int) -> Live:
    """Each side's goals are spread evenly, the home side's a little earlier."""
    home, away = (
        int((goals or 0) * minute / (2 * _HALF) + lead)
        for goals, lead in ((result.home_score, 0.6), (result.away_score, 0.4))
    )
    shared = {name: getattr(result, name) for name in Fixture.__struct_fields__}
    return Live(**shared, minute=minute, home_score=home, away_score=away)


@contextmanager
def playing(follower: Follower) -> Iterator[None]:
    league, stop = made_up_league(), threading.Event()
    post_events(follower, msgspec.json.encode(opening(league)))

    def play() -> None:
        for events in sequel(league):
            with suppress(Refusal):  # A visitor has entered that match already.
                post_events(follower, msgspec.json.encode(events))
            if stop.wait(PACE_S):
                return

    thread = threading.Thread(target=play, name="demo")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
