"""A broker's answer to a fetch (message format 2), unpacked straight into columns."""

import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from aiokafka import codec
from aiokafka.errors import CorruptRecordException
from aiokafka.record.util import calc_crc32c

from stream.accel.bytes import copy_bytes
from stream.accel.compiled import Array, inline, kernel
from stream.columns.strings import NEWLINE, StringColumn, concatenate
from stream.events import times
from stream.log.contract import Inputs
from stream.log.kafka.wire import CODEC, CONTROL, LOG_APPEND_TIME, TRANSACTIONAL

# First offset, length, checksum, flags, last offset less the first, first and latest timestamps,
# producer, and record count.
_HEADER = struct.Struct(">qi5xIhiqqq6xi")
_LENGTH_COUNTS_FROM, _CHECKSUM_COVERS_FROM = 12, 21
_DECOMPRESSORS = (None, codec.gzip_decode, codec.snappy_decode, codec.lz4_decode, codec.zstd_decode)
# The broker's limit on a fetch counts bytes while they are compressed.
_MOST_UNPACKED_BYTES = 8 * 2**20
_BYTES_BESIDE_A_RECORD = 32


class Fetch(NamedTuple):
    """The committed records of one partition from `start` up to `end`. There may be none."""

    topic: str
    partition: int
    start: int
    end: int
    offsets: Array
    timestamps: Array
    """In milliseconds, and negative where a record has none."""
    keys: StringColumn
    values: StringColumn
    """A tombstone is empty."""

    @property
    def size(self) -> int:
        """The bytes that it holds in memory."""
        held = len(self.keys.data) + len(self.values.data)
        return held + _BYTES_BESIDE_A_RECORD * len(self.offsets)

    def records(self) -> Iterable[tuple[int, bytes, bytes]]:
        """Each offset, key and value."""
        return zip(self.offsets.tolist(), self.keys, self.values, strict=True)

    def inputs(self) -> Inputs:
        is_known = (self.timestamps >= 0) & (self.timestamps <= times.LATEST // 1000)
        recorded_at = np.where(is_known, self.timestamps * 1000, times.EARLIEST)
        return Inputs(self.partition, self.offsets, self.values, self.end, recorded_at)

    def between(self, start: int, end: int) -> "Fetch":
        if start <= self.start and self.end <= end:
            return self
        some = slice(*np.searchsorted(self.offsets, [start, end]))
        return self._replace(
            start=max(start, self.start),
            end=min(end, self.end),
            offsets=self.offsets[some],
            timestamps=self.timestamps[some],
            keys=self.keys[some],
            values=self.values[some],
        )

    def followed_by(self, later: Sequence["Fetch"]) -> "Fetch":
        if not later:
            return self
        fetches = [self, *later]
        return self._replace(
            end=later[-1].end,
            offsets=np.concatenate([fetch.offsets for fetch in fetches]),
            timestamps=np.concatenate([fetch.timestamps for fetch in fetches]),
            keys=concatenate([fetch.keys for fetch in fetches]),
            values=concatenate([fetch.values for fetch in fetches]),
        )


def unpack(
    topic: str, partition: int, start: int, answer: bytes, aborted: Iterable[tuple[int, int]]
) -> Fetch:
    """`aborted` has the producer and first offset of each transaction to leave out."""
    not_begun = sorted(((first, producer) for producer, first in aborted), reverse=True)
    aborting: set[int] = set()
    bodies, headers = [], []
    at, size, end = 0, 0, start
    while at + _HEADER.size <= len(answer) and size <= _MOST_UNPACKED_BYTES:
        header = _HEADER.unpack_from(answer, at)
        first, length, checksum, flags, last, first_time, latest_time, producer, count = header
        after = at + _LENGTH_COUNTS_FROM + length
        if after > len(answer):
            break  # The broker cut it short, and it is fetched again.
        if calc_crc32c(answer[at + _CHECKSUM_COVERS_FROM : after]) != checksum or length <= 0:
            raise CorruptRecordException(f"{topic} is damaged at offset {first}")
        while not_begun and not_begun[-1][0] <= first:
            aborting.add(not_begun.pop()[1])
        if flags & CONTROL:
            aborting.discard(producer)
        elif count and not (flags & TRANSACTIONAL and producer in aborting):
            body, decompress = answer[at + _HEADER.size : after], _DECOMPRESSORS[flags & CODEC]
            bodies.append(decompress(body) if decompress else body)
            # A broker that stamps a batch changes only its header, and that holds for every record.
            is_stamped = flags & LOG_APPEND_TIME
            headers.append((count, first, latest_time if is_stamped else first_time, is_stamped))
            size += len(bodies[-1])
        at, end = after, max(end, first + last + 1)

    records = np.frombuffer(b"".join(bodies), "u1")
    counts, first_offsets, first_times, stamped = np.array(headers, "i8").reshape(-1, 4).T.copy()
    offsets, time_deltas, *columns = _unframe(records, first_offsets, counts)
    if len(offsets) < counts.sum():
        raise CorruptRecordException(f"{topic} is damaged before offset {end}")
    keys, values = (StringColumn(*column) for column in columns)
    timestamps = first_times.repeat(counts) + time_deltas * (stamped == 0).repeat(counts)
    # An answer starts with the whole batch that holds the offset asked for.
    first = min([start, *first_offsets[:1].tolist()])
    fetch = Fetch(topic, partition, first, end, offsets, timestamps, keys, values)
    return fetch.between(start, end)


@inline
def _varint(data: Array, at: int) -> tuple[int, int]:
    """The number, and the position after it. That is past the end if the data ran out."""
    zigzag = shift = 0
    while at < len(data):
        zigzag |= (data[at] & 127) << shift
        if data[at] < 128:
            break
        at, shift = at + 1, (shift + 7) & 63
    return (zigzag >> 1) ^ -(zigzag & 1), at + 1


@inline
def _gather(data: Array, starts: Array, bounds: Array) -> tuple[Array, Array]:
    texts = np.empty(bounds[len(starts)], np.uint8)
    for i, start in enumerate(starts):
        copy_bytes(texts, bounds[i], data, start, bounds[i + 1] - bounds[i] - 1)
        texts[bounds[i + 1] - 1] = NEWLINE
    return texts, bounds


@kernel
def _unframe(
    data: Array, first_offsets: Array, counts: Array
) -> tuple[Array, Array, tuple[Array, Array], tuple[Array, Array]]:
    """Offsets, timestamp deltas, keys and values. It stops at a record that overruns its frame."""
    offsets = np.repeat(first_offsets, counts)
    time_deltas = np.empty(len(offsets), np.int64)
    starts = np.empty((2, len(offsets)), np.int64)
    bounds = np.zeros((2, len(offsets) + 1), np.int64)
    at = count = 0
    while count < len(offsets):
        length, at = _varint(data, at)
        after = at + length
        time_deltas[count], at = _varint(data, at + 1)  # One byte of attributes comes first.
        delta, at = _varint(data, at)
        offsets[count] += delta
        for part in range(2):
            size, at = _varint(data, at)
            size = min(max(size, 0), len(data))
            starts[part, count], bounds[part, count + 1] = at, bounds[part, count] + size + 1
            at += size
        if not at <= after <= len(data):
            break
        at, count = after, count + 1
    keys = _gather(data, starts[0, :count], bounds[0, : count + 1])
    values = _gather(data, starts[1, :count], bounds[1, : count + 1])
    return offsets[:count], time_deltas[:count], keys, values
