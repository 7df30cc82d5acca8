"""A match's sides as a step sees them, and what it gives for each player."""

import numpy as np

from stream.accel.compiled import Array, Record, inline
from stream.columns.participants import Lineups

SIDE = np.dtype(
    [
        ("first", "i8"),  # The side is `players[first:end]`.
        ("end", "i8"),
        ("place", "i8"),  # How many sides beat it, plus 1. MISSING in a fixture.
        ("score", "f8"),  # NaN if only places are known.
        ("size", "f8"),  # The sum of its players' shares.
        # A forecast sets these four. A side's performance is normal, with this mean and variance.
        ("level", "f8"),
        ("variance", "f8"),
        ("p_win", "f8"),
        ("expected_place", "f8"),
        # These start at zero, and are the step's own to add up in.
        ("pull", "f8"),
        ("information", "f8"),
        ("surprise", "f8"),
    ],
    align=True,
)

PLAYER_OUTPUT = np.dtype(
    [
        ("before", "f8"),
        ("after", "f8"),
        ("p_win", "f8"),  # The side's.
        ("expected_place", "f8"),
        ("pair_loss", "f8"),  # The match's: the mean log-loss over its pairs of sides.
    ],
    align=True,
)


@inline
def players_in(match: Record, lineups: Lineups) -> Array:
    return lineups.participants[lineups.bounds[match.lineup] : lineups.bounds[match.lineup + 1]]


@inline
def sides_of(players: Array) -> Array:
    sides = np.empty(players[len(players) - 1].side + 1, SIDE)
    for i in range(len(players)):
        player = players[i]
        side = sides[player.side]
        if i == 0 or players[i - 1].side != player.side:
            side.first, side.place, side.score = i, player.place, player.score
            side.size = side.level = side.variance = 0.0
            side.pull = side.information = side.surprise = 0.0
        side.end = i + 1
        side.size += player.share
    return sides
