"""What a ledger would make of a batch, found without changing it.

Copying the ledger would cost every match for each post. So an empty register is given the little
that the batch could meet, and then the batch.
"""

from collections import Counter
from functools import cached_property

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch, read_batch
from stream.columns.arrays import distinct, union
from stream.columns.entries import ANY_VERSION, CALLED_OFF, EXTRAS, FIXTURE, NO_ROW, RESULT, VOID
from stream.columns.interner import ABSENT
from stream.columns.matches import LABELS
from stream.columns.strings import StringColumn, concatenate
from stream.events.inputs import Alias, PoolEvent
from stream.ledger.reports.admission import ACCEPTED, OUTDATED, REPEATED
from stream.ledger.reports.register import Register
from stream.ledger.store import MatchStore


class DryRun:
    """With `joins`, it also finds which matches the reports join, and may read whole pools.

    The events before the position `after` are taken as already in the log.
    """

    def __init__(
        self, ledger: Register, batch: Batch, *, joins: bool = False, after: int = 0
    ) -> None:
        self.register = Register()
        pools = ledger.store.pool_names.find(batch.texts.take(batch.entries["pool"]), 0)
        rows = _held_rows(ledger, batch, pools, joins)
        rules = _held_rules(ledger, batch, pools, None if joins else rows)
        if len(rows):
            self.register.record(_excerpt(ledger.store, rows))
        if rules:
            self.register.record(read_batch([msgspec.json.encode(rule) for rule in rules]))
        if after:
            is_earlier = np.arange(len(batch.offsets)) < after
            self.register.record(batch.only(is_earlier))
            batch = batch.only(~is_earlier)
        self._batch = batch
        self._first_row = self.register.store.count
        self.recorded = self.register.record(batch)
        self.rejections = self.recorded.rejections
        """The reason, by position."""

    def positions_of(self, rows: Array) -> Array:
        """Of the events that made some of `register`'s rows, or NO_ROW for one from the ledger."""
        positions = np.searchsorted(
            self._batch.offsets, self.register.store.entries["offset"][rows]
        )
        return np.where(rows >= self._first_row, positions, NO_ROW)

    @cached_property
    def founders(self) -> Array:
        """The positions of the results that add a match: the first report of each."""
        results = self.recorded.results
        added = results["after"][(results["before"] == NO_ROW) & (results["after"] != NO_ROW)]
        owners, members = self.register.joins.members(added)
        first = np.full(len(added), self.register.store.count)
        np.minimum.at(
            first, owners[members >= self._first_row], members[members >= self._first_row]
        )
        return self.positions_of(first[first < self.register.store.count])

    def effects(self) -> Counter[str]:
        """How many matches are new, corrected, voided or fixtures; and events that repeat."""
        results, verdicts = self.recorded.results, self.recorded.verdicts
        was, is_now = (results[side] != NO_ROW for side in ("before", "after"))
        accepted = self._batch.entries["kind"][verdicts == ACCEPTED]
        return Counter(
            new=int((is_now & ~was).sum()),
            corrected=int((is_now & was & ~results["confirmed"] & ~results["disputed"]).sum()),
            disputed=int(results["disputed"].sum()),
            voided=int(np.isin(accepted, [VOID, CALLED_OFF]).sum()),
            fixtures=int((accepted == FIXTURE).sum()),
            unchanged=int(
                np.isin(verdicts, [REPEATED, OUTDATED]).sum()
                + (is_now & was & results["confirmed"]).sum()
            ),
        )


def _held_rules(
    ledger: Register, batch: Batch, pools: Array, rows: Array | None
) -> list[PoolEvent]:
    """With `rows`, the aliases are only those that follow from their names and the batch's."""
    store, rules = ledger.store, ledger.rules
    ruled = {store.pool_numbers.get(event.pool, ABSENT) for _, event in batch.rules}
    named = ruled | set(distinct(pools).tolist())
    held: list[PoolEvent] = [rules.settings_events[p] for p in named & rules.settings_events.keys()]
    held += [rules.policies[pool] for pool in named & rules.policies.keys()]
    if not (aliased := named & rules.aliases.by_pool.keys()):
        return held
    names = None if rows is None or batch.matches["lineup"].any() else _names(store, batch, rows)
    for pool in aliased:
        aliases = rules.aliases.by_pool[pool]
        needed: dict[str, Alias] = {}
        for name in aliases if names is None or len(names) > len(aliases) else names:
            while name in aliases and name not in needed:
                needed[name] = aliases[name]
                name = aliases[name].same_as
        held += needed.values()
    return held


def _names(store: MatchStore, batch: Batch, rows: Array) -> list[str]:
    entries, named = batch.entries, distinct(store.named_in(rows)[0])
    return [
        *batch.texts.take(union(entries["home"], entries["away"])).strings(),
        *(name for alias in _aliases(batch) for name in (alias.name, alias.same_as)),
        *store.teams.take(named),
    ]


def _aliases(batch: Batch) -> list[Alias]:
    return [event for _, event in batch.rules if isinstance(event, Alias)]


def _held_rows(ledger: Register, batch: Batch, pools: Array, joins: bool) -> Array:
    """Each version under the batch's ids, and matches between names that an alias may merge."""
    store, known = ledger.store, pools != ABSENT
    ids = store.ids.find(batch.texts.take(batch.entries["match_id"][known]), pools[known])
    if aliases := _aliases(batch):
        ids = np.append(ids, store.entries["match_id"][_among_aliases(ledger, aliases)])
    rows = store.rows_under(distinct(ids[ids != ABSENT]))
    if joins and known.any():
        results = known & (batch.entries["kind"] == RESULT)
        sources = store.label_numbers(batch.texts.take(batch.matches["source"][results]))
        may_join = store.pools["mixed"][pools[results]] | (
            store.pools["source"][pools[results]] != sources
        )
        rows = np.append(rows, store.rows_in(pools[results][may_join]))
    return distinct(rows)


def _among_aliases(ledger: Register, aliases: list[Alias]) -> Array:
    """The rows in which a name that they may move meets one that it may then count as."""
    store, held = ledger.store, ledger.rules.aliases
    names = StringColumn.of_strings([name for a in aliases for name in (a.name, a.same_as)])
    pools = np.repeat([store.pool_numbers.get(alias.pool, ABSENT) for alias in aliases], 2)
    teams = store.team_names.find(names, pools)
    moving = [name for team in teams[::2].tolist() for name in held.leading_to(team)]
    rows = held.mentions.rows_naming(np.setdiff1d(moving, [ABSENT]))
    merging = store.counts_as[teams[teams != ABSENT]]
    home, away = (store.counts_as[store.entries[side][rows]] for side in ("home", "away"))
    are_merging = np.isin(home, merging) & np.isin(away, merging)
    return np.compress(are_merging | (store.matches["lineup"][rows] > 0), rows)


def _excerpt(store: MatchStore, rows: Array) -> Batch:
    """Some rows of a store, as the batch that would put them in another."""
    matches, entries = store.matches.take(rows), store.entries.take(rows)
    entries[["current", "counts", "rated", "announced"]] = False, False, False, False
    teams = store.team_names.texts if store.teams else StringColumn.of([b""])  # Only voids so far.
    parts, size = [StringColumn.of([b""])], 1
    for texts, columns in (
        (store.pool_names.texts, [entries["pool"]]),
        (store.ids.texts, [entries["match_id"]]),
        (teams, [entries["home"], entries["away"]]),
        (store.label_texts, [*(matches[label] for label in LABELS), entries["publisher"]]),
        (store.details.texts, [entries["details"]]),
    ):
        for column in columns:
            used, codes = np.unique(column, return_inverse=True)
            parts.append(texts.take(used))
            is_blank = np.diff(parts[-1].bounds)[codes] == 1
            column[:], size = np.where(is_blank, 0, size + codes), size + len(used)
    positions, extras = np.arange(len(rows)), np.zeros(len(rows), EXTRAS)
    extras["if_version"] = ANY_VERSION
    columns_of = concatenate(parts), positions, matches, entries, extras
    return Batch([], positions, entries["recorded_at"], 0, *columns_of, [], {})
