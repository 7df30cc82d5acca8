"""Bradley and Terry (1952): the strengths that make all the results likeliest, in any order.

    logit(expected score) = strength[first] − strength[second] + edge + Σ γ·style

A draw is half a win for each side. The L2 penalty is a normal prior, which keeps an unbeaten team
finite. `x` is the teams' log-strengths, which add up to zero, followed by each γ.
"""

import math

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.analysis.arena.votes import Rows
from stream.models.maths import sigmoid

LEAST_L2 = 1e-6
_NEWTON_STEPS, _GRADIENT_STEPS = 200, 500


@kernel
def logits_of(rows: Rows, x: Array) -> Array:
    logits = np.empty(len(rows.scores))
    for r in range(len(logits)):
        logits[r] = _logit(rows, r, x)
    return logits


@kernel
def solve(
    rows: Rows, games: Array, l2: float, centre: Array, start: Array, tolerance: float
) -> Array:
    """Newton's method. `games` weighs each row, and the penalty pulls towards `centre`."""
    x, controls = start.copy(), rows.styles.shape[1]
    teams, curvatures = len(x) - controls, np.empty(len(games))
    widest = np.zeros(controls)
    for r in range(len(games)):
        for c in range(controls):
            widest[c] = max(widest[c], abs(rows.styles[r, c]))

    for _ in range(_NEWTON_STEPS):
        slope = _slope(rows, games, x, curvatures)
        for a in range(len(x)):
            slope[a] += l2 * (centre[a] - x[a])
        by_pair, by_style = second_moments(rows, curvatures, len(x))
        step = _conjugate_gradients(rows.pairs, by_pair, by_style, l2, slope)

        # Curvature changes by at most e^reach along the step, so this share of it must gain.
        reach, largest, mean = 1e-300, 0.0, 0.0
        for p in range(len(by_pair)):
            reach = max(reach, abs(step[rows.pairs[p, 0]] - step[rows.pairs[p, 1]]))
        for c in range(controls):
            reach += abs(step[teams + c]) * widest[c]
        for a in range(len(x)):
            x[a] += math.log1p(reach) / reach * step[a]
            largest = max(largest, abs(step[a]))
            mean += x[a] / teams if a < teams else 0.0
        for a in range(teams):
            x[a] -= mean
        if largest < tolerance:
            break
    return x


@kernel
def second_moments(rows: Rows, amounts: Array, size: int) -> tuple[Array, Array]:
    """Σ amount·d·dᵀ, where d is a row's slope in `x`: a sum for each pair, and γ's columns."""
    controls = rows.styles.shape[1]
    by_pair, by_style = np.zeros(len(rows.pairs)), np.zeros((size, controls))
    for r in range(len(amounts)):
        p = rows.pair_of[r]
        by_pair[p] += amounts[r]
        for c in range(controls):
            amount = amounts[r] * rows.styles[r, c]
            by_style[rows.pairs[p, 0], c] += amount
            by_style[rows.pairs[p, 1], c] -= amount
            for other in range(c + 1):
                by_style[size - controls + c, other] += amount * rows.styles[r, other]
    for c in range(controls):
        for other in range(c):
            by_style[size - controls + other, c] = by_style[size - controls + c, other]
    return by_pair, by_style


def moment_matrix(rows: Rows, amounts: Array, size: int) -> Array:
    """`second_moments`, written out in full."""
    by_pair, by_style = second_moments(rows, amounts, size)
    matrix, teams = np.zeros((size, size)), size - by_style.shape[1]
    first, second = rows.pairs.T
    matrix[first, second] = matrix[second, first] = -by_pair
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    matrix[:, teams:], matrix[teams:] = by_style, by_style.T
    return matrix


@inline
def _logit(rows: Rows, r: int, x: Array) -> float:
    p, controls = rows.pair_of[r], rows.styles.shape[1]
    logit: float = x[rows.pairs[p, 0]] - x[rows.pairs[p, 1]] + rows.edges[r]
    for c in range(controls):
        logit += x[len(x) - controls + c] * rows.styles[r, c]
    return logit


@inline
def _slope(rows: Rows, games: Array, x: Array, curvatures: Array) -> Array:
    """Of the log-likelihood. Each row's curvature is written too."""
    slope, controls = np.zeros(len(x)), rows.styles.shape[1]
    last, expected = 0.0, 0.5
    for r in range(len(games)):
        if not games[r]:
            curvatures[r] = 0.0
            continue
        logit, p = _logit(rows, r, x), rows.pair_of[r]
        if logit != last:  # A pair's wins, draws and losses are neighbours.
            last, expected = logit, sigmoid(logit)
        error = games[r] * (rows.scores[r] - expected)
        curvatures[r] = games[r] * expected * (1.0 - expected)
        slope[rows.pairs[p, 0]] += error
        slope[rows.pairs[p, 1]] -= error
        for c in range(controls):
            slope[len(x) - controls + c] += error * rows.styles[r, c]
    return slope


@inline
def _conjugate_gradients(
    pairs: Array, by_pair: Array, by_style: Array, l2: float, residual: Array
) -> Array:
    """The Newton step, at a cost that grows with the pairs and not with the square of the teams."""
    size, controls = by_style.shape
    teams, diagonal = size - controls, np.full(size, l2)
    for p in range(len(pairs)):
        diagonal[pairs[p, 0]] += by_pair[p]
        diagonal[pairs[p, 1]] += by_pair[p]
    for c in range(controls):
        diagonal[teams + c] += by_style[teams + c, c]

    step, direction, product = np.zeros(size), np.zeros(size), np.zeros(size)
    previous, enough = np.inf, 1e-30
    for count in range(_GRADIENT_STEPS):
        left = 0.0
        for a in range(size):
            left += residual[a] ** 2 / diagonal[a]
        enough += 0.0 if count else 1e-4 * left
        if left <= enough:
            break
        for a in range(size):
            direction[a] = residual[a] / diagonal[a] + left / previous * direction[a]
            product[a] = l2 * direction[a]
        for p in range(len(pairs)):
            pull = by_pair[p] * (direction[pairs[p, 0]] - direction[pairs[p, 1]])
            product[pairs[p, 0]] += pull
            product[pairs[p, 1]] -= pull
        for c in range(controls):
            for a in range(size):
                product[a] += by_style[a, c] * direction[teams + c]
                product[teams + c] += by_style[a, c] * direction[a] if a < teams else 0.0
        curvature = 0.0
        for a in range(size):
            curvature += direction[a] * product[a]
        for a in range(size):
            step[a] += left / curvature * direction[a]
            residual[a] -= left / curvature * product[a]
        previous = left
    return step
