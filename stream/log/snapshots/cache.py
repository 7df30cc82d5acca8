"""Saving a ledger, and taking it up again only where folding the log would give the same."""

import hashlib
import logging
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from stream.ledger.ledger import Ledger
from stream.log.contract import Log, Positions
from stream.log.snapshots import folder
from stream.log.snapshots.file import Contents
from stream.log.snapshots.objects import Builder, Flattener
from stream.log.snapshots.versions import CODE_VERSION

_WITNESSES = 16

_logger = logging.getLogger("stream.snapshots")


class Snapshot(NamedTuple):
    ledger: Ledger
    positions: dict[int, int]
    table_end: int | None = None
    """On Kafka, an offset in the table's topic before which the table was this ledger's."""


class _Stored(msgspec.Struct):
    code: str
    name: str
    positions: dict[int, int]
    last_records: bytes
    table_end: int | None
    ledger: msgspec.Raw


class SnapshotCache:
    """Holds one snapshot: of a whole log, or of one partition. Any failure costs only time."""

    def __init__(self, log: Log, partition: int | None = None) -> None:
        self._log, self._partition = log, partition

    @property
    def _name(self) -> str:
        log = hashlib.sha256(f"{self._log.identity} {self._log.partitions}".encode())
        return f"{log.hexdigest()[:24]}-{'all' if self._partition is None else self._partition}"

    def save(self, snapshot: Snapshot) -> None:
        """The ledger must stand still, and reflect only what the log has committed."""
        if not (place := folder.snapshot_folder()) or not self._log.is_lasting:
            return
        ledger, positions, table_end = snapshot
        try:
            last_records = self._last_records(positions)
            flattener = Flattener(
                v for settings in ledger.rules.settings for v in settings.values()
            )
            flat = msgspec.Raw(msgspec.msgpack.encode(flattener.flatten(ledger)))
            stored = _Stored(CODE_VERSION, self._name, positions, last_records, table_end, flat)
            contents = Contents(msgspec.msgpack.encode(stored), flattener.arrays)
            folder.write(place, self._name, contents)
        except Exception as error:
            _logger.info("Saved no snapshot: %s", error)

    def load(self, limits: Callable[[], Positions]) -> Snapshot | None:
        """None unless there is a sound one, whose positions do not pass `limits`."""
        if not (place := folder.snapshot_folder()) or not self._log.is_lasting:
            return None
        try:
            file = folder.read(place, self._name)
            stored = msgspec.msgpack.decode(file.content, type=_Stored)
            self._check(stored, limits())
            ledger = Builder(file.arrays).build(msgspec.msgpack.decode(stored.ledger))
        except FileNotFoundError:
            return None
        except Exception as error:
            _logger.info("Ignored the snapshot %s: %s", self._name, error)
            return None
        return Snapshot(ledger, stored.positions, stored.table_end)

    def _check(self, stored: _Stored, limits: Positions) -> None:
        if stored.code != CODE_VERSION:
            raise ValueError("another release made it")
        if stored.name != self._name:
            raise ValueError("it is of another log")
        if any(position > limits[partition] for partition, position in stored.positions.items()):
            raise ValueError("it is ahead of the log")
        if stored.last_records != self._last_records(stored.positions):
            raise ValueError("the log has other records at its position")

    def _last_records(self, positions: Positions) -> bytes:
        """A digest of them and of their times. A restored backup has the log's identity, and may
        have grown past the position again."""
        found: dict[int, list[tuple[int, int, bytes]]] = {p: [] for p in sorted(positions)}
        ends, reach = {p: end for p, end in positions.items() if end}, _WITNESSES
        while ends:  # On Kafka, the last offsets may all be markers or aborted records.
            starts = {partition: max(0, end - reach) for partition, end in ends.items()}
            for read in self._log.inputs_within(starts, ends):
                times = read.offsets if read.recorded_at is None else read.recorded_at
                columns = read.offsets.tolist(), times.tolist(), read.records
                found[read.partition] += zip(*columns, strict=True)
            ends, reach = {p: at for p, at in starts.items() if at and not found[p]}, reach * 16
        return hashlib.sha256(msgspec.msgpack.encode(found)).digest()
