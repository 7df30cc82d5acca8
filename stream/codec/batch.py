"""Input records as checked columns, ready for the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.codec.decoding import decode_events
from stream.codec.event_columns import EventColumns
from stream.codec.fields import Fields, pack
from stream.columns.arrays import concatenate_records
from stream.columns.faults import name_fault
from stream.columns.matches import LABELS
from stream.columns.strings import StringColumn, concatenate
from stream.errors import RatingsError
from stream.events import times
from stream.events.inputs import Alias, PoolSettings, clean_name
from stream.models.settings import settings_of_event


class Rule(NamedTuple):
    """An alias or settings event: one that applies to a pool's whole history."""

    position: int
    event: Alias | PoolSettings


@dataclass(frozen=True)
class Batch:
    """Positions are indices into `records`. Names and labels are indices into `texts`."""

    records: Sequence[bytes]
    offsets: Array
    partition: int
    texts: StringColumn
    positions: Array
    """Of the results, voids and fixtures, which `matches` and `entries` describe."""
    matches: Array
    entries: Array
    rules: list[Rule]
    refused: dict[int, str]
    """The reason for each position that no ledger could use."""

    def pools(self) -> list[str | None]:
        """Each record's pool, or None if it was refused."""
        pools = np.full(len(self.offsets), None, object)
        pools[self.positions] = self.texts.take(self.entries["pool"]).strings()
        for position, event in self.rules:
            pools[position] = event.pool
        return list(pools.tolist())

    def only(self, keep: Array) -> "Batch":
        """Without the positions where `keep` is false."""
        rows = keep[self.positions]
        return replace(
            self,
            positions=self.positions[rows],
            matches=self.matches[rows],
            entries=self.entries[rows],
            rules=[rule for rule in self.rules if keep[rule.position]],
            refused={at: reason for at, reason in self.refused.items() if keep[at]},
        )


def read_batch(
    records: Sequence[bytes],
    offsets: Array | None = None,
    partition: int = 0,
    recorded_at: Array | None = None,
) -> Batch:
    """Decode and check records. Offsets count from 0 unless given."""
    offsets = np.arange(len(records)) if offsets is None else offsets
    parts, rules, refused, first = [], [], dict[int, str](), 0
    for events, reasons in decode_events(records):
        span = range(first, first := first + len(events) + len(reasons))
        refused |= reasons
        if not {Alias, PoolSettings}.isdisjoint(map(type, events)):
            places = (at for at in span if at not in reasons)
            for position, event in zip(places, events, strict=True):
                try:
                    if isinstance(event, Alias | PoolSettings):
                        rules.append(Rule(position, _checked_rule(event)))
                except RatingsError as error:
                    refused[position] = str(error)
            events = [event for event in events if not isinstance(event, Alias | PoolSettings)]
        parts.append(pack(events))

    positions = np.delete(np.arange(len(records)), [*refused, *(rule.position for rule in rules)])
    table = EventColumns(Fields(parts, len(positions)))
    table.entries["offset"] = offsets[positions]
    table.entries["recorded_at"] = times.EARLIEST if recorded_at is None else recorded_at[positions]
    texts, matches, entries = table.texts, table.matches, table.entries
    batch = Batch(records, offsets, partition, texts, positions, matches, entries, rules, refused)
    if not table.faults:
        return batch
    reasons = {int(positions[index]): reason for index, reason in table.faults.items()}
    usable = np.ones(len(records), bool)
    usable[list(reasons)] = False
    return replace(batch.only(usable), refused=refused | reasons)


def joined(batches: Sequence[Batch]) -> Batch:
    """Consecutive batches of one partition, as one without `records`: enough to absorb."""
    if len(batches) == 1:
        return batches[0]
    firsts = np.cumsum([0, *(len(batch.offsets) for batch in batches[:-1])]).tolist()
    first_texts = np.cumsum([0, *(batch.texts.size for batch in batches[:-1])], dtype="i4")
    shift = first_texts.repeat([len(batch.positions) for batch in batches])
    matches = concatenate_records([batch.matches for batch in batches])
    entries = concatenate_records([batch.entries for batch in batches])
    for name in ("pool", "match_id", "home", "away"):
        entries[name] += shift
    for label in LABELS:
        np.add(matches[label], shift, out=matches[label], where=matches[label] > 0)
    placed = list(zip(firsts, batches, strict=True))
    return Batch(
        (),
        np.concatenate([batch.offsets for batch in batches]),
        batches[0].partition,
        concatenate([batch.texts for batch in batches]),
        np.concatenate([first + batch.positions for first, batch in placed]),
        matches,
        entries,
        [Rule(first + at, event) for first, batch in placed for at, event in batch.rules],
        {first + at: why for first, batch in placed for at, why in batch.refused.items()},
    )


def _checked_rule(event: Alias | PoolSettings) -> Alias | PoolSettings:
    fields = ("pool", "name", "same_as") if isinstance(event, Alias) else ("pool",)
    names = {field: clean_name(getattr(event, field)) for field in fields}
    for field, name in names.items():
        if fault := name_fault(field, name):
            raise RatingsError(fault)
    if isinstance(event, PoolSettings):
        settings_of_event(event.models)
    return msgspec.structs.replace(event, **names)
