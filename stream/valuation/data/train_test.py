"""A model, the results that it may learn from, and those on which it is scored."""

from typing import Any, NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.errors import RatingsError
from stream.events.times import format_time
from stream.ledger.history import History
from stream.models.contract import Model
from stream.models.registry import model_of

TRAINING_SHARE = 0.8
_SMALLEST_TRAINING_SHARE = 0.6


class Trial(NamedTuple):
    """All arrays, so that kernels take it whole. `pool` and `teams` are the cold start."""

    settings: Array
    pool: Array
    teams: Array
    training: Array
    training_params: Array
    scored: Array
    scored_params: Array


def new_trial(history: History, name: str, training: Array, scored: Array) -> Trial:
    settings = history.settings[name]
    model = model_of(settings)
    training, scored = np.ascontiguousarray(training), np.ascontiguousarray(scored)
    return Trial(
        model.pack(settings),
        model.new_pools(settings),
        model.new_teams(settings, history.teams),
        training,
        model.match_params(settings, training, history),
        scored,
        model.match_params(settings, scored, history),
    )


def split(
    history: History, model: Model[Any], start: int | None, until: int | None
) -> tuple[Array, Array]:
    """The results to train on, and those to score on: by default, the last fifth."""
    matches = (history if until is None else history.until(until)).matches
    if len(matches) < 2:
        when = "" if until is None else f" before {format_time(until)}"
        raise RatingsError(
            f'Pool "{history.pool}" has {len(matches)} results{when}. A valuation needs at least '
            "one to train on and one to score on."
        )
    cut = _last_fifth(history, len(matches)) if start is None else history.index_at(start)
    training, scored = matches[:cut], matches[cut:]
    if not len(training) or not len(scored):
        first, last = map(format_time, history.matches["played_at"][[0, -1]])
        problem = "in the window to score on" if len(training) else "before --from to train on"
        raise RatingsError(f"There are no results {problem}. They run from {first} to {last}.")
    if model.scores:
        scored = scored[scored["home_score"] != MISSING]
        if not len(scored):
            raise RatingsError(
                f"{model.name} is scored on goals, and no result in the window has a score. "
                "Try --model elo."
            )
    return training, scored


def _last_fifth(history: History, count: int) -> int:
    """Cuts between two dates, so that --from can repeat it, unless too many share a date."""
    cut = int(count * TRAINING_SHARE)
    by_date = history.index_at(history.matches["played_at"][cut])
    return by_date if by_date >= count * _SMALLEST_TRAINING_SHARE else cut
