"""Aliases: which team each name counts for."""

from collections import defaultdict

import numpy as np

from stream.accel.compiled import Array
from stream.codec.details import repeated_player
from stream.columns.arrays import distinct
from stream.columns.entries import FIXTURE
from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.events.inputs import Alias
from stream.ledger.reports.mentions import Mentions
from stream.ledger.reports.related import OPEN, fixture_states
from stream.ledger.reports.repairs import standing_reports
from stream.ledger.store import MatchStore


class Aliases:
    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self.by_pool: defaultdict[int, dict[str, Alias]] = defaultdict(dict)
        self._target: dict[int, int] = {}
        self._aliased_to = defaultdict[int, set[int]](set)
        self.mentions = Mentions(store)

    def apply(self, event: Alias, pool: int) -> dict[int, int]:
        """Returns each name that it moves, with the team that it leaves. Raises to reject it."""
        store, names = self._store, StringColumn.of_strings([event.name, event.same_as])
        known = len(store.teams)
        team, target = store.number_teams(names, np.arange(2), np.full(2, pool)).tolist()
        group = self.leading_to(team)
        if target in group[1:]:
            raise RatingsError(
                f'The alias would make a cycle: "{event.same_as}" counts as "{event.name}".'
            )
        before = int(store.counts_as[team])
        after = team if target == team else int(store.counts_as[target])
        if before != after:
            if after != team and max(team, after) < known:  # A new name has played nobody.
                self._refuse_self_play(event, group, after)
            store.counts_as[group] = after
        self.by_pool[pool][event.name] = event
        self._aliased_to[self._target.get(team, team)].discard(team)
        self._target[team] = target
        if target != team:
            self._aliased_to[target].add(team)
        return dict.fromkeys(group, before) if before != after else {}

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

    def leading_to(self, team: int) -> list[int]:
        """It, and each name whose chain of aliases passes through it."""
        group = [team]
        for member in group:
            group += self._aliased_to.get(member, ())
        return group

    def _refuse_self_play(self, event: Alias, group: list[int], joined: int) -> None:
        store, rows = self._store, self.mentions.rows_naming(np.array(group))
        entries, is_sided = store.entries.take(rows), store.matches["lineup"][rows] > 0
        home, away = store.counts_as[entries["home"]], store.counts_as[entries["away"]]
        repeats = (home == joined) | (away == joined)
        if is_sided.any():
            repeats[is_sided] = self._repeat_players(entries[is_sided], {event.name: event})
        rows = rows[repeats]
        if not len(rows):
            return
        under_ids = store.rows_under(distinct(store.entries["match_id"][rows]))
        standing, repairs = standing_reports(store, under_ids)
        said = [repairs[row].row if row in repairs else row for row in standing.tolist()]
        fixtures = rows[store.entries["kind"][rows] == FIXTURE]
        said += fixtures[fixture_states(store, fixtures) == OPEN].tolist()
        if len(clashes := rows[np.isin(rows, said)]):
            raise RatingsError(
                f'Counting "{event.name}" as "{event.same_as}" would make a team play itself '
                f'in match "{min(store.match_ids(clashes))}".'
            )
