"""One pool's effective results in match order: what every analysis works on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np

from stream.accel.compiled import Array
from stream.columns.annotations import LabelColumn, OwnLabels, PairedNumbers
from stream.columns.matches import LABELS
from stream.columns.participants import Lineups, no_lineups
from stream.errors import RatingsError, UnknownNameError, option
from stream.events.inputs import Sources, clean_name
from stream.ledger.appearances import tally
from stream.ledger.indexes.links import linked_groups
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.loops import Outputs, Rated, rate
from stream.models.scores.in_play import FULL_TIME
from stream.models.settings import ModelSelection, Settings
from stream.resolve.sources import SourceReports

Conditions: TypeAlias = Mapping[str, str | int | Sequence[str | int]]
"""By label, the text that a result must have, or several of which any will do."""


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
    fixture_odds: Array | None = None
    """The same for each fixture."""
    match_minutes: float = FULL_TIME
    known_groups: Array | None = None
    """When the results were left out, `groups`."""
    latest: Array | None = None
    """When the results were left out, the last of them, for its time and its season."""
    id_column: Callable[[Array], Any] | None = None
    """`match_ids` as a polars column, where that can be had without a Python string for each."""
    lineups: Lineups = field(default_factory=no_lineups)
    """The participants of each match or fixture whose `lineup` is above 0."""
    own_labels: OwnLabels = field(default_factory=dict)
    paired_numbers: PairedNumbers = field(default_factory=dict)
    """Both are read on demand, through `label` and `numbers`."""
    reports: Callable[[Array], SourceReports] | None = None
    """Each source's report of the matches at some indices. None if no match has two."""
    policy: Sources = field(default_factory=Sources)
    """How those were joined, and which are trusted."""

    def choosing(self, choice: ModelSelection, *, fits: bool = False) -> Self:
        """A job that `fits` can serve `bradley-terry`, and may be left with no streamed model."""
        settings = choice.over(self.settings)
        if not settings and not fits:
            raise RatingsError(
                f"This follows ratings from match to match, and {BRADLEY_TERRY} fits all results "
                f"at once. Choose a streamed model, as in {option('model', 'elo')}."
            )
        return replace(self, settings=settings)

    def index_at(self, time: int) -> int:
        """How many matches were played before a time."""
        return int(np.searchsorted(self.matches["played_at"], time))

    def until(self, time: int) -> Self:
        """Only the results from before a time."""
        count = self.index_at(time)
        odds = None if self.odds is None else self.odds[:count]
        return replace(self, matches=self.matches[:count], odds=odds)

    def take(self, indices: Array) -> Self:
        """Only some of the results, in the order given."""
        return replace(
            self,
            matches=self.matches.take(indices),
            odds=None if self.odds is None else self.odds[indices],
            match_ids=partial(_among, self.match_ids, indices),
            id_column=self.id_column and partial(_among, self.id_column, indices),
            reports=self.reports and partial(_among, self.reports, indices),
            own_labels={k: partial(_among, f, indices) for k, f in self.own_labels.items()},
            paired_numbers={k: partial(_among, f, indices) for k, f in self.paired_numbers.items()},
        )

    def where(self, conditions: Conditions) -> Self:
        """Only the results that meet every condition."""
        if not conditions:
            return self
        kept = np.ones(len(self.matches), bool)
        for name, wanted in conditions.items():
            codes, texts = self.label(name)
            known = {texts[code]: code for code in np.flatnonzero(np.bincount(codes)).tolist()}
            chosen = texts_in(wanted)
            for text in chosen:
                if text not in known:
                    raise UnknownNameError(f"result whose {name} is", text, filter(None, known))
            kept &= np.isin(codes, [known[text] for text in chosen])
        return self.take(np.flatnonzero(kept))

    def label(self, name: str) -> LabelColumn:
        """Each result's competition, season, source or label of the user's own."""
        if name in LABELS:
            return LabelColumn(self.matches[name], self.labels)
        if name not in self.own_labels:
            raise UnknownNameError("label", name, [*LABELS, *self.own_labels])
        return self.own_labels[name](np.arange(len(self.matches)))

    def numbers(self, name: str) -> Array:
        """A row for each result: home's number and away's, or NaN."""
        if name not in self.paired_numbers:
            raise UnknownNameError("pair of numbers called", name, self.paired_numbers)
        return self.paired_numbers[name](np.arange(len(self.matches)))

    def team(self, name: str) -> int:
        """The number of a team that a user named."""
        name = clean_name(name)
        name = self.aliases.get(name, name)
        if name not in self.team_numbers:
            raise UnknownNameError(f'team in pool "{self.pool}" called', name, self.teams)
        return self.team_numbers[name]

    def rate(self, model: str) -> Rated:
        """The state of a model or a variant after every result."""
        return rate(self.settings[model], self.matches, self)

    def outputs(self, model: str) -> Outputs:
        """Its forecast of each result from the earlier ones, and what each moved."""
        return Rated.cold(self.settings[model], self).score(self.matches, self)

    @property
    def played(self) -> Array:
        """How many results each team has."""
        return self._tally[0]

    @property
    def last_matches(self) -> Array:
        """The index of each team's last result, or NEVER."""
        return self._tally[1]

    @cached_property
    def _tally(self) -> tuple[Array, Array]:
        return tally(self.matches, self.lineups, len(self.teams))

    @cached_property
    def groups(self) -> Array:
        """Each team's number among the groups that results link, as `linked_groups` gives."""
        if self.known_groups is not None:
            return self.known_groups
        rows = np.arange(len(self.matches), dtype="i4")
        return linked_groups(self.matches, rows, self.lineups, self.teams)

    @cached_property
    def team_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.teams)}


def texts_in(wanted: str | int | Sequence[str | int]) -> list[str]:
    """What one of some `Conditions` allows."""
    return [clean_name(str(text)) for text in np.atleast_1d(np.array(wanted, object))]


def _among(read: Callable[[Array], Any], chosen: Array, indices: Array) -> Any:
    """Not a closure, so that a history can be sent to another process."""
    return read(chosen[indices])
