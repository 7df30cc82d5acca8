"""One pool's effective results in match order: what every analysis works on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.participants import Lineups, no_lineups
from stream.errors import UnknownNameError
from stream.events.inputs import clean_name
from stream.models.loops import Rated, rate
from stream.models.settings import ModelSelection, Settings


@dataclass(frozen=True)
class History:
    """Comes from a ledger, or straight from a file that repeats no match."""

    pool: str
    settings: Settings
    matches: Array
    """MATCH records, whose teams index `teams` and whose labels index `labels`."""
    fixtures: Array
    teams: list[str]
    labels: list[str]
    """Starts with the empty label."""
    match_ids: Callable[[Array], list[str]]
    """The ids at some indices of `matches`. Made on demand, as most jobs need few or none."""
    fixture_ids: list[str]
    offset: int = -1
    """Of the last input reflected, or −1 if there is no log."""
    aliases: dict[str, str] = field(default_factory=dict)
    odds: Array | None = None
    """Bookmakers' decimal odds for home, draw and away, a row a match; NaN where unknown."""
    latest: Array | None = None
    """When the results were left out, the last of them, for its time and its season."""
    id_column: Callable[[Array], Any] | None = None
    """`match_ids` as a polars column, where that can be had without a Python string for each."""
    lineups: Lineups = field(default_factory=no_lineups)
    """The participants of each match or fixture whose `lineup` is above 0."""

    def choosing(self, choice: ModelSelection) -> Self:
        return replace(self, settings=choice.over(self.settings))

    def index_at(self, time: int) -> int:
        """How many matches were played before a time."""
        return int(np.searchsorted(self.matches["played_at"], time))

    def until(self, time: int) -> Self:
        """Only the results from before a time."""
        count = self.index_at(time)
        odds = None if self.odds is None else self.odds[:count]
        return replace(self, matches=self.matches[:count], odds=odds)

    def team(self, name: str) -> int:
        """The number of a team that a user named."""
        name = clean_name(name)
        name = self.aliases.get(name, name)
        if name not in self._team_numbers:
            raise UnknownNameError(f'team in pool "{self.pool}" called', name, self.teams)
        return self._team_numbers[name]

    def rate(self, model: str, *, trace: bool = False) -> Rated:
        return rate(model, self.settings[model], self.matches, self, trace=trace)

    @cached_property
    def played(self) -> Array:
        """How many results each team has."""
        played = np.zeros(len(self.teams), "i8")
        _count_teams(self.matches, played)
        return played

    @cached_property
    def _team_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.teams)}


@kernel
def _count_teams(matches: Array, played: Array) -> None:
    for i in range(len(matches)):
        played[matches[i].home] += 1
        played[matches[i].away] += 1
