"""The pairs of sides that a match compares, at a cost that grows with the field and not its square.

The sides stand in a ring, and each meets those at some distances from it. In a field of up to
EXACT_SIDES that is every distance. In a larger one the ring is sorted, and the distances are spread
evenly, so each side meets a fair sample of the field and each meeting stands for several.
"""

import math

import numpy as np

from stream.accel.compiled import Array, inline, kernel

_DISTANCES = 128
EXACT_SIDES = 2 * _DISTANCES + 1


@inline
def pair_count(count: int) -> int:
    return count * (count - 1) // 2 if count <= EXACT_SIDES else count * _DISTANCES


@inline
def pair_weight(count: int) -> float:
    """How many pairs each one stands for."""
    return count * (count - 1) / (2 * pair_count(count))


@inline
def next_pair(count: int, first: int, turn: int) -> tuple[int, int, int]:
    """The two places in the ring of the pair after `first` in `turn`. Start from −1 in turn 0."""
    first += 1
    if first == count:
        first, turn = 0, turn + 1
    distance = turn + 1
    if count > EXACT_SIDES:
        distance = int((turn + 0.5) * (count - 1) / (2 * _DISTANCES)) + 1
    second = first + distance
    return first, second - count if second >= count else second, turn


@inline
def ring_of(sides: Array, by_place: bool) -> Array:
    """The sides in order of level, or of place and then level. A small field needs no order."""
    return sides if len(sides) <= EXACT_SIDES else _sorted(sides, by_place)


@inline
def leave_ring(ring: Array, sides: Array, players: Array) -> None:
    """Carry what was written in the ring back to the sides."""
    if len(sides) > EXACT_SIDES:
        for i in range(len(ring)):
            sides[players[ring[i].first].side] = ring[i]


@kernel
def _sorted(sides: Array, by_place: bool) -> Array:
    keys, ring = np.empty(len(sides)), np.empty(len(sides), sides.dtype)
    for i in range(len(sides)):
        side = sides[i]
        keys[i] = by_place * side.place - math.atan(side.level) / 4.0
    for i, side_number in enumerate(np.argsort(keys)):
        ring[i] = sides[side_number]
    return ring
