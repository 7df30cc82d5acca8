"""A frozen model's loss on one match, in compiled code.

It is the model's own `loss` where it has one. Otherwise it comes from the step's forecast: the
negative log-likelihood of the score if the model forecasts goals, or else the log-loss.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numba.extending import overload

from stream.accel.compiled import INLINED, Array, Record, inline
from stream.columns.matches import blank_matches
from stream.columns.participants import Lineups
from stream.models.contract import MODEL_OF_TYPE, Model
from stream.models.maths import count_loss
from stream.models.sides.records import PLAYER_OUTPUT
from stream.models.steps import forecast_any, forecast_pair, log_loss

Scratch: TypeAlias = tuple[Array, Array, Array, Array]
"""Room for a pool, two teams, a match and a forecast. Each thread needs its own."""


def new_scratch(model: Model[Any]) -> Scratch:
    pool, sides = np.zeros(1, model.pool), np.zeros(2, model.team)
    return pool, sides, blank_matches(1), np.zeros(1, model.output)


def frozen_loss(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    scratch: Scratch,
) -> float:
    raise TypeError("frozen_loss() can only be called from compiled code")


@overload(frozen_loss, jit_options=INLINED)
def _choose_loss(settings, pool, home, away, match, params, scratch):  # type: ignore[no-untyped-def]
    model = MODEL_OF_TYPE[settings]
    if own := model.loss:
        return lambda settings, pool, home, away, match, params, scratch: own(
            settings, pool, home, away, match, params
        )
    score = _goals_loss if model.scores else _outcome_loss
    return lambda settings, pool, home, away, match, params, scratch: score(
        _forecast(settings, pool, home, away, match, params, scratch), match
    )


@inline
def sides_loss(
    settings: Record,
    pool: Record,
    teams: Array,
    match: Record,
    params: Record,
    lineups: Lineups,
    scratch: Scratch,
) -> float:
    """The mean log-loss over the match's pairs of sides."""
    pools, sides, fixtures, forecasts = scratch
    first, spares = np.empty(1, PLAYER_OUTPUT), (pools, sides, fixtures)
    forecast_any(settings, pool, teams, match, params, lineups, spares, forecasts[0], first, 0)
    loss: float = first[0].pair_loss
    return loss


@inline
def _forecast(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    scratch: Scratch,
) -> Record:
    pools, sides, fixtures, forecasts = scratch
    forecast_pair(settings, pool, home, away, match, params, (pools, sides, fixtures), forecasts[0])
    return forecasts[0]


@inline
def _goals_loss(forecast: Record, match: Record) -> float:
    for_home, for_away = math.log(forecast.home_goals), math.log(forecast.away_goals)
    return count_loss(match.home_score, for_home) + count_loss(match.away_score, for_away)


@inline
def _outcome_loss(forecast: Record, match: Record) -> float:
    return log_loss(forecast, match.outcome)
