"""The losses of forecasts in a pool that has matches between sides of players."""

from collections.abc import Iterator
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


def side_losses(outcomes: Array, chances: Array, field: Field, players: Array) -> Array:
    """A row for each of SIDE_MEASURES, from a forecaster's three-way chances and its players'.

    Both leave ties out of the forecast, and count a tie as an equal share of a win.
    """
    with np.errstate(invalid="ignore"):
        ahead = chances[HOME] / (chances[HOME] + chances[AWAY])
    lost = 0.5 * outcomes
    losses = np.tile((1.0 - lost) * surprise(ahead) + lost * surprise(1.0 - ahead), (2, 1))
    if len(players):
        many = field.counts > 2
        of_winners = np.add.reduceat(
            surprise(players["p_win"][field.starts]) * field.won, field.firsts
        )
        winner = of_winners / np.add.reduceat(field.won.astype(int), field.firsts)
        pairs = players["pair_loss"][field.starts[field.firsts]]
        losses[:, field.rows[many]] = pairs[many], winner[many]
    return losses


def even_losses(count: int, field: Field) -> Array:
    """The same, of giving every side the same chance."""
    losses = np.full((2, count), np.log(2.0))
    losses[1, field.rows] = np.log(field.counts)
    return losses


def win_forecasts(field: Field, players: Array, first: int) -> Iterator[Array]:
    """Each side's chance, then its share of the win, in fields of more than two from `first` on."""
    counts = field.counts
    chosen = np.repeat((counts > 2) & (field.rows >= first), counts)
    winners = np.add.reduceat(field.won.astype(int), field.firsts).repeat(counts)
    yield players["p_win"][field.starts[chosen]]
    yield (field.won / winners)[chosen]
