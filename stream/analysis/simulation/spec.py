"""What is to be simulated: who is in it, what has been played, and how teams are ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.simulation.tables import RULES
from stream.errors import RatingsError, UnknownNameError
from stream.ledger.history import History

MAX_TEAMS = 1_024
MAX_FIXTURES = 1_000_000

DEFAULT_POINTS = (3.0, 1.0, 0.0)
DEFAULT_TIE_BREAKS = ("goal-difference", "goals-for", "head-to-head")
TIE_BREAKS = RULES[1:]
PARTS_OF_A_POINT = 1_000
"""Points are counted in whole parts, so that level teams are exactly level."""
_MOST_POINTS = 10_000


@dataclass(frozen=True)
class Scoring:
    """How a table is ranked. Lots decide what the tie-breaks do not."""

    points: Sequence[float] = DEFAULT_POINTS
    """For a win, a draw and a loss."""
    tie_breaks: Sequence[str] = DEFAULT_TIE_BREAKS
    adjustments: Mapping[str, float] = field(default_factory=dict)
    """Points given to named teams, or taken from them."""

    def __post_init__(self) -> None:
        if len(self.points) != 3 or not self.points[0] >= self.points[1] >= self.points[2]:
            raise RatingsError(
                f"The points are {list(self.points)[:9]}. Give three numbers that do not rise: "
                "for a win, a draw and a loss, as in 3, 1, 0."
            )
        for value in (*self.points, *self.adjustments.values()):
            if not abs(value) <= _MOST_POINTS:
                raise RatingsError(f"Points must be within ±{_MOST_POINTS:,}, not {value}.")
        for rule in self.tie_breaks:
            if rule not in RULES:
                raise UnknownNameError("tie-break", rule, TIE_BREAKS)

    def rules(self) -> Array:
        names = dict.fromkeys(["points", *self.tie_breaks, "lots"])
        return np.array([RULES.index(name) for name in names])


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Teams are numbered as in `history`."""

    kind: Literal["league", "knockout", "tournament"]
    basis: str
    """What was used, in a sentence for the user."""
    history: History
    """The results that the ratings come from."""
    groups: dict[str, list[int]]
    played: Array
    fixtures: Array
    scoring: Scoring

    entrants: Sequence[int] = ()
    """The teams that go straight into the bracket."""
    slots: Sequence[int] = ()
    """Each one's index in `teams`, once every group is in its final order."""
    open_slots: Mapping[int, list[int]] = field(default_factory=dict)
    """The slots that take one of the best of several places, with those places."""
    seating: Mapping[frozenset[int], Mapping[int, int]] = field(default_factory=dict)
    """By the places that go through, the place in each open slot, where the rules fix it."""
    games: Sequence[int] = ()
    """The most games in a tie, round by round."""
    away_goals: bool = False
    neutral: bool = False
    """Neither side is at home in a tie of several games."""
    tie_games: Sequence[tuple[int, ...]] = ()
    """The knockout matches that have been played, as the fields of a GAME."""
    decided: Sequence[tuple[int, int]] = ()
    """The winner and loser of each tie that is known to be over."""
    hosts: Sequence[int] = ()
    played_at: int | None = None
    competition: int = 0

    @property
    def teams(self) -> list[int]:
        return [*(team for group in self.groups.values() for team in group), *self.entrants]


def check_size(teams: int, fixtures: int = 0) -> None:
    for count, most, what in ((teams, MAX_TEAMS, "teams"), (fixtures, MAX_FIXTURES, "fixtures")):
        if count > most:
            raise RatingsError(f"A simulation can have {most:,} {what}, and this has {count:,}.")


def unmet(teams: Sequence[int] | Array, meetings: int, listed: Array) -> tuple[Array, Array]:
    """The home and away teams of what a round robin still needs, beside the listed matches."""
    check_size(len(teams), meetings * len(teams) * (len(teams) - 1) // 2)
    teams = np.sort(teams)
    among = listed[np.isin(listed["home"], teams) & np.isin(listed["away"], teams)]
    hosted = np.zeros((len(teams), len(teams)), "i4")
    np.add.at(hosted, tuple(np.searchsorted(teams, among[side]) for side in ("home", "away")), 1)
    first, second = np.triu_indices(len(teams), 1)
    # Round by round, so that ratings which update in a run move at a real season's pace.
    by_round = np.argsort((first + second) % len(teams), kind="stable")
    first, second = first[by_round], second[by_round]
    homes, aways = [], []
    for _ in range(meetings):
        here, there = hosted[first, second], hosted[second, first]
        swap = (here > there) | ((here == there) & ((first + second) % 2 == 0))
        due = here + there < meetings
        homes.append(np.where(swap, second, first)[due])
        aways.append(np.where(swap, first, second)[due])
        hosted[homes[-1], aways[-1]] += 1
    return teams[np.concatenate(homes)], teams[np.concatenate(aways)]
