"""One history's results after another's, with their teams and labels matched by name."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import LABELS, MATCH
from stream.columns.participants import PARTICIPANT, Lineups
from stream.ledger.history import History


def appended(history: History, other: History) -> History:
    """Ids and labels of the user's own can still be read only for the first's results."""
    teams, team_numbers = _merged(history.teams, [history.aliases.get(t, t) for t in other.teams])
    labels, label_numbers = _merged(history.labels, other.labels)
    matches, players = other.matches.copy(), other.lineups.participants.copy()
    for side in ("home", "away"):
        matches[side] = team_numbers[matches[side]]
    for label in LABELS:
        matches[label] = label_numbers[matches[label]]
    own, bounds = history.lineups
    players["team"] = team_numbers[players["team"]]
    matches["lineup"][matches["lineup"] > 0] += len(bounds) - 1
    return replace(
        history,
        matches=np.concatenate([history.matches, matches], dtype=MATCH),
        teams=teams,
        labels=labels,
        lineups=Lineups(
            np.concatenate([own[: bounds[-1]], players], dtype=PARTICIPANT),
            np.append(bounds, other.lineups.bounds[1:] + bounds[-1]),
        ),
        odds=None,
        paired_numbers={
            name: partial(_numbers, history, other, name) for name in history.paired_numbers
        },
    )


def _merged(names: list[str], others: Sequence[str]) -> tuple[list[str], Array]:
    """All the names, and the number of each of the others."""
    numbers = {name: number for number, name in enumerate(names)}
    renumbered = np.array([numbers.setdefault(name, len(numbers)) for name in others], "i4")
    return list(numbers), renumbered


def _numbers(history: History, other: History, name: str, indices: Array) -> Array:
    unknown = np.full((len(other.matches), 2), np.nan)
    theirs = other.numbers(name) if name in other.paired_numbers else unknown
    return np.asarray(np.concatenate([history.numbers(name), theirs])[indices])
