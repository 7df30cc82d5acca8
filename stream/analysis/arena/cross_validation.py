"""Forecasts of each result from a fit that has not seen it."""

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.fit import fit, three_way
from stream.analysis.arena.votes import have_no_order, shuffled, votes_of
from stream.ledger.history import History
from stream.models.bradley_terry import BradleyTerrySettings

FOLDS = 10


def in_fair_order(history: History) -> History:
    """Undated votes are shuffled. A file lists those on one comparison together, and a streamed
    model would gain from having just seen how the same comparison went."""
    if not history.settings.fitted or not have_no_order(history):
        return history
    votes = votes_of(history, history.settings.fitted)
    return history.take(shuffled(votes, history.settings.fitted.seed))


def held_out_chances(history: History, settings: BradleyTerrySettings) -> Array:
    """[outcome, result], each from the other folds. NaN for a match between sides of players."""
    chances = np.full((3, len(history.matches)), np.nan)
    rated = np.flatnonzero(history.matches["lineup"] == 0)
    if not len(rated):
        return chances
    whole = fit(history, settings)
    votes = whole.votes
    for held in np.array_split(shuffled(votes, settings.seed), min(FOLDS, len(rated))):
        rows = votes.row_of[held]
        counts = votes.counts - np.bincount(rows, minlength=len(votes.counts))
        rest = whole.refitted(counts * votes.weights)
        expected = np.where(votes.flipped[held], 1.0 - rest.expected[rows], rest.expected[rows])
        chances[:, rated[held]] = three_way(expected, rest.draw_rate)
    return chances
