"""The value of each single match, to the forecasts or to one team's rating. Approximate."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.ledger.history import History
from stream.models.contract import Model
from stream.models.registry import model_of
from stream.valuation.data.backward import FIRST_OF_POOL, WORTH, add_marginals, probes_for
from stream.valuation.data.losses import new_scratch
from stream.valuation.data.replays import losses_one_by_one
from stream.valuation.data.train_test import Trial, new_trial
from stream.valuation.deadline import Watch
from stream.valuation.estimates import Estimate, Target, average
from stream.valuation.methods import LEAVE_ONE_OUT, Semivalue

_DRAWS_A_ROUND = 64
_STEPS_A_TASK = 400_000


def influence(history: History, model: str, team: int) -> Array:
    """For each match, how much lower the team's rating would be now without it.

    That takes in matches that the team did not play, which moved its later opponents.
    """
    chosen = model_of(history.settings[model])
    if not chosen.learns_only_ratings:
        raise RatingsError(f"{model} keeps more than one number a team. Try --model elo.")
    trial = new_trial(history, model, history.matches, history.matches[:0])
    return _without_each(chosen, trial, team)


def match_values(
    model: Model[Any], trial: Trial, method: Semivalue, target: Target, watch: Watch
) -> Estimate:
    owners = np.zeros((len(trial.training), 2), np.uint32)
    losses = losses_one_by_one(trial, owners, np.array([[False], [True]]), new_scratch(model))
    total = float(losses[0] - losses[1])
    notes = [
        "The values are approximate: they come from a backward pass, and the standard errors "
        "cover only its sampling."
    ]
    if method == LEAVE_ONE_OUT:
        return Estimate("backward-pass", total, _without_each(model, trial, WORTH), notes=notes)
    probes = probes_for(trial, new_scratch(model))
    rounds = _rounds(model, trial, probes, method, target.seed, watch)
    shares_gap = method.efficient and probes[FIRST_OF_POOL:].any()
    if shares_gap:
        rounds = (values + (total - values.sum()) / len(values) for values in rounds)
        notes.append(
            f"{model.name} also learns numbers for the whole pool, whose first steps are too "
            "large for that pass to follow. What it misses of the total is shared evenly."
        )
    found = average(rounds, target, watch, round_size=_DRAWS_A_ROUND)
    if method.efficient and not shares_gap:
        notes.append(f"They add up to {found.values.sum():.6g}; the whole is worth {total:.6g}.")
    return Estimate(
        "backward-pass", total, found.values, found.stderr, found.samples, notes=notes + found.notes
    )


def _without_each(model: Model[Any], trial: Trial, aim: int) -> Array:
    scratch, marginals = new_scratch(model), np.zeros(len(trial.training))
    everything = np.ones(len(marginals), bool)
    add_marginals(trial, everything, aim, probes_for(trial, scratch), scratch, 1.0, marginals)
    return marginals


def _rounds(
    model: Model[Any], trial: Trial, probes: Array, method: Semivalue, seed: int, watch: Watch
) -> Iterator[Array]:
    matches, power = len(trial.training), 3 if method.fixed is None else 1
    tasks = min(max(matches * _DRAWS_A_ROUND // _STEPS_A_TASK, 4), _DRAWS_A_ROUND)

    def draw(key: tuple[int, int]) -> Array:
        random, scratch = np.random.default_rng([seed, *key]), new_scratch(model)
        marginals = np.zeros(matches)
        for stratum in range(key[1], _DRAWS_A_ROUND, tasks):
            # A match adds most to a small coalition, so small chances are drawn most often.
            low, high = (np.array([stratum, stratum + 1]) / _DRAWS_A_ROUND) ** power
            kept = random.random(matches) < method.quantile(random.uniform(low, high, 1))
            add_marginals(trial, kept, WORTH, probes, scratch, high - low, marginals)
        return marginals

    for number in count():
        yield sum(watch.map(draw, ((number, task) for task in range(tasks))), np.zeros(matches))
