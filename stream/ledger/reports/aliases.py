"""Aliases: which team each name counts for."""

from collections import defaultdict

import numpy as np

from stream.accel.compiled import Array
from stream.codec.details import repeated_player
from stream.columns.entries import FIXTURE
from stream.columns.interner import ABSENT, Interner, as_texts
from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.events.inputs import Alias
from stream.ledger.reports.related import OPEN, fixture_states
from stream.ledger.reports.repairs import standing_reports
from stream.ledger.store import MatchStore
from stream.resolve.groups import source_pairs


class Aliases:
    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self.by_pool: defaultdict[int, dict[str, Alias]] = defaultdict(dict)
        self._target: dict[int, int] = {}
        self._aliased_to = defaultdict[int, set[int]](set)
        self._met, self._rows_met = Interner(), 0

    def apply(self, event: Alias, pool: int) -> int | None:
        """Returns the team that loses matches by it, if any. Raises if it must be rejected."""
        store, names = self._store, StringColumn.of_strings([event.name, event.same_as])
        known = len(store.teams)
        team, target = store.number_teams(names, np.arange(2), np.full(2, pool)).tolist()
        group = self._leading_to(team)
        if target in group[1:]:
            raise RatingsError(
                f'The alias would make a cycle: "{event.same_as}" counts as "{event.name}".'
            )
        before = int(store.counts_as[team])
        after = team if target == team else int(store.counts_as[target])
        if before != after:
            if after != team and max(team, after) < known:  # A new name has played nobody.
                self._refuse_self_play(event, group, self._leading_to(after))
            store.counts_as[group] = after
        self.by_pool[pool][event.name] = event
        self._aliased_to[self._target.get(team, team)].discard(team)
        self._target[team] = target
        if target != team:
            self._aliased_to[target].add(team)
        return before if before != after else None

    def barred(self, matches: Array, entries: Array) -> Array:
        """Which of some events have a player twice, once aliases are followed."""
        barred = np.zeros(len(entries), bool)
        if self.by_pool and matches["lineup"].any():
            sided = np.flatnonzero(
                (matches["lineup"] > 0) & np.isin(entries["pool"], [*self.by_pool])
            )
            barred[sided] = self._repeat_players(entries.take(sided), {})
        return barred

    def _repeat_players(self, entries: Array, proposed: dict[str, Alias]) -> list[bool]:
        def final(name: str, aliases: dict[str, Alias]) -> str:
            while (alias := proposed.get(name) or aliases.get(name)) and alias.same_as != name:
                name = alias.same_as
            return name

        pools = (self.by_pool.get(pool, {}) for pool in entries["pool"].tolist())
        return [
            bool(repeated_player([[final(name, aliases) for name in s.players] for s in of.sides]))
            for of, aliases in zip(self._store.details_of(entries["details"]), pools, strict=True)
        ]

    def _leading_to(self, team: int) -> list[int]:
        group = [team]
        for member in group:
            group += self._aliased_to.get(member, ())
        return group

    def _refuse_self_play(self, event: Alias, group: list[int], others: list[int]) -> None:
        store = self._store
        rows = np.append(self._meetings(group, others), self._shared_lineups(event, group))
        if not len(rows):
            return
        under_ids = store.rows_under(np.unique(store.entries["match_id"][rows]))
        standing, repairs = standing_reports(store, under_ids)
        said = [repairs[row].row if row in repairs else row for row in standing.tolist()]
        fixtures = rows[store.entries["kind"][rows] == FIXTURE]
        said += fixtures[fixture_states(store, fixtures) == OPEN].tolist()
        if len(clashes := rows[np.isin(rows, said)]):
            raise RatingsError(
                f'Counting "{event.name}" as "{event.same_as}" would make a team play itself '
                f'in match "{min(store.match_ids(clashes))}".'
            )

    def _meetings(self, group: list[int], others: list[int]) -> Array:
        """A set of the pairs that have met spares most aliases a search of every row."""
        entries = self._store.entries[: self._store.count]
        new, self._rows_met = entries[self._rows_met :], len(entries)
        if count := len(new):
            met = as_texts(source_pairs(new["home"], new["away"]))
            self._met.intern(met, np.arange(count), np.zeros(count, "i4"))
        pairs = source_pairs(np.repeat(group, len(others)), np.tile(others, len(group)))
        if (self._met.find(as_texts(pairs), 0) == ABSENT).all():
            return np.zeros(0, "i8")
        rows = np.flatnonzero(np.isin(source_pairs(entries["home"], entries["away"]), pairs))
        return np.asarray(rows[self._store.matches["lineup"][rows] == 0])

    def _shared_lineups(self, event: Alias, group: list[int]) -> Array:
        store, (participants, bounds) = self._store, self._store.lineups
        if not len(places := np.flatnonzero(np.isin(participants["named"], group))):
            return places
        lineups = np.searchsorted(bounds, places, "right") - 1
        rows = np.flatnonzero(np.isin(store.matches["lineup"][: store.count], lineups))
        return np.asarray(rows[self._repeat_players(store.entries.take(rows), {event.name: event})])
