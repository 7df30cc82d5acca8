"""Aliases, settings and trust in sources: the events that apply to a pool's whole history."""

from collections import defaultdict
from dataclasses import dataclass, field

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.columns.interner import Interner
from stream.errors import RatingsError
from stream.events.inputs import MATCH_MINUTES, Alias, PoolEvent, PoolSettings, Sources
from stream.events.outputs import Cause
from stream.ledger.reports.aliases import Aliases
from stream.ledger.store import MatchStore
from stream.models.settings import (
    Overrides,
    Settings,
    as_layer,
    default_settings,
    settings_key,
    settings_of_event,
)
from stream.resolve.reports import apply_policy
from stream.resolve.sources import name_ranks

PLAIN_DEFAULTS = 0
"""The number of the default settings."""
_NO_POLICY = Sources()


def conflict(subject: str, revision: int) -> str:
    return (
        f"Conflict: revision {revision} of {subject} is already in the log with other content. "
        f"To correct it, raise `revision` to {revision + 1}."
    )


@dataclass
class RuleEffects:
    """What a batch's rules changed."""

    causes: defaultdict[int, list[Cause]] = field(default_factory=lambda: defaultdict(list))
    old_settings: dict[int, Settings] = field(default_factory=dict)
    """For each pool whose settings changed."""
    renamed: set[int] = field(default_factory=set)
    """The teams that lost matches to another."""
    aliased: set[int] = field(default_factory=set)
    """The names that took those matches with them."""
    rejoined: set[int] = field(default_factory=set)
    """The pools that have a new policy for their sources."""


class Rules:
    def __init__(self, store: MatchStore) -> None:
        self._store, self.aliases = store, Aliases(store)
        self.settings: list[Settings] = []
        """Each different set of settings. Pools that share one are rated together."""
        self._settings_numbers: dict[bytes, int] = {}
        self.settings_events: dict[int, PoolSettings] = {}
        self.policies: dict[int, Sources] = {}
        self._sources = Interner()
        self.events_applied = 0
        self._number_settings(as_layer(default_settings()))

    def apply(self, event: PoolEvent, pool: int, offset: int, effects: RuleEffects) -> bool:
        """False if its revision is outdated. Raises, having changed nothing, to reject it."""
        held: PoolEvent | None
        if isinstance(event, Alias):
            held = self.aliases.by_pool.get(pool, {}).get(event.name)
            subject = f'the alias of "{event.name}"'
        elif isinstance(event, Sources):
            held, subject = self.policies.get(pool), "the pool's sources"
        else:
            held, subject = self.settings_events.get(pool), "the pool's settings"
        if held and event.revision <= held.revision:
            if event.revision == held.revision and _meaning(event) != _meaning(held):
                raise RatingsError(conflict(subject, event.revision))
            return event.revision == held.revision

        if isinstance(event, Alias):
            if moved := self.aliases.apply(event, pool):
                effects.aliased.update(moved)
                effects.renamed.update(moved.values())
                effects.causes[pool].append(Cause("alias", name=event.name))
        elif isinstance(event, Sources):
            self.policies[pool] = event
            effects.rejoined.add(pool)
            effects.causes[pool].append(Cause("sources"))
        else:
            self.use_settings(pool, event.models, effects)
            self.settings_events[pool] = event
        self._store.pools["offset"][pool] = self._store.pools["history_offset"][pool] = offset
        self.events_applied += 1
        return True

    def use_settings(self, pool: int, models: Overrides, effects: RuleEffects) -> None:
        numbers, number = self._store.pools["settings"], self._number_settings(models)
        if number != numbers[pool]:
            effects.old_settings.setdefault(pool, self.settings[numbers[pool]])
            effects.causes[pool].append(Cause("settings"))
            numbers[pool] = number

    def _number_settings(self, models: Overrides) -> int:
        key = settings_key(models)
        if key not in self._settings_numbers:
            self._settings_numbers[key] = len(self.settings)
            self.settings.append(settings_of_event(models))
        return self._settings_numbers[key]

    def minutes_of(self, pool: int) -> float:
        event = self.settings_events.get(pool)
        return event.match_minutes if event else MATCH_MINUTES

    def reports_in_order(self, rows: Array) -> tuple[Array, Array]:
        """The rows by source and then in match order, and their REPORT records."""
        store = self._store
        rows = store.in_order(rows)
        rows = rows[
            np.argsort(name_ranks(store.matches["source"][rows], store.labels), kind="stable")
        ]
        reports = store.reports(rows)
        self.apply_policies(reports, store.entries["pool"][rows], store.matches["source"][rows])
        return rows, reports

    def apply_policies(self, reports: Array, pools: Array, labels: Array) -> None:
        reports["source"] = self._number_sources(pools, labels)
        apply_policy(reports, np.arange(len(reports)), _NO_POLICY, self._store.labels, labels)
        for pool in self.policies.keys() & set(np.unique(pools).tolist()) if self.policies else ():
            chosen = np.flatnonzero(pools == pool)
            apply_policy(reports, chosen, self.policies[pool], self._store.labels, labels)

    def sources_of(self, rows: Array) -> Array:
        store = self._store
        return self._number_sources(store.entries["pool"][rows], store.matches["source"][rows])

    def rows_of_source(self, source: int) -> Array:
        rows = self._store.rows_in(self._sources.scopes[[source]])
        own: Array = rows[self.sources_of(rows) == source]
        return own

    def _number_sources(self, pools: Array, labels: Array) -> Array:
        return self._sources.intern(self._store.label_texts, labels, pools)


def _meaning(event: PoolEvent) -> object:
    if isinstance(event, PoolSettings):
        return settings_key(event.models), event.match_minutes
    return msgspec.structs.replace(event, recorded_at=None)
