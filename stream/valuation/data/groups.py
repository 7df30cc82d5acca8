"""The game whose players are groups of results: a coalition is worth the loss that it saves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.seasons import named_seasons
from stream.columns.annotations import LabelColumn
from stream.columns.matches import LABELS
from stream.columns.participants import bounds_of, spans_of
from stream.errors import UnknownNameError
from stream.ledger.history import History
from stream.valuation.deadline import Watch
from stream.valuation.games.definitions import Game

UNLABELLED, REST = "(none)", "(other)"
UNLABELLED_GROUPINGS = ("team", "match")


@dataclass(frozen=True)
class Groups:
    """Smallest first: the lanes of a pass then differ in the small groups, and all the lanes
    can skip a large one together."""

    names: list[str]
    sizes: Array
    owners: Array
    """The two holders that each result needs. They differ only when groups are teams."""
    holders: Callable[[Array], Array] = np.ascontiguousarray
    """Which holders some coalitions have. A holder is a group, unless results need more than
    two groups, or are in several."""


@dataclass(frozen=True)
class Losses:
    """A model's loss on the scored results, once it has learned from what some holders have."""

    of: Callable[[Array], Array]
    cost_s: float
    task: int
    """How many coalitions a thread takes at once."""
    noise: float = 0.0


def labels_for(history: History, by: str) -> LabelColumn | None:
    """None for teams and single matches."""
    if by in UNLABELLED_GROUPINGS:
        return None
    if by not in (choices := [*LABELS, *history.own_labels]):
        raise UnknownNameError("label to value by called", by, [*choices, *UNLABELLED_GROUPINGS])
    if by != "season" or history.matches["season"].any():
        return history.label(by)
    seasons = named_seasons(history.matches, history.labels)
    codes, names = np.zeros(len(history.matches), int), ["", *dict(seasons)]
    for name, indices in seasons:
        codes[indices] = names.index(name)
    return LabelColumn(codes, names)


def group(history: History, by: str, top: int | None) -> Groups:
    """Of all the history's results."""
    matches = history.matches
    if by == "team" and matches["lineup"].any():
        return _players_of_sides(history, top)
    if labels := labels_for(history, by):
        keys, names = labels.codes[:, None], [UNLABELLED, *labels.texts[1:]]
    elif by == "team":
        keys, names = np.column_stack([matches["home"], matches["away"]]), history.teams
    else:
        keys, names = np.arange(len(matches))[:, None], history.match_ids(np.arange(len(matches)))
    chosen, numbers = largest(np.bincount(keys.ravel()), names, top)
    owners = np.ascontiguousarray(numbers[keys[:, [0, -1]]], np.uint32)
    second = owners[owners[:, 0] != owners[:, 1], 1]
    return Groups(chosen, np.bincount(np.append(owners[:, 0], second)), owners)


def largest(counts: Array, names: Sequence[str], top: int | None) -> tuple[list[str], Array]:
    """The players' names, and the player that each name of `counts` belongs to."""
    ranked = sorted(np.flatnonzero(counts).tolist(), key=lambda key: (-counts[key], names[key]))
    kept = ranked[:top][::-1]
    chosen, numbers = [names[key] for key in kept], np.full(len(counts), len(kept))
    numbers[kept] = np.arange(len(kept))
    if len(kept) < len(ranked):
        chosen.append(name_of_rest(chosen))
    return chosen, numbers


def name_of_rest(taken: list[str]) -> str:
    name = REST
    while name in taken:
        name = f"({name})"
    return name


def group_game(groups: Groups, losses: Losses) -> Game:
    def of(coalitions: Array) -> Array:
        return losses.of(groups.holders(coalitions))

    def worths(coalitions: Array, watch: Watch) -> Array:
        tasks = (coalitions[at : at + losses.task] for at in range(0, len(coalitions), losses.task))
        return np.asarray(untrained - np.concatenate(list(watch.map(of, tasks))))

    untrained = of(np.zeros((1, len(groups.names)), bool))[0]
    return Game(groups.names, worths, losses.cost_s, losses.noise)


def _players_of_sides(history: History, top: int | None) -> Groups:
    """Each match is a holder, which a coalition has if it has all of the match's players."""
    matches, count = history.matches, len(history.matches)
    indices, sizes = spans_of(history.lineups, matches["lineup"])
    bounds = bounds_of(sizes)
    at = np.concatenate([np.repeat(np.arange(count), np.diff(bounds)), *[np.arange(count)] * 2])
    teams = [history.lineups.participants["team"][indices], matches["home"], matches["away"]]
    at, teams_at = np.unique([at, np.concatenate(teams)], axis=1)
    chosen, numbers = largest(np.bincount(teams_at), history.teams, top)
    at, needed = np.unique([at, numbers[teams_at]], axis=1)
    starts = np.searchsorted(at, np.arange(count))

    def holders(coalitions: Array) -> Array:
        return np.ascontiguousarray(np.logical_and.reduceat(coalitions[:, needed], starts, axis=1))

    owners = np.repeat(np.arange(count, dtype=np.uint32)[:, None], 2, axis=1)
    return Groups(chosen, np.bincount(needed), owners, holders)
