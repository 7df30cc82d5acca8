"""Bradley and Terry (1952): the ratings that make all the results likeliest, in any order.

A draw is half a win for each side. The L2 penalty is a normal prior, which keeps an unbeaten
team finite. Each bootstrap sample redraws the results and the prior's centre, so that a rating
which the results do not pin down gets a wide interval.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from stream.accel.compiled import Array, kernel
from stream.ledger.history import History
from stream.ledger.standings import Standing, rank_teams
from stream.models.contract import ModelSettings
from stream.models.maths import sigmoid
from stream.models.settings import BRADLEY_TERRY, ModelSelection, check_values, merged

_PAIR = np.dtype([("first", "i4"), ("second", "i4"), ("edge", "f8")])
_NEWTON_STEPS, _GRADIENT_STEPS = 200, 500


class BradleyTerrySettings(ModelSettings, frozen=True, kw_only=True):
    scale: Annotated[
        float, Meta(ge=0.01, le=1e5, description="The rating gap that means odds of ten to one.")
    ] = 400.0
    initial: Annotated[float, Meta(ge=-1e6, le=1e6, description="The mean rating.")] = 1500.0
    home_advantage: Annotated[
        float, Meta(ge=-1e4, le=1e4, description="Points added to the home side's rating.")
    ] = 0.0
    l2: Annotated[
        float, Meta(ge=0, le=1e6, description="The penalty on half of each squared log-strength.")
    ] = 0.1
    samples: Annotated[
        int, Meta(ge=0, le=10_000, description="Bootstrap samples. With 0 there are no intervals.")
    ] = 200
    confidence: Annotated[
        float, Meta(ge=0.01, le=0.999, description="The share of samples within an interval.")
    ] = 0.95
    seed: Annotated[int, Meta(ge=0, description="The same seed gives the same intervals.")] = 0


def split_choice(
    choice: ModelSelection, history: History
) -> tuple[ModelSelection, BradleyTerrySettings | None]:
    """The choice of streamed models, and this model's settings if it was chosen.

    It takes its scale and mean from the pool's `elo`, unless they are set.
    """
    layer = dict(merged(choice.layers))
    own = layer.pop(BRADLEY_TERRY, None)
    others = tuple(model for model in choice.models if model != BRADLEY_TERRY)
    streamed = replace(choice, models=others, layers=(layer,))
    elo = replace(streamed, models=("elo",)).over(history.settings)["elo"]
    values = {"scale": elo.scale, "initial": elo.initial, **(own or {})}
    settings = check_values(BRADLEY_TERRY, BradleyTerrySettings, values)
    chosen = BRADLEY_TERRY in choice.models if choice.models else own is not None
    return streamed, settings if chosen else None


def bradley_terry(history: History, settings: BradleyTerrySettings | None = None) -> list[Standing]:
    """The table, with each rating's interval and standard deviation over the samples."""
    s = settings or BradleyTerrySettings()
    teams = sorted(np.flatnonzero(history.played).tolist(), key=history.teams.__getitem__)
    if not teams:
        return []
    points = s.scale / math.log(10.0)
    pairs, pair_of, scores, weights, counts = _tally(history, teams, s.home_advantage / points)
    l2, total = max(s.l2, 1e-6), counts.sum()

    def solve(counts: Array, centre: Array, start: Array, tolerance: float) -> Array:
        games = np.bincount(pair_of, counts * weights)
        wins = np.bincount(pair_of, counts * weights * scores)
        return _solve(pairs, games, wins, l2, centre, start.copy(), tolerance)

    zeros = np.zeros(len(teams))
    best = solve(counts, zeros, zeros, 1e-8)

    def resampled(sample: int) -> Array:
        random = np.random.default_rng([s.seed, sample])
        centre = random.normal(0.0, l2**-0.5, len(teams))
        return solve(random.multinomial(total, counts / total), centre - centre.mean(), best, 3e-3)

    # Rounding lets teams with the same record share a rank.
    states = (s.initial + points * best.round(9)).view([("rating", "f8")])
    names = [history.teams[team] for team in teams]
    table = rank_teams(history.pool, BRADLEY_TERRY, names, states, history.played[teams])
    if not s.samples:
        return table
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        samples = s.initial + points * np.array(list(threads.map(resampled, range(s.samples))))
    lower, upper = np.quantile(samples, [0.5 - s.confidence / 2, 0.5 + s.confidence / 2], axis=0)
    lower, upper = np.minimum(lower, states["rating"]), np.maximum(upper, states["rating"])
    spreads = np.column_stack([samples.std(axis=0), lower, upper]).tolist()
    by_name = dict(zip(names, spreads, strict=True))
    fields = ("uncertainty", "lower", "upper")
    return [
        msgspec.structs.replace(row, **dict(zip(fields, by_name[row.team], strict=True)))
        for row in table
    ]


def _tally(
    history: History, teams: list[int], edge: float
) -> tuple[Array, Array, Array, Array, Array]:
    """The pairs that met. Then for each kind of result: its pair, score, weight and count."""
    numbers = np.zeros(len(history.teams), "i8")
    numbers[teams] = np.arange(len(teams))
    keys, weights = (
        _keys(history.matches, numbers, len(teams), edge != 0),
        history.matches["weight"],
    )
    if (weights == weights[0]).all():
        keys, counts = np.unique(keys, return_counts=True)
        weights = np.full(len(keys), weights[0])
    else:
        order = np.lexsort((weights, keys))
        keys, weights, counts = keys[order], weights[order], np.ones(len(keys), "i8")
    pair_keys, pair_of = np.unique(keys // 3, return_inverse=True)
    pairs = np.empty(len(pair_keys), _PAIR)
    pairs["first"], pairs["second"] = np.divmod(pair_keys // 3, len(teams))
    pairs["edge"] = edge * (pair_keys % 3 - 1)
    return pairs, pair_of, 1.0 - 0.5 * (keys % 3), weights, counts


@kernel
def _keys(matches: Array, numbers: Array, teams: int, venue_matters: bool) -> Array:
    """Teams, venue and outcome in one number, as seen by the team with the lower number."""
    keys = np.empty(len(matches), np.int64)
    for i in range(len(matches)):
        match = matches[i]
        home, away = numbers[match.home], numbers[match.away]
        side = 1 if home < away else -1
        venue = side if venue_matters and not match.neutral else 0
        pair = min(home, away) * teams + max(home, away)
        keys[i] = (pair * 3 + venue + 1) * 3 + 1 + side * (match.outcome - 1)
    return keys


@kernel
def _solve(
    pairs: Array, games: Array, wins: Array, l2: float, centre: Array, x: Array, tolerance: float
) -> Array:
    """Newton's method on the log-strengths, with each step found by conjugate gradients."""
    curvatures = np.empty(len(pairs))
    for _ in range(_NEWTON_STEPS):
        residual, diagonal = l2 * (centre - x), np.full(len(x), l2)
        for p in range(len(pairs)):
            i, j = pairs[p].first, pairs[p].second
            expected = sigmoid(x[i] - x[j] + pairs[p].edge)
            error = wins[p] - games[p] * expected
            curvatures[p] = games[p] * expected * (1.0 - expected)
            residual[i] += error
            residual[j] -= error
            diagonal[i] += curvatures[p]
            diagonal[j] += curvatures[p]

        step, direction = np.zeros(len(x)), residual / diagonal
        size = (residual * direction).sum()
        enough = 1e-4 * size + 1e-30
        for _ in range(_GRADIENT_STEPS):
            if size <= enough:
                break
            product = l2 * direction
            for p in range(len(pairs)):
                i, j = pairs[p].first, pairs[p].second
                pull = curvatures[p] * (direction[i] - direction[j])
                product[i] += pull
                product[j] -= pull
            length = size / (direction * product).sum()
            step += length * direction
            residual -= length * product
            size, previous = (residual**2 / diagonal).sum(), size
            direction = residual / diagonal + size / previous * direction

        # Curvature changes by at most e^reach along the step, so this share of it must gain.
        reach = 1e-300
        for p in range(len(pairs)):
            reach = max(reach, abs(step[pairs[p].first] - step[pairs[p].second]))
        x += math.log1p(reach) / reach * step
        x -= x.mean()
        if np.abs(step).max() < tolerance:
            break
    return x
