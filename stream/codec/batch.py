"""Input records as checked columns, ready for the ledger."""

from collections.abc import Sequence
from contextlib import suppress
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
from stream.events.inputs import Alias, PoolEvent, PoolSettings, Sources, clean_name
from stream.events.time_parser import NO_TIME
from stream.models.settings import settings_of_event


class Rule(NamedTuple):
    """An event that applies to a pool's whole history."""

    position: int
    event: PoolEvent


@dataclass(frozen=True)
class Batch:
    """Positions are indices into `records`. Names and labels are indices into `texts`."""

    records: Sequence[bytes]
    offsets: Array
    recorded_at: Array
    partition: int
    texts: StringColumn
    positions: Array
    """Of the events about matches, which the next three describe."""
    matches: Array
    entries: Array
    extras: Array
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
            extras=self.extras[rows],
            rules=[rule for rule in self.rules if keep[rule.position]],
            refused={at: reason for at, reason in self.refused.items() if keep[at]},
        )

    def refusing(self, reasons: dict[int, str]) -> "Batch":
        if not reasons:
            return self
        usable = np.ones(len(self.offsets), bool)
        usable[list(reasons)] = False
        return replace(self.only(usable), refused=reasons | self.refused)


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
        if not {Alias, PoolSettings, Sources}.isdisjoint(map(type, events)):
            places = (at for at in span if at not in reasons)
            for position, event in zip(places, events, strict=True):
                try:
                    if isinstance(event, PoolEvent):
                        rules.append(Rule(position, _checked_rule(event)))
                except RatingsError as error:
                    refused[position] = str(error)
            events = [event for event in events if not isinstance(event, PoolEvent)]
        parts.append(pack(events))

    positions = np.delete(np.arange(len(records)), [*refused, *(rule.position for rule in rules)])
    table = EventColumns(Fields(parts, len(positions)))
    recorded_at = (
        np.full(len(records), times.EARLIEST) if recorded_at is None else recorded_at.copy()
    )
    # An event that comes from a backup says when its first log took it.
    stamped = np.flatnonzero(table.recorded_at != NO_TIME)
    recorded_at[positions[stamped]] = table.recorded_at[stamped]
    for position, event in rules:
        with suppress(ValueError):
            recorded_at[position] = times.parse_times([event.recorded_at or ""])[0]
    table.entries["offset"], table.entries["recorded_at"] = (
        offsets[positions],
        recorded_at[positions],
    )
    columns = table.texts, positions, table.matches, table.entries, table.extras
    batch = Batch(records, offsets, recorded_at, partition, *columns, rules, refused)
    return batch.refusing({int(positions[index]): why for index, why in table.faults.items()})


def read_new_batch(records: Sequence[bytes], offsets: Array | None = None) -> Batch:
    """For records that are not in a log yet.

    The decoder skips an ignored field unread, so a log rates an event with a stray byte in one. No
    text file can hold that event beside the others, so it is kept out where that is still possible.
    """
    batch, reasons = read_batch(records, offsets), dict[int, str]()
    for at, record in enumerate(records):
        try:
            if not record.isascii():
                record.decode()
        except UnicodeDecodeError as error:
            reasons[at] = f"The record is not JSON in UTF-8: {error}."
    return batch.refusing(reasons)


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
    for texts in (*(matches[label] for label in LABELS), entries["publisher"], entries["details"]):
        np.add(texts, shift, out=texts, where=texts > 0)
    placed = list(zip(firsts, batches, strict=True))
    return Batch(
        (),
        np.concatenate([batch.offsets for batch in batches]),
        np.concatenate([batch.recorded_at for batch in batches]),
        batches[0].partition,
        concatenate([batch.texts for batch in batches]),
        np.concatenate([first + batch.positions for first, batch in placed]),
        matches,
        entries,
        concatenate_records([batch.extras for batch in batches]),
        [Rule(first + at, event) for first, batch in placed for at, event in batch.rules],
        {first + at: why for first, batch in placed for at, why in batch.refused.items()},
    )


def _checked_rule(event: PoolEvent) -> PoolEvent:
    fields = ("pool", "name", "same_as") if isinstance(event, Alias) else ("pool",)
    names = {field: clean_name(getattr(event, field)) for field in fields}
    for field, name in names.items():
        if fault := name_fault(field, name):
            raise RatingsError(fault)
    if isinstance(event, PoolSettings):
        settings_of_event(event.models)
    if isinstance(event, Sources):
        event = msgspec.structs.replace(event, trust=[*dict.fromkeys(map(clean_name, event.trust))])
        for fault in filter(None, (name_fault("A trusted source", name) for name in event.trust)):
            raise RatingsError(fault)
    return msgspec.structs.replace(event, **names)
