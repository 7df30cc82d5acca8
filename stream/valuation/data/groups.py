"""The game whose players are groups of results: a coalition is worth the loss that it saves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.accel.lanes import WIDTH
from stream.analysis.seasons import named_seasons
from stream.events.valuations import Grouping
from stream.ledger.history import History
from stream.models.contract import Model
from stream.valuation.data.losses import new_scratch
from stream.valuation.data.replays import losses_in_lanes, losses_one_by_one, switched_off
from stream.valuation.data.train_test import Trial
from stream.valuation.deadline import Watch
from stream.valuation.games.definitions import Game

UNLABELLED, REST = "(none)", "(other)"

_STEP_S, _LANE_STEP_S = 2e-8, 4e-10
_STEP_S_A_BYTE = 6e-10
"""A model that keeps more for each team takes longer over it."""
_STEPS_A_TASK = 2_000_000
_FEWEST_STEPS_FOR_LANES = 2_000_000
"""A smaller job is over in moments anyway, and keeps the precision of float64."""
_LANE_NOISE = 1e-8
_LANE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Groups:
    """Smallest first: the lanes of a pass then differ in the small groups, and all the lanes
    can skip a large one together."""

    names: list[str]
    sizes: Array
    owners: Array
    """The two groups that each match needs. They differ only when groups are teams."""


def group(history: History, training: Array, by: Grouping, top: int | None) -> Groups:
    if by == "match":
        keys, names = np.arange(len(training))[:, None], history.match_ids(np.arange(len(training)))
    elif by == "team":
        keys, names = np.column_stack([training["home"], training["away"]]), history.teams
    elif by == "season" and not training["season"].any():
        seasons = named_seasons(training, history.labels)
        keys, names = np.zeros((len(training), 1), int), list(dict(seasons))
        for name, indices in seasons:
            keys[indices] = names.index(name)
    else:
        keys, names = training[by][:, None], [UNLABELLED, *history.labels[1:]]
    counts = np.bincount(keys.ravel())
    ranked = sorted(np.flatnonzero(counts).tolist(), key=lambda key: (-counts[key], names[key]))
    kept = ranked[:top][::-1]
    chosen, numbers = [names[key] for key in kept], np.full(len(counts), len(kept))
    numbers[kept] = np.arange(len(kept))
    if len(kept) < len(ranked):
        chosen.append(name_of_rest(chosen))
    owners = np.ascontiguousarray(numbers[keys[:, [0, -1]]], np.uint32)
    second = owners[owners[:, 0] != owners[:, 1], 1]
    return Groups(chosen, np.bincount(np.append(owners[:, 0], second)), owners)


def name_of_rest(taken: list[str]) -> str:
    name = REST
    while name in taken:
        name = f"({name})"
    return name


def group_game(model: Model[Any], trial: Trial, groups: Groups) -> Game:
    players, steps = len(groups.names), len(trial.training) + len(trial.scored)
    off, ends = switched_off(trial), np.repeat([[False], [True]], players, axis=1)

    def one_by_one(coalitions: Array) -> Array:
        return losses_one_by_one(trial, groups.owners, coalitions, new_scratch(model))

    def in_lanes(coalitions: Array) -> Array:
        return losses_in_lanes(trial, groups.owners, coalitions, new_scratch(model), off)

    def game(losses: Callable[[Array], Array], untrained: float, lanes: bool) -> Game:
        width = WIDTH if lanes else 1
        size = width * min(max(_STEPS_A_TASK // (steps * (8 if lanes else 1)), 1), 32)

        def worths(coalitions: Array, watch: Watch) -> Array:
            tasks = (coalitions[start : start + size] for start in range(0, len(coalitions), size))
            return np.asarray(untrained - np.concatenate(list(watch.map(losses, tasks))))

        step_s = _LANE_STEP_S if lanes else max(_STEP_S, _STEP_S_A_BYTE * model.team.itemsize)
        return Game(groups.names, worths, steps * step_s, _LANE_NOISE if lanes else 0.0)

    precise = one_by_one(ends)
    if model.loss and steps << players >= _FEWEST_STEPS_FOR_LANES:
        rounded = in_lanes(ends)
        # Settings such as a start of a million and a tiny k need more digits than a lane has.
        if np.isclose(rounded[0] - rounded[1], precise[0] - precise[1], _LANE_TOLERANCE, 1e-7):
            return game(in_lanes, rounded[0], lanes=True)
    return game(one_by_one, precise[0], lanes=False)
