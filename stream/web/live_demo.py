"""The made-up league, played live for `ratings serve --demo`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from stream.demo import POOL, League, made_up_league
from stream.events.inputs import InputEvent, PoolSettings, Result
from stream.web.posting import post_events
from stream.web.problems import Refusal
from stream.workers.follower import Follower

PACE_S = 6.0
_MODELS = ("elo", "poisson", "kalman")
_CORRECT_EVERY = 5


def opening(league: League) -> list[InputEvent]:
    models = PoolSettings(pool=POOL, models={model: {} for model in _MODELS})
    return [models, *league.played, *league.fixtures]


def sequel(league: League) -> Iterator[Result]:
    """The results to come. Now and then one is reported the wrong way round, and later mended."""
    wrong = None
    for number, result in enumerate(league.to_come):
        if wrong and number % _CORRECT_EVERY == 3:
            yield replace(wrong, revision=1)
            wrong = None
        if number % _CORRECT_EVERY == 1 and result.home_score != result.away_score:
            wrong = result
            result = replace(result, home_score=result.away_score, away_score=result.home_score)
        yield result
    if wrong:
        yield replace(wrong, revision=1)


@contextmanager
def playing(follower: Follower) -> Iterator[None]:
    league, stop = made_up_league(), threading.Event()
    post_events(follower, msgspec.json.encode(opening(league)))

    def play() -> None:
        for result in sequel(league):
            with suppress(Refusal):  # A visitor has entered that match already.
                post_events(follower, msgspec.json.encode(result))
            if stop.wait(PACE_S):
                return

    thread = threading.Thread(target=play, name="demo")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
