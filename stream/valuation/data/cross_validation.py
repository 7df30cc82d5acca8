"""Folds for results whose order means nothing, such as votes, and who may judge in them."""

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.fit import Fit, fit
from stream.analysis.arena.votes import shuffled
from stream.columns.annotations import LabelColumn
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.models.bradley_terry import BradleyTerrySettings
from stream.valuation.data.splits import Fold, Split

FOLDS = 5
_MOST_FOLDS_OF_ONE = 12


def cross_validated(history: History, groups: LabelColumn | None, seed: int) -> Split:
    """Each fold is judged by a model that has seen none of it. A group lies within one fold.

    No group has more say as a judge than the median one, however many results it has, and one
    that the others contradict has none.
    """
    whole, notes = fit(history, BradleyTerrySettings(l2=1.0)), []
    if groups is None:
        order = shuffled(whole.votes, seed)
        fold_of, says = np.argsort(order) % FOLDS, np.ones(len(order))
    else:
        by_name = np.argsort(np.argsort(np.array(groups.texts, object)))[groups.codes]
        _, codes, sizes = np.unique(by_name, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            raise RatingsError(
                "All the results are in one group, so no other can judge it. "
                f"Give {option('score_on')}, or choose another {option('by')}."
            )
        order, says = shuffled(whole.votes, seed, codes), np.minimum(np.median(sizes) / sizes, 1.0)
        judges = _credible(whole, codes, says, _dealt(sizes, np.ones(len(sizes), bool)))
        if (barred := int((~judges).sum())) > 0:
            notes.append(
                f"The others' results foretell those of {barred:,} of the {len(sizes):,} groups "
                "worse than a coin would. Those are valued, but judge no one."
            )
        fold_of, says = _dealt(sizes, judges)[codes], (says * judges)[codes]
    folds, total = [], says[order].sum()
    for fold in range(fold_of.max() + 1):
        inside = fold_of[order] == fold
        scored = order[inside & (says[order] > 0)]
        folds.append(Fold(order[~inside], scored, says[scored] / total))
    return Split("cross-validation", history, len(order), folds, tuple(notes))


def _dealt(sizes: Array, judges: Array) -> Array:
    """Each group's fold. They are dealt out by size, so that the folds are alike."""
    folds = judges.sum() if judges.sum() <= _MOST_FOLDS_OF_ONE else FOLDS
    return np.asarray(np.argsort(np.lexsort((-sizes, ~judges))) % folds)


def _credible(whole: Fit, codes: Array, says: Array, fold_of: Array) -> Array:
    """False for a group whose held-out loss is over a standard error worse than a coin's.

    Judges who vote at random, or against the rest, would reward whatever blurs the ratings.
    """
    votes, gains = whole.votes, np.zeros(len(codes))
    for fold in range(fold_of.max() + 1):
        inside = fold_of[codes] == fold
        counts = np.bincount(votes.row_of, says[codes] * ~inside, len(votes.counts))
        expected = np.clip(whole.refitted(counts * votes.weights).expected, 1e-9, 1 - 1e-9)
        scores = votes.rows.scores
        by_row = scores * np.log(2 * expected) + (1 - scores) * np.log(2 - 2 * expected)
        gains[inside] = by_row[votes.row_of[inside]]
    credible = np.bincount(codes, gains) >= -np.sqrt(np.bincount(codes, gains**2))
    # Without a majority there is no telling who is right.
    return credible if credible.sum() > max(len(says) / 2, 1) else np.ones(len(says), bool)
