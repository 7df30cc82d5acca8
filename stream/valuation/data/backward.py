"""Every match's marginal contribution at once, from one pass forwards and one backwards.

The forward pass learns from the kept matches. The backward pass carries the slope and the
curvature of an aim, such as the worth, in each rating and each field of the pool. A match's
marginal is then a second-order estimate from the step that it takes, or would have taken.
Derivatives are differences of the model's own step, so no equation is written twice.
"""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.models.steps import nth, step
from stream.valuation.data.losses import Scratch, frozen_loss
from stream.valuation.data.trials import Trial

WORTH = -1
"""The aim that is no team's rating."""

# A match touches these numbers: the home rating, the away rating, then the pool's fields.
FIRST_OF_POOL = 2


def probes_for(trial: Trial, scratch: Scratch) -> Array:
    """How far to nudge each of those numbers for a derivative; 0 if no match changes it."""
    largest, whole = _step_sizes(trial, scratch)
    largest[:FIRST_OF_POOL] = largest[:FIRST_OF_POOL].max()
    whole[:FIRST_OF_POOL] = False
    # A count has no slope between its values.
    return np.where(whole, largest, largest * 1e-3)


@kernel
def _step_sizes(trial: Trial, scratch: Scratch) -> tuple[Array, Array]:
    pools, teams = trial.pool.copy(), trial.teams.copy()
    pool = pools.view(np.float64)
    size = FIRST_OF_POOL + len(pool)
    before, largest, whole = np.empty(size), np.zeros(size), np.ones(size, np.bool_)
    for i in range(len(trial.training)):
        match = trial.training[i]
        home, away = teams[match.home], teams[match.away]
        for a in range(size):
            before[a] = _number(a, home, away, pool)
        step(trial.settings[0], pools[0], home, away, match, nth(trial.training_params, i), None)
        for a in range(size):
            change = abs(_number(a, home, away, pool) - before[a])
            largest[a] = max(largest[a], change)
            whole[a] &= change in (0.0, 1.0)
    return largest, whole


@kernel
def add_marginals(
    trial: Trial,
    kept: Array,
    aim: int,
    probes: Array,
    scratch: Scratch,
    marginals: Array,
) -> None:
    """Add each match's marginal to the coalition of the other kept matches."""
    s, training, all_params = trial.settings[0], trial.training, trial.training_params
    pools, teams, count = trial.pool.copy(), trial.teams.copy(), kept.sum()
    earlier_pools, earlier_sides = np.empty(count, pools.dtype), np.empty((count, 2), teams.dtype)
    done = 0
    for i in range(len(training)):
        if kept[i]:
            match = training[i]
            home, away = teams[match.home], teams[match.away]
            earlier_pools[done] = pools[0]
            earlier_sides[done, 0], earlier_sides[done, 1] = home, away
            step(s, pools[0], home, away, match, nth(all_params, i), None)
            done += 1

    # Teams' ratings come first in these two, then the pool's fields.
    slope = np.zeros(len(teams) + len(probes) - FIRST_OF_POOL)
    curve = np.zeros_like(slope)
    moving: Array = np.flatnonzero(probes)
    if aim == WORTH:
        _differentiate_worth(trial, pools, teams, probes, moving, scratch, slope, curve)
    else:
        slope[aim] = 1.0

    copies, sides = np.empty(1, pools.dtype), np.empty(2, teams.dtype)
    pool, copy = pools.view(np.float64), copies.view(np.float64)
    after, new_slope, new_curve = np.zeros((3, len(probes)))
    for i in range(len(training) - 1, -1, -1):
        match, params = training[i], nth(all_params, i)
        if kept[i]:
            done -= 1
            pools[0] = earlier_pools[done]
            teams[match.home], teams[match.away] = earlier_sides[done, 0], earlier_sides[done, 1]
        home, away = teams[match.home], teams[match.away]

        copies[0], sides[0], sides[1] = pools[0], home, away
        step(s, copies[0], sides[0], sides[1], match, params, None)
        half, marginal = -0.5 if kept[i] else 0.5, 0.0
        for a in moving:
            after[a] = _number(a, sides[0], sides[1], copy)
            change, place = after[a] - _number(a, home, away, pool), _place(a, match, len(teams))
            marginal += change * (slope[place] + half * change * curve[place])
        marginals[i] += marginal
        if not kept[i]:
            continue

        for a in moving:
            copies[0], sides[0], sides[1] = pools[0], home, away
            _nudge(a, probes[a], sides[0], sides[1], copy)
            step(s, copies[0], sides[0], sides[1], match, params, None)
            new_slope[a] = new_curve[a] = 0.0
            for b in moving:
                rate = (_number(b, sides[0], sides[1], copy) - after[b]) / probes[a]
                place = _place(b, match, len(teams))
                new_slope[a] += rate * slope[place]
                new_curve[a] += rate * rate * curve[place]
        for a in moving:
            place = _place(a, match, len(teams))
            slope[place], curve[place] = new_slope[a], new_curve[a]


@inline
def _differentiate_worth(
    trial: Trial,
    pools: Array,
    teams: Array,
    probes: Array,
    moving: Array,
    scratch: Scratch,
    slope: Array,
    curve: Array,
) -> None:
    s, count = trial.settings[0], len(trial.scored)
    copies, sides = np.empty(1, pools.dtype), np.empty(2, teams.dtype)
    copy, losses = copies.view(np.float64), np.empty(2)
    for i in range(count):
        match, params, share = trial.scored[i], nth(trial.scored_params, i), trial.shares[i]
        home, away = teams[match.home], teams[match.away]
        middle = frozen_loss(s, pools[0], home, away, match, params, scratch)
        for a in moving:
            for side in range(2):
                copies[0], sides[0], sides[1] = pools[0], home, away
                _nudge(a, probes[a] * (2 * side - 1), sides[0], sides[1], copy)
                losses[side] = frozen_loss(s, copies[0], sides[0], sides[1], match, params, scratch)
            place = _place(a, match, len(teams))
            slope[place] -= share * (losses[1] - losses[0]) / (2 * probes[a])
            curve[place] -= share * (losses[1] + losses[0] - 2 * middle) / probes[a] ** 2


@inline
def _number(a: int, home: Record, away: Record, pool: Array) -> float:
    number: float = home.rating if a == 0 else away.rating if a == 1 else pool[a - FIRST_OF_POOL]
    return number


@inline
def _nudge(a: int, amount: float, home: Record, away: Record, pool: Array) -> None:
    if a == 0:
        home.rating += amount
    elif a == 1:
        away.rating += amount
    else:
        pool[a - FIRST_OF_POOL] += amount


@inline
def _place(a: int, match: Record, teams: int) -> int:
    place: int = match.home if a == 0 else match.away if a == 1 else teams + a - FIRST_OF_POOL
    return place
