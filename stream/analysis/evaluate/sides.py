"""The losses of forecasts in a pool that has matches between sides of players."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME
from stream.columns.participants import Lineups, bounds_of, spans_of
from stream.models.contract import PROBABILITIES, SMALLEST_PROBABILITY
from stream.models.loops import Outputs

SIDE_MEASURES = ("pair_log_loss", "winner_log_loss")


class Field(NamedTuple):
    """Some matches' lineups, a side at a time."""

    rows: Array
    """The matches that have a lineup."""
    firsts: Array
    """Where each one's first side is among the sides."""
    starts: Array
    """Where each side's first player is among the players."""
    won: Array

    @classmethod
    def of(cls, matches: Array, lineups: Lineups) -> "Field":
        rows = np.flatnonzero(matches["lineup"])
        indices, sizes = spans_of(lineups, matches["lineup"][rows])
        starts = np.flatnonzero(np.diff(lineups.participants["side"][indices], prepend=-1))
        won = lineups.participants["place"][indices[starts]] == 1
        return cls(rows, np.searchsorted(starts, bounds_of(sizes)[:-1]), starts, won)

    @property
    def counts(self) -> Array:
        """How many sides each has."""
        return np.diff(self.firsts, append=len(self.starts))


def surprise(chances: Array) -> Array:
    losses: Array = -np.log(np.maximum(chances, SMALLEST_PROBABILITY))
    return losses


def match_losses(matches: Array, outputs: Outputs, lineups: Lineups) -> Array:
    """The log-loss of two sides' outcome, or the mean over a field's pairs. NaN if skipped."""
    losses = surprise(np.choose(matches["outcome"], [outputs.matches[p] for p in PROBABILITIES]))
    if len(outputs.players):
        field = Field.of(matches, lineups)
        many = field.counts > 2
        losses[field.rows[many]] = outputs.players["pair_loss"][field.starts[field.firsts[many]]]
    return losses


class SideScores:
    """Gathers a row for each of SIDE_MEASURES, with a column for each scored match.

    Both measures leave ties out of the forecast, and count a tie as an equal share of a win.
    """

    def __init__(self, count: int) -> None:
        self.even = np.full((2, count), np.log(2.0))
        """The losses of giving every side the same chance."""
        self.losses: dict[str, Array] = {}
        self.wins: dict[str, list[Array]] = {}
        """Each side's chance over its share of the win, in matches of more than two."""

    def add(
        self, name: str, place: slice, matches: Array, field: Field, chances: Array, players: Array
    ) -> None:
        """One forecaster's chances for a pool, as many of whose last matches as fill the place."""
        first, many = len(matches) - (place.stop - place.start), field.counts > 2
        rows, lost = field.rows[many], 0.5 * matches["outcome"]
        ahead = chances[HOME] / (chances[HOME] + chances[AWAY])
        losses = np.tile((1.0 - lost) * surprise(ahead) + lost * surprise(1.0 - ahead), (2, 1))
        if len(players) and many.any():
            p_win = players["p_win"][field.starts]
            winners = np.add.reduceat(field.won.astype(int), field.firsts)
            shares = field.won / winners.repeat(field.counts)
            losses[0, rows] = players["pair_loss"][field.starts[field.firsts[many]]]
            losses[1, rows] = np.add.reduceat(shares * surprise(p_win), field.firsts)[many]
            scored = (many & (field.rows >= first)).repeat(field.counts)
            self.wins.setdefault(name, []).append(np.array([p_win[scored], shares[scored]]))
        self.losses.setdefault(name, np.full(self.even.shape, np.nan))[:, place] = losses[:, first:]
        self.even[1, place][rows[rows >= first] - first] = np.log(field.counts[many][rows >= first])
