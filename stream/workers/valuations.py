"""Answering a valuation request against the clock, and from a log."""

import time
from collections.abc import Callable
from functools import cache

from stream.errors import RatingsError, SeveralPoolsError
from stream.events.valuations import Valuation, ValuationRequest
from stream.ledger.history import History
from stream.valuation.answer import answer, check_request
from stream.valuation.games.definitions import Game
from stream.valuation.plan import time_limit_s
from stream.workers.follower import Follower

Progress = Callable[[float], None]


def answer_in_time(
    request: ValuationRequest,
    subject: History | Game | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    trusted: History | None = None,
) -> Valuation:
    """As `answer`, within the request's time limit. `progress` may raise to abandon the job."""
    limit_s = time_limit_s(request)
    started = cache(time.monotonic)  # At the first report, so that compiling uses none of it.

    def report(done: float) -> None:
        started()
        if progress:
            progress(done)

    def used() -> float:
        return (time.monotonic() - started()) / limit_s

    return answer(
        request,
        subject,
        trusted=trusted,
        progress=report,
        stop=lambda: used() >= 1.0,
        # With no limit of the user's own, a late answer is better than a rough one.
        used=used if request.time_limit_s else None,
        threads=threads,
    )


def answer_from_log(
    request: ValuationRequest,
    follower: Follower,
    progress: Progress | None = None,
    threads: int | None = None,
) -> Valuation:
    """The answer reflects every result that was appended before this call."""
    check_request(request)
    if request.by is None:
        return answer_in_time(request, None, progress, threads)
    follower.catch_up()
    pools = [request.pool] if request.pool else follower.pools()
    if not pools:
        raise RatingsError("There are no results yet.")
    if len(pools) > 1:
        raise SeveralPoolsError(pools)
    return answer_in_time(request, follower.history(pools[0]), progress, threads)
