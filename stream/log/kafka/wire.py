"""Kafka record batches (message format 2), framed and compressed straight from columns."""

import struct
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import zstandard
from aiokafka.record.util import calc_crc32c

from stream.accel.bytes import copy_bytes
from stream.accel.compiled import Array, inline, kernel
from stream.columns.strings import StringColumn
from stream.ledger.outbox import Records

MAX_BATCH_BYTES = 950_000  # Under a broker's default limit, even if nothing compresses.
HEADER_BYTES = 61
_COMPRESS_FROM_BYTES = 2_000
_MOST_FRAMING_BYTES = 24
CODEC, LOG_APPEND_TIME, TRANSACTIONAL, CONTROL = 7, 8, 16, 32  # Masks of a batch's flags.
_ZSTD = 4
# Events repeat within a few kilobytes, and a small table of them stays in the nearest cache.
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(1, hash_log=11, window_log=17)
_BEFORE_CHECKSUMMED = struct.Struct(">qiibI")
_CHECKSUMMED_HEADER = struct.Struct(">hiqqqhii")


class RecordBatch(NamedTuple):
    """All but the header, which needs the producer's id and sequence number."""

    body: bytes
    records: int
    codec: int

    def with_header(self, producer_id: int, epoch: int, sequence: int) -> bytes:
        now = time.time_ns() // 1_000_000
        flags, last = self.codec | TRANSACTIONAL, self.records - 1
        checked = (
            _CHECKSUMMED_HEADER.pack(flags, last, now, now, producer_id, epoch, sequence, last + 1)
            + self.body
        )
        return _BEFORE_CHECKSUMMED.pack(0, len(checked) + 9, -1, 2, calc_crc32c(checked)) + checked


def records_of(keys: Sequence[bytes], values: Sequence[bytes]) -> Records:
    return Records(StringColumn.of(keys), StringColumn.of(values))


def record_batches(records: Records, most_bytes: int = MAX_BATCH_BYTES) -> list[RecordBatch]:
    """Each fits in `most_bytes` even uncompressed, unless it holds just one record."""
    keys, values = records
    room = min(most_bytes - HEADER_BYTES, MAX_BATCH_BYTES)
    batches, first = [], 0
    compressor = zstandard.ZstdCompressor(compression_params=_COMPRESSION)
    sizes = keys.bounds + values.bounds + _MOST_FRAMING_BYTES * np.arange(keys.size + 1)
    while first < keys.size:
        end = max(first + 1, int(np.searchsorted(sizes, sizes[first] + room)) - 1)
        framed = _frame(*keys.buffers, *values.buffers, first, end, sizes[end] - sizes[first])
        body = compressor.compress(framed.data) if len(framed) >= _COMPRESS_FROM_BYTES else None
        if body is None or len(body) >= len(framed):
            batches.append(RecordBatch(framed.tobytes(), end - first, 0))
        else:
            batches.append(RecordBatch(body, end - first, _ZSTD))
        first = end
    return batches


@inline
def _put_varint(out: Array, at: int, number: int) -> int:
    zigzag = (number << 1) ^ (number >> 63)
    while zigzag > 127:
        out[at] = zigzag & 127 | 128
        at, zigzag = at + 1, zigzag >> 7
    out[at] = zigzag
    return at + 1


@inline
def _varint_size(number: int) -> int:
    return 1 + (number >= 1 << 6) + (number >= 1 << 13) + (number >= 1 << 20) + (number >= 1 << 27)


@kernel
def _frame(
    keys: Array,
    key_bounds: Array,
    values: Array,
    value_bounds: Array,
    first: int,
    end: int,
    room: int,
) -> Array:
    out, at = np.empty(room, np.uint8), 0
    for i in range(first, end):
        key_size = key_bounds[i + 1] - key_bounds[i] - 1
        value_size = value_bounds[i + 1] - value_bounds[i] - 1
        varints = _varint_size(i - first) + _varint_size(key_size) + _varint_size(value_size)
        at = _put_varint(out, at, 3 + varints + key_size + value_size)
        out[at] = out[at + 1] = 0  # No attributes, and the batch's own timestamp.
        at = _put_varint(out, at + 2, i - first)
        at = _put_varint(out, at, key_size)
        copy_bytes(out, at, keys, key_bounds[i], key_size)
        at = _put_varint(out, at + key_size, value_size if value_size else -1)
        copy_bytes(out, at, values, value_bounds[i], value_size)
        out[at + value_size] = 0  # No headers.
        at += value_size + 1
    return out[:at]
