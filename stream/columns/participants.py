"""Who plays in a match that is not one team against another.

Such a match's `lineup` is above 0. Its `home` and `away` are the first players of its first two
sides, and its `outcome` compares those sides. With two sides, whole scores are in the match too.
"""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import places_in

PARTICIPANT = np.dtype(
    [
        ("team", "i4"),  # A player is numbered as a team is.
        ("side", "i4"),  # From 0. A side's players are next to each other, and sides are in order.
        ("place", "i4"),  # The side's: how many sides beat it, plus 1. MISSING in a fixture.
        ("named", "i4"),  # The team as the event named it, before any alias.
        ("score", "f8"),  # The side's, or NaN.
        ("share", "f8"),  # The part of the match that the player played.
    ],
    align=True,
)


class Lineups(NamedTuple):
    """Lineup i is `participants[bounds[i] : bounds[i + 1]]`. Lineup 0 is empty."""

    participants: Array
    bounds: Array


def no_lineups() -> Lineups:
    return Lineups(np.zeros(0, PARTICIPANT), np.zeros(2, "i8"))


def bounds_of(sizes: Array) -> Array:
    """Where each of some consecutive spans starts, and then where the last one ends."""
    return np.append(0, np.cumsum(sizes))


def spans_of(lineups: Lineups, numbers: Array) -> tuple[Array, Array]:
    """The indices of some lineups' participants, one lineup after another, and each one's size."""
    starts, ends = lineups.bounds[numbers], lineups.bounds[numbers + 1]
    return places_in(starts, ends)[1], ends - starts
