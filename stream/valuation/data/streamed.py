"""A streamed model's losses for coalitions, by the quicker of the two replays that can serve."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.accel.lanes import WIDTH
from stream.columns.participants import Lineups
from stream.models.contract import Model
from stream.models.registry import model_of
from stream.models.steps import lineups_for
from stream.valuation.data.groups import Losses
from stream.valuation.data.losses import new_scratch
from stream.valuation.data.replays import losses_in_lanes, losses_one_by_one, switched_off
from stream.valuation.data.splits import Split
from stream.valuation.data.trials import Trial, trial_of

_STEP_S, _LANE_STEP_S = 2e-8, 4e-10
_STEP_S_A_BYTE = 6e-10
"""A model that keeps more for each team takes longer over it."""
_PARTICIPANT_S, _SCORED_PARTICIPANT_S = 1e-7, 1e-6
_TASK_S = 0.02
_FEWEST_STEPS_FOR_LANES = 2_000_000
"""A smaller job is over in moments anyway, and keeps the precision of float64."""
_LANE_NOISE = 1e-8
_LANE_TOLERANCE = 1e-5


def streamed_losses(split: Split, name: str, owners: Array, players: int) -> Losses:
    model = model_of(split.history.settings[name])
    lineups = lineups_for(model, split.history.lineups)
    trials = [(trial_of(split, fold, name), owners[fold.training]) for fold in split.folds]
    steps = sum(len(trial.training) + len(trial.scored) for trial, _ in trials)
    is_large = steps << min(players, 64) >= _FEWEST_STEPS_FOR_LANES
    lanes = lineups is None and is_large and suits_lanes(model, trials[0][0])

    def of(holders: Array) -> Array:
        losses = (replayed(model, *trial, holders, lanes, lineups) for trial in trials)
        return sum(losses, np.zeros(len(holders)))

    cost_s = steps * (_LANE_STEP_S if lanes else max(_STEP_S, _STEP_S_A_BYTE * model.team.itemsize))
    for trial, _ in trials if lineups else ():
        sizes = np.diff(split.history.lineups.bounds)
        cost_s += _PARTICIPANT_S * sizes[trial.training["lineup"]].sum()
        cost_s += _SCORED_PARTICIPANT_S * sizes[trial.scored["lineup"]].sum()
    width = WIDTH if lanes else 1
    task = width * min(max(int(_TASK_S / (width * cost_s)), 1), 32)
    return Losses(of, cost_s, task, _LANE_NOISE if lanes else 0.0)


def suits_lanes(model: Model[Any], trial: Trial) -> bool:
    """Settings such as a start of a million and a tiny k need more digits than a lane has."""
    if not model.loss:
        return False
    job = trial, np.zeros((len(trial.training), 2), np.uint32), np.array([[False], [True]])
    rounded, precise = (np.diff(replayed(model, *job, lanes))[0] for lanes in (True, False))
    return bool(np.isclose(rounded, precise, _LANE_TOLERANCE, 1e-7))


def replayed(
    model: Model[Any],
    trial: Trial,
    owners: Array,
    holders: Array,
    lanes: bool = False,
    lineups: Lineups | None = None,
) -> Array:
    if lanes:
        return losses_in_lanes(trial, owners, holders, new_scratch(model), switched_off(trial))
    return losses_one_by_one(trial, owners, holders, new_scratch(model), lineups)
