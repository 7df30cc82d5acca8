"""A streamed model, the results that it may learn from, and those on which it is scored."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MATCH
from stream.ledger.history import History
from stream.models.registry import model_of
from stream.valuation.data.splits import Fold, Split


class Trial(NamedTuple):
    """All arrays, so that kernels take it whole. `pool` and `teams` are the cold start."""

    settings: Array
    pool: Array
    teams: Array
    training: Array
    training_params: Array
    scored: Array
    scored_params: Array
    shares: Array
    """Of each scored result, in the mean loss."""

    def part(self, training: Array, scored: Array) -> "Trial":
        """With only the results at these indices, and only their teams. It has no lineups."""
        matches = np.concatenate([self.training[training], self.scored[scored]], dtype=MATCH)
        teams, numbers = np.unique([matches["home"], matches["away"]], return_inverse=True)
        matches["home"], matches["away"] = numbers.reshape(2, -1)
        shares = self.shares[scored]
        return self._replace(
            teams=self.teams[teams],
            training=matches[: len(training)],
            training_params=_at(self.training_params, training),
            scored=matches[len(training) :],
            scored_params=_at(self.scored_params, scored),
            shares=shares * (self.shares.sum() / shares.sum()),
        )


def new_trial(
    history: History, name: str, training: Array, scored: Array, shares: Array | None = None
) -> Trial:
    settings = history.settings[name]
    model = model_of(settings)
    training, scored = np.ascontiguousarray(training), np.ascontiguousarray(scored)
    return Trial(
        model.pack(settings),
        model.new_pools(settings),
        model.new_teams(settings, history.teams),
        training,
        model.match_params(settings, training, history),
        scored,
        model.match_params(settings, scored, history),
        np.ones(len(scored)) / len(scored) if shares is None else shares,
    )


def trial_of(split: Split, fold: Fold, name: str) -> Trial:
    matches = split.history.matches
    training, scored = matches.take(fold.training), matches.take(fold.scored)
    if split.scheme == "cross-validation":  # They are shuffled, and time must not run backwards.
        for part in (training, scored):
            part[["played_at", "season"]] = matches[["played_at", "season"]][-1]
    return new_trial(split.history, name, training, scored, fold.shares)


def _at(params: Array, indices: Array) -> Array:
    return params[indices] if len(params) > 1 else params
