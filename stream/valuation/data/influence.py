"""What each single match adds to a streamed model's forecasts, or to one team's rating."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.models.contract import Model
from stream.models.registry import model_of
from stream.valuation.data.backward import FIRST_OF_POOL, WORTH, add_marginals, probes_for
from stream.valuation.data.losses import new_scratch
from stream.valuation.data.splits import Split
from stream.valuation.data.streamed import replayed, suits_lanes
from stream.valuation.data.trials import Trial, new_trial, trial_of

_SMALL_COALITION, _EARLY_MEMBERS = 48, 4
_REPLAYED_AT_ONCE = 256
_SCORED_STEPS, _FEWEST_SCORED = 20_000_000, 16


def influence(history: History, model: str, team: int) -> Array:
    """For each match, how much lower the team's rating would be now without it.

    That takes in matches that the team did not play, which moved its later opponents.
    """
    chosen = model_of(history.settings[model])
    if not chosen.learns_only_ratings:
        raise RatingsError(
            f"{model} keeps more than one number a team. Try {option('model', 'elo')}."
        )
    trial = new_trial(history, model, history.matches, history.matches[:0])
    everything = np.ones(len(trial.training), bool)
    return _Passes(chosen, trial).backward(everything, team)


class BackwardPasses:
    """Every match's marginal to a coalition, in each fold that learns from it."""

    def __init__(self, split: Split, name: str) -> None:
        model, self._split = model_of(split.history.settings[name]), split
        self._passes = [_Passes(model, trial_of(split, fold, name)) for fold in split.folds]
        first = self._passes[0]
        self._lanes = first.learns_for_pool and suits_lanes(model, first.trial)

    def total(self) -> float:
        return sum(passes.total() for passes in self._passes)

    def marginals(self, kept: Array, random: np.random.Generator) -> Array:
        marginals = np.zeros(len(kept))
        for fold, passes in zip(self._split.folds, self._passes, strict=True):
            marginals[fold.training] += passes.marginals(kept[fold.training], random, self._lanes)
        return marginals


class _Passes:
    def __init__(self, model: Model[Any], trial: Trial) -> None:
        self._model, self.trial = model, trial
        self._probes = probes_for(trial, new_scratch(model))
        self.learns_for_pool = bool(self._probes[FIRST_OF_POOL:].any())

    def total(self) -> float:
        owners = np.zeros((len(self.trial.training), 2), np.uint32)
        losses = replayed(self._model, self.trial, owners, np.array([[False], [True]]))
        return float(losses[0] - losses[1])

    def backward(self, kept: Array, aim: int = WORTH) -> Array:
        marginals = np.zeros(len(kept))
        add_marginals(self.trial, kept, aim, self._probes, new_scratch(self._model), marginals)
        return marginals

    def marginals(self, kept: Array, random: np.random.Generator, lanes: bool) -> Array:
        """A pool's own numbers, such as its scoring level, leap in its first few matches, and no
        derivative can follow that. So those matches' marginals are replayed instead."""
        if not self.learns_for_pool:
            return self.backward(kept)
        members = np.flatnonzero(kept)
        is_small = len(members) < _SMALL_COALITION
        marginals = np.zeros(len(kept)) if is_small else self.backward(kept)
        early = len(kept) if is_small else members[_EARLY_MEMBERS]
        # Each draw scores on its own sample, so the standard errors take that in.
        scored = np.arange(len(self.trial.scored))
        if (room := max(_SCORED_STEPS // early, _FEWEST_SCORED)) < len(scored):
            scored = random.choice(scored, room, replace=False)
        for start in range(0, early, _REPLAYED_AT_ONCE):
            tried = np.arange(start, min(start + _REPLAYED_AT_ONCE, early))
            marginals[tried] = self._replayed(kept, members, tried, scored, lanes and is_small)
        return marginals

    def _replayed(
        self, kept: Array, members: Array, tried: Array, scored: Array, lanes: bool
    ) -> Array:
        """Each tried match is a holder of its own, and holder 0 has the other members."""
        training = np.union1d(members, tried)
        own = np.where(np.isin(training, tried), training - tried[0] + 1, 0).astype(np.uint32)
        holders = np.append(True, kept[tried]) ^ np.eye(len(tried) + 1, dtype=bool)
        holders[0, 0] = True
        trial = self.trial.part(training, scored)
        losses = replayed(self._model, trial, np.column_stack([own, own]), holders, lanes)
        return np.asarray((losses[0] - losses[1:]) * np.where(kept[tried], -1, 1))
