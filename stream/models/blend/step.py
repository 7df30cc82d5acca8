"""One step of the blend: pool the models' chances, then learn from the result.

    p ∝ exp(Σ wₘ·ln pₘ)

over home, draw and away. The weights take one Newton step a result, with a running covariance
that lets them keep drifting. Models are slow to learn that draws are rare, so draws also fade where
there have been too few: with none at all, by the chance of that.
"""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import DRAW, HOME, MISSING, UNPLAYED
from stream.models.maths import clip
from stream.models.scores.shape import SHAPE, is_race, learn_shape
from stream.models.steps import RECENT_MATCHES, log_loss, nth

START_VARIANCE = 0.03
_DRIFT, _DRAW_RATE = 1e-6, 0.002
_RESULTS_BEFORE_FADING = 7.0  # A football league often starts with as many and no draw.
_LONGEST_ODDS = 14.0  # In logits, so that one model's certainty cannot swamp the rest.

POOL = np.dtype(
    [
        ("results", "f4"),
        ("recent_loss", "f4"),
        ("has_sides", "f4"),
        ("draws", "f4"),  # Of late. It stays above 0 once there has been one.
        ("draws_expected", "f4"),  # Over the same results, before any fading.
        ("shape", SHAPE),
    ]
)


@kernel
def blend_matches(
    matches: Array,
    rows: Array,
    slots: Array,
    votes: Array,
    chances: Array,
    pool_of_team: Array,
    pools: Array,
    weights: Array,
    pools_before: Array,
    weights_before: Array,
    for_sides: int,
) -> None:
    """Forecast some rows in turn, and learn from those that have been played.

    `votes[i]` has each model's three chances of the ith. Its `chances` come with the mean scores
    filled in. A pool's `weights` are a row of weights above their covariance. A match with a
    lineup gets the chances of the model numbered `for_sides`, and the first moves all weight to it.
    What a played row overwrites is kept at its slot.
    """
    count = votes.shape[1]
    logits, scratch = np.empty((2, count)), np.empty((3, count))
    for i, row in enumerate(rows):
        match, forecast = matches[row], chances[i]
        number = pool_of_team[match.home]
        pool, own = pools[number], weights[number]
        if count == 1 or match.lineup:
            forecast.p_home, forecast.p_draw = votes[i, for_sides, 0], votes[i, for_sides, 1]
            forecast.p_away, unfaded = votes[i, for_sides, 2], 0.0
        else:
            unfaded = _pool_chances(votes[i], pool, own, logits, forecast)
        goals = forecast.home_goals, forecast.away_goals
        if match.lineup or not pool.shape.seen:
            forecast.home_goals = forecast.away_goals = forecast.rho = 0.0
        if match.outcome == UNPLAYED:
            continue

        pools_before[slots[i]] = pool
        kept = nth(weights_before, slots[i])
        for j in range(count + 1):
            for k in range(count):
                kept[j, k] = own[j, k]
        if match.lineup:
            if not pool.has_sides:  # Models of pairs will never know what such results show.
                for j in range(count):
                    own[0, j] = j == for_sides
            pool.has_sides = 1.0
            continue
        pool.results += 1.0
        surprise = log_loss(forecast, match.outcome) - pool.recent_loss
        pool.recent_loss += surprise / min(pool.results, RECENT_MATCHES)
        if not match.weight:
            continue
        trust = min(match.weight, 1.0)
        if count > 1:
            _learn_weights(own, logits, forecast, match.outcome, trust, scratch)
        kept_share = 1.0 - trust * _DRAW_RATE if pool.draws else 1.0
        if pool.draws or match.outcome == DRAW:
            pool.draws = max(kept_share * pool.draws + trust * (match.outcome == DRAW), 1e-3)
        pool.draws_expected = kept_share * pool.draws_expected + trust * unfaded
        if match.home_score != MISSING:
            learn_shape(pool.shape, match, goals[0], goals[1])


@inline
def _pool_chances(votes: Array, pool: Record, own: Array, logits: Array, forecast: Record) -> float:
    """Leaves each model's log-odds against an away win in `logits`. Returns the unfaded draw."""
    for_home = for_draw = 0.0
    for model in range(len(votes)):
        away = votes[model, 2] + 1e-99
        logits[0, model] = clip(math.log((votes[model, 0] + 1e-99) / away), _LONGEST_ODDS)
        logits[1, model] = clip(math.log((votes[model, 1] + 1e-99) / away), _LONGEST_ODDS)
        for_home += own[0, model] * logits[0, model]
        for_draw += own[0, model] * logits[1, model]
    home, draw = math.exp(clip(for_home, 30.0)), math.exp(clip(for_draw, 30.0))
    unfaded = draw / (home + draw + 1.0)
    draw *= _draw_factor(pool)
    whole = home + draw + 1.0
    forecast.p_home, forecast.p_draw, forecast.p_away = home / whole, draw / whole, 1.0 / whole
    return unfaded


@inline
def _draw_factor(pool: Record) -> float:
    """Below 1 where the models have clearly expected more draws than there were."""
    if pool.draws:
        most = pool.draws + 3.0 * math.sqrt(pool.draws) + 1.0
        return float(most / max(pool.draws_expected, most))
    if is_race(pool.shape):
        return 0.0
    least: float = (_RESULTS_BEFORE_FADING / (pool.results + 1.0)) ** 2
    return min(1.0, max(2.0 * math.exp(-pool.draws_expected), least))


@inline
def _learn_weights(
    own: Array, logits: Array, forecast: Record, outcome: int, trust: float, scratch: Array
) -> None:
    count, decided = logits.shape[1], forecast.p_home + forecast.p_away
    home_share = forecast.p_home / decided
    for j in range(count):
        for k in range(count):
            own[j + 1, k] *= 1.0 - _DRIFT / START_VARIANCE
        own[j + 1, j] += _DRIFT
        scratch[0, j] = logits[0, j]
        scratch[1, j] = logits[1, j] - home_share * logits[0, j]

    # The loss curves in two directions: who wins, and whether anyone does.
    for direction, curvature in enumerate(
        (forecast.p_away * home_share, forecast.p_draw * decided)
    ):
        spread = 0.0
        for j in range(count):
            reach = 0.0
            for k in range(count):
                reach += own[j + 1, k] * scratch[direction, k]
            scratch[2, j] = reach
            spread += reach * scratch[direction, j]
        gain = trust * curvature / (1.0 + trust * curvature * spread)
        for j in range(count):
            for k in range(count):
                own[j + 1, k] -= gain * (scratch[2, j] * scratch[2, k])

    by_home, by_draw = (outcome == HOME) - forecast.p_home, (outcome == DRAW) - forecast.p_draw
    for j in range(count):
        step = 0.0
        for k in range(count):
            step += own[j + 1, k] * (by_home * logits[0, k] + by_draw * logits[1, k])
        own[0, j] += trust * step
