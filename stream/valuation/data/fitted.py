"""`bradley-terry` refitted to each coalition's results, and the marginals of single results."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from stream.accel.compiled import Array, kernel
from stream.analysis.arena.fit import Fit, fit
from stream.analysis.arena.solver import logits_of, moment_matrix, solve
from stream.analysis.arena.votes import Rows
from stream.models.bradley_terry import BradleyTerrySettings
from stream.models.maths import softplus
from stream.valuation.data.groups import Losses
from stream.valuation.data.splits import Split

_TOLERANCE, _NOISE = 2e-3, 1e-7
_RESULT_S, _ROW_S, _TASK = 2e-9, 5e-8, 32
_FIRMEST_PRIOR = 10.0


@dataclass(frozen=True)
class Refits:
    whole: Fit
    valued: int
    fold_of: Array
    """For each valued result, the fold that may not learn from it, or else the number of folds."""
    shares: Array
    """[fold, row], in the mean loss."""

    @classmethod
    def of(cls, split: Split, settings: BradleyTerrySettings) -> "Refits":
        whole = fit(split.history, settings)
        row_of, rows = whole.votes.row_of, len(whole.votes.counts)
        fold_of = np.full(split.valued, len(split.folds))
        for number, fold in enumerate(split.folds):
            fold_of[np.setdiff1d(np.arange(split.valued), fold.training)] = number
        shares = [np.bincount(row_of[fold.scored], fold.shares, rows) for fold in split.folds]
        if settings.l2 == BradleyTerrySettings().l2:
            whole = _with_fitting_prior(whole, np.sum(shares, axis=0) * split.scored)
        return cls(whole, split.valued, fold_of, np.array(shares))

    def losses(self, owners: Array) -> Losses:
        votes = self.whole.votes
        job = votes.rows, votes.weights, votes.row_of[: self.valued], self.fold_of, self.shares

        def of(holders: Array) -> Array:
            return _losses(*job, self.whole.l2, votes.size, owners, holders)

        cost_s = _RESULT_S * self.valued + _ROW_S * self.shares.size
        return Losses(of, cost_s, _TASK, _NOISE)

    def total(self) -> float:
        ends = self.losses(np.zeros((self.valued, 2), np.uint32)).of(np.array([[False], [True]]))
        return float(ends[0] - ends[1])

    def marginals(self, kept: Array, _: np.random.Generator) -> Array:
        """Each result's, to the other kept ones: one Newton step, and its loss to second order."""
        votes, marginals = self.whole.votes, np.zeros(self.valued)
        rows, row_of = votes.rows, votes.row_of[: self.valued]
        for fold, shares in enumerate(self.shares):
            learns = self.fold_of != fold
            counts = np.bincount(row_of[kept & learns], minlength=len(shares))
            fitted = replace(self.whole, x=np.zeros(votes.size)).refitted(counts * votes.weights)
            errors, spreads = rows.scores - fitted.expected, fitted.expected * (1 - fitted.expected)
            inverse = np.linalg.inv(fitted.information())
            slope = inverse @ _summed_slopes(rows, shares * errors, votes.size)
            gains = logits_of(rows, slope) - rows.edges
            curve = inverse @ moment_matrix(rows, shares * spreads, votes.size) @ inverse
            bends, reach = _along_rows(rows, curve), _along_rows(rows, inverse)
            # A row's step is taken if its result is added, and undone if it is taken away.
            by_row = []
            for sign in (1.0, -1.0):
                size = (
                    votes.weights
                    * errors
                    / np.maximum(1 + sign * votes.weights * spreads * reach, 1e-3)
                )
                by_row.append(size * (gains - sign * 0.5 * size * bends))
            marginals += learns * np.where(kept, by_row[1][row_of], by_row[0][row_of])
        return marginals


def _with_fitting_prior(whole: Fit, judged: Array) -> Fit:
    """With a penalty that suits how far apart the judges put the teams.

    A small coalition overfits under a weak one. Honest votes would then seem harmful, and random
    ones, which pull every rating to the mean, would seem useful.
    """

    def under(l2: float) -> Fit:
        return replace(whole, settings=msgspec.structs.replace(whole.settings, l2=l2))

    strengths = under(1.0).refitted(judged).x[: len(whole.votes.teams)]
    return under(float(f"{1.0 / max(strengths.var(), 1.0 / _FIRMEST_PRIOR):.2g}"))


def _summed_slopes(rows: Rows, amounts: Array, size: int) -> Array:
    """Σ amount·d, where d is a row's slope in the fit's numbers."""
    by_pair, teams = np.bincount(rows.pair_of, amounts), size - rows.styles.shape[1]
    first, second = (np.bincount(side, by_pair, teams) for side in rows.pairs.T)
    return np.append(first - second, amounts @ rows.styles)


def _along_rows(rows: Rows, matrix: Array) -> Array:
    """dᵀ·matrix·d for each row."""
    (i, j), teams = rows.pairs.T, len(matrix) - rows.styles.shape[1]
    by_pair = matrix[i, i] + matrix[j, j] - 2 * matrix[i, j]
    crossed = 2 * (matrix[i, teams:] - matrix[j, teams:])[rows.pair_of]
    of_styles = ((crossed + rows.styles @ matrix[teams:, teams:]) * rows.styles).sum(axis=1)
    return np.asarray(by_pair[rows.pair_of] + of_styles)


@kernel
def _losses(
    rows: Rows,
    weights: Array,
    row_of: Array,
    fold_of: Array,
    shares: Array,
    l2: float,
    size: int,
    owners: Array,
    holders: Array,
) -> Array:
    folds, losses = len(shares), np.zeros(len(holders))
    # Each fit starts from the last coalition's, which differs little.
    fits, centre, games = np.zeros((folds, size)), np.zeros(size), np.empty(len(weights))
    for c in range(len(holders)):
        held, counts = holders[c], np.zeros((folds + 1, len(weights)), np.int32)
        everywhere = np.zeros(len(weights), np.int32)
        for i in range(len(row_of)):
            is_in = held[owners[i, 0]] & held[owners[i, 1]]
            counts[fold_of[i], row_of[i]] += is_in
            everywhere[row_of[i]] += is_in
        for fold in range(folds):
            for r in range(len(games)):
                games[r] = (everywhere[r] - counts[fold, r]) * weights[r]
            x = solve(rows, games, l2, centre, fits[fold], _TOLERANCE)
            for a in range(size):
                fits[fold, a] = x[a]
            logits = logits_of(rows, x)
            for r in range(len(games)):
                if shares[fold, r]:
                    loss = softplus(-logits[r]) + (1.0 - rows.scores[r]) * logits[r]
                    losses[c] += shares[fold, r] * loss
    return losses
