"""Chances and losses from the sides' normal performances."""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.models.contract import SMALLEST_PROBABILITY
from stream.models.maths import normal_cdf
from stream.models.sides.pairs import leave_ring, next_pair, pair_count, pair_weight, ring_of

_POINTS = 32
_REACH = 4.5  # In standard deviations.


@inline
def chance_ahead(one: Record, other: Record) -> float:
    return normal_cdf((one.level - other.level) / math.sqrt(one.variance + other.variance))


@inline
def order_loss(chance: float, place: int, other_place: int) -> float:
    """The log-loss of one side's chance to finish ahead of another. A tie is half each way."""
    ahead, behind = max(chance, SMALLEST_PROBABILITY), max(1.0 - chance, SMALLEST_PROBABILITY)
    if place == other_place:
        return -0.5 * math.log(ahead * behind)
    return -math.log(ahead if place < other_place else behind)


@kernel
def forecast_places(sides: Array, players: Array) -> None:
    """Set each side's `p_win` and `expected_place` from the levels and variances."""
    count, ring = len(sides), ring_of(sides, False)
    for i in range(count):
        ring[i].expected_place = 0.5 * (count + 1)
    weight, i, turn = pair_weight(count), -1, 0
    for _ in range(pair_count(count)):
        i, j, turn = next_pair(count, i, turn)
        lead = weight * (chance_ahead(ring[i], ring[j]) - 0.5)
        ring[i].expected_place -= lead
        ring[j].expected_place += lead
    leave_ring(ring, sides, players)
    _integrate_wins(sides)


@inline
def _integrate_wins(sides: Array) -> None:
    """Each side's density times the others' distributions, summed where the best may fall."""
    count, low, high = len(sides), -math.inf, -math.inf
    for i in range(count):
        side = sides[i]
        side.p_win, reach = 0.0, _REACH * math.sqrt(side.variance)
        low, high = max(low, side.level - reach), max(high, side.level + reach)
    # The best of a larger field falls in a narrower range, which needs a finer grid.
    points = int(_POINTS * max(1.0, 0.4 * math.log(count)))
    hazards = np.empty(count)
    for point in range(points):
        x, below = high - (high - low) * point / points, 1.0
        for i in range(count):
            deviation = math.sqrt(sides[i].variance)
            z = (x - sides[i].level) / deviation
            chance = normal_cdf(z)
            hazards[i] = math.exp(-0.5 * z * z) / (deviation * chance)
            below *= chance
        for i in range(count):
            sides[i].p_win += below * hazards[i]
        if below < 1e-7:
            break
    total = 0.0
    for i in range(count):
        total += sides[i].p_win
    for i in range(count):
        sides[i].p_win /= total


@kernel
def pair_loss(sides: Array) -> float:
    """The mean log-loss over the pairs of a played match's sides."""
    count, ring = len(sides), ring_of(sides, True)
    total, i, turn = 0.0, -1, 0
    for _ in range(pair_count(count)):
        i, j, turn = next_pair(count, i, turn)
        total += order_loss(chance_ahead(ring[i], ring[j]), ring[i].place, ring[j].place)
    return total / pair_count(count)
