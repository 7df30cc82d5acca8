"""Which events of a batch a ledger would reject, found without changing it.

A `Rehearsal` of the whole ledger would copy every match for each post. So an empty one is given
the little that the batch could clash with, and then the batch.
"""

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch, read_batch
from stream.columns.entries import EMPTY
from stream.columns.interner import ABSENT
from stream.columns.matches import LABELS
from stream.columns.strings import StringColumn, concatenate
from stream.events.inputs import Alias, PoolSettings
from stream.ledger.ledger import Ledger
from stream.ledger.rehearsal import Rehearsal
from stream.ledger.store import MatchStore
from stream.models.settings import as_layer


def clashes(ledger: Ledger, batch: Batch) -> dict[int, str]:
    """The rejections that `ledger.absorb(batch)` would return."""
    store, pools = ledger.store, _known_pools(ledger.store, batch)
    rows, rules = _held_rows(store, batch, pools), _held_rules(ledger, batch, pools)
    if len(batch.records) == 1 and not len(rows) and not rules:
        return dict(batch.refused)
    scratch = Rehearsal(Ledger())
    if len(rows):
        scratch.absorb(_excerpt(store, rows))
    if rules:
        scratch.absorb(read_batch([msgspec.json.encode(rule) for rule in rules]))
    return scratch.absorb(batch)


def _known_pools(store: MatchStore, batch: Batch) -> Array:
    return store.pool_names.find(batch.texts.take(batch.entries["pool"]), 0)


def _held_rows(store: MatchStore, batch: Batch, pools: Array) -> Array:
    """Both tracks of each id in the batch, and every match of a pool that gets an alias."""
    known = pools != ABSENT
    ids = batch.texts.take(batch.entries["match_id"][known])
    found = [store.ids.find(ids, 2 * pools[known] + track) for track in (0, 1)]
    if renamed := _pools_with(Alias, store, batch):
        found.append(np.flatnonzero(np.isin(store.entries["pool"][: store.ids.count], renamed)))
    rows = np.concatenate(found)
    rows = np.unique(rows[rows != ABSENT])
    held: Array = rows[store.entries["kind"][rows] != EMPTY]
    return held


def _held_rules(ledger: Ledger, batch: Batch, pools: Array) -> list[Alias | PoolSettings]:
    store, rules = ledger.store, ledger.rules
    held: list[Alias | PoolSettings] = [
        PoolSettings(
            pool=store.pool_list[pool],
            revision=rules.settings_revisions[pool],
            models=as_layer(ledger.settings_of(pool)),
        )
        for pool in _pools_with(PoolSettings, store, batch)
        if pool in rules.settings_revisions
    ]
    renamed = _pools_with(Alias, store, batch)
    for pool in {*pools.tolist(), *renamed} & rules.aliases.keys():
        aliases, entries = rules.aliases[pool], batch.entries[pools == pool]
        playing = batch.texts.take(np.concatenate([entries["home"], entries["away"]]))
        needed: dict[str, Alias] = {}
        for name in aliases if pool in renamed else set(playing.strings()):
            while name in aliases and name not in needed:
                needed[name] = aliases[name]
                name = aliases[name].same_as
        held += needed.values()
    return held


def _pools_with(kind: type, store: MatchStore, batch: Batch) -> list[int]:
    names = {event.pool for _, event in batch.rules if isinstance(event, kind)}
    return [store.pool_numbers[name] for name in names if name in store.pool_numbers]


def _excerpt(store: MatchStore, rows: Array) -> Batch:
    """Some rows of a store, as the batch that would put them in another."""
    matches, entries = store.matches[rows], store.entries[rows]
    teams = store.team_names.texts if store.teams else StringColumn.of([b""])  # Only voids so far.
    columns = [
        (entries, "pool", store.pool_names.texts.take(entries["pool"])),
        (entries, "match_id", store.ids.texts.take(rows)),
        *((entries, side, teams.take(entries[side])) for side in ("home", "away")),
        *((matches, label, store.label_texts.take(matches[label])) for label in LABELS),
    ]
    positions = np.arange(len(rows))
    for number, (records, field, _) in enumerate(columns):
        records[field] = 1 + number * len(rows) + positions
    texts = concatenate([StringColumn.of([b""]), *(texts for _, _, texts in columns)])
    return Batch([], positions, 0, texts, positions, matches, entries, [], {})
