"""Aliases and settings: the events that apply to a pool's whole history."""

from collections import defaultdict

import numpy as np

from stream.columns.entries import RESULT
from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.events.inputs import Alias, PoolSettings
from stream.ledger.store import MatchStore
from stream.models.settings import (
    Overrides,
    Settings,
    as_layer,
    default_settings,
    settings_key,
    settings_of_event,
)


def conflict(subject: str, revision: int) -> str:
    return (
        f"Conflict: revision {revision} of {subject} is already in the log with other content. "
        f"To correct it, raise `revision` to {revision + 1}."
    )


class Rules:
    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self.settings: list[Settings] = []
        """Each different set of settings. Pools that share one are rated together."""
        self._settings_numbers: dict[bytes, int] = {}
        self.settings_revisions: dict[int, int] = {}
        self.aliases: defaultdict[int, dict[str, Alias]] = defaultdict(dict)
        self._target: dict[int, int] = {}
        self._aliased_to = defaultdict[int, set[int]](set)
        self._number_settings(as_layer(default_settings()))

    def apply(self, event: Alias | PoolSettings, pool: int, offset: int) -> None:
        """Raises RatingsError, having changed nothing, if the event must be rejected."""
        if isinstance(event, Alias):
            moves_ratings = self._apply_alias(event, pool)
        else:
            moves_ratings = self._apply_settings(event, pool)
        if moves_ratings:
            state = self._store.pools[pool]
            state["redo_all"] = True
            state["offset"] = state["restated_offset"] = offset

    def _number_settings(self, models: Overrides) -> int:
        key = settings_key(models)
        if key not in self._settings_numbers:
            self._settings_numbers[key] = len(self.settings)
            self.settings.append(settings_of_event(models))
        return self._settings_numbers[key]

    def _apply_settings(self, event: PoolSettings, pool: int) -> bool:
        held_revision = self.settings_revisions.get(pool, -1)
        if event.revision < held_revision:
            return False
        number = self._number_settings(event.models)
        differs = bool(number != self._store.pools["settings"][pool])
        if event.revision == held_revision and differs:
            raise RatingsError(conflict("the pool's settings", event.revision))
        self.settings_revisions[pool] = event.revision
        self._store.pools["settings"][pool] = number
        return differs

    def _apply_alias(self, event: Alias, pool: int) -> bool:
        held = self.aliases[pool].get(event.name)
        if held and event.revision <= held.revision:
            if event.revision == held.revision and event.same_as != held.same_as:
                raise RatingsError(conflict(f'the alias of "{event.name}"', event.revision))
            return False

        store, names = self._store, StringColumn.of_strings([event.name, event.same_as])
        team, target = store.number_teams(names, np.arange(2), np.full(2, pool)).tolist()
        # Names that lead to this one follow it wherever it goes.
        group = [team]
        for member in group:
            group += self._aliased_to.get(member, ())
        if target in group[1:]:
            raise RatingsError(
                f'The alias would make a cycle: "{event.same_as}" counts as "{event.name}".'
            )
        before, after = (
            store.counts_as[team],
            team if target == team else store.counts_as[target],
        )
        if before != after:
            self._refuse_self_play(event, pool, group, after)
            store.counts_as[group] = after
        self.aliases[pool][event.name] = event
        self._aliased_to[self._target.get(team, team)].discard(team)
        self._target[team] = target
        if target != team:
            self._aliased_to[target].add(team)
        return bool(before != after)

    def _refuse_self_play(self, event: Alias, pool: int, group: list[int], target: int) -> None:
        store = self._store
        entries, counts_as = store.entries[: store.ids.count], store.counts_as.copy()
        counts_as[group] = target
        rows = np.flatnonzero(entries["pool"] == pool)
        rows = np.append(
            rows[entries["kind"][rows] == RESULT], store.open_fixtures(np.array([pool]))
        )
        clashes = rows[counts_as[entries["home"][rows]] == counts_as[entries["away"][rows]]]
        if len(clashes):
            raise RatingsError(
                f'Counting "{event.name}" as "{event.same_as}" would make a team play itself '
                f'in match "{min(store.match_ids(clashes))}".'
            )
