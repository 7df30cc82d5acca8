"""The fields of decoded events, a column at a time.

Collecting each field of each event in Python costs twice as much as decoding them, and holds the
interpreter's lock. msgspec copies them all into one MessagePack buffer, which kernels can read.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from stream.accel.bytes import copy_bytes, unsigned_range
from stream.accel.compiled import Array, inline, kernel
from stream.columns.strings import NEWLINE, StringColumn
from stream.events.inputs import InputEvent, Result, Stats

_NAMES = ("type", *Result.__struct_fields__, *Stats.__struct_fields__)
_KEYS = StringColumn.of_strings(_NAMES)
_STATS = _NAMES.index("stats")

# A value's first byte. The short forms hold a size or a number in its low bits.
_SHORT_MAP, _SHORT_LIST, _SHORT_TEXT, _SHORT_NEGATIVE = 0x80, 0x90, 0xA0, 0xE0
_NIL, _FALSE, _TRUE, _FLOAT, _SIGNED = 0xC0, 0xC2, 0xC3, 0xCB, 0xD0
_TEXT, _LIST, _LONG_LIST, _MAP = 0xD9, 0xDC, 0xDD, 0xDE
_SPACE, _LAST_ASCII = 0x20, 0x7F


def pack(events: Sequence[InputEvent]) -> bytes:
    """The events must be about matches: each field of one is also a result's."""
    return msgspec.msgpack.encode(events)


class Fields:
    """Of the events in some parts from `pack`. Those of `stats` count as the event's own."""

    def __init__(self, parts: Sequence[bytes], count: int) -> None:
        self.count = count
        self._packed = np.frombuffer(b"".join(parts), "u1")
        places, given = _find_values(self._packed, count, *_KEYS.buffers)
        self._places = dict(zip(_NAMES, places, strict=True))
        self.given = {name for name, is_given in zip(_NAMES, given, strict=True) if is_given}
        """The fields that some event has at other than their default."""

    def numbers(self, field: str, default: float) -> Array:
        """Floats hold every whole number that an event may have."""
        return _numbers(self._packed, self._places[field], float(default))

    def initials(self, field: str) -> Array:
        """The first letter of each value, which must be a short word. 0 where there is none."""
        places = self._places[field]
        if field not in self.given:
            return np.zeros(len(places), "u1")
        return np.where(places, self._packed[places + 1], 0)

    def texts(self, field: str, default: bytes = b"") -> tuple[StringColumn, Array]:
        """The values that are trimmed, printable ASCII, and the indices of the rest, left empty."""
        data, bounds, others = _texts(
            self._packed, self._places[field], np.frombuffer(default, "u1")
        )
        return StringColumn(data, bounds), others

    def having(self, field: str) -> Array:
        """Which events give a field."""
        has: Array = self._places[field] != 0
        return has

    def values(self, field: str, indices: Array, kind: Any = Any) -> list[Any]:
        """Any values that are given, as Python objects."""
        listed = _as_list(self._packed, self._places[field][indices]).tobytes()
        values: list[Any] = msgspec.msgpack.decode(listed, type=list[kind])
        return values

    def strings(self, field: str, indices: Array) -> list[str]:
        return list(map(str, self.values(field, indices)))


@inline
def _big_endian(packed: Array, at: int, size: int) -> int:
    number = 0
    for position in range(at, at + size):
        number = number << 8 | packed[position]
    return number


@inline
def _is_text(first: int) -> bool:
    return _SHORT_TEXT <= first < _NIL or _TEXT <= first < _LIST


@inline
def _is_map(first: int) -> bool:
    return _SHORT_MAP <= first < _SHORT_LIST or first == _MAP


@inline
def _content(packed: Array, at: int) -> tuple[int, int]:
    """Where a value's content starts, and its size: in items for a list or map, else in bytes."""
    first: Any = np.int64(packed[at])
    if _SHORT_MAP <= first < _NIL:
        return at + 1, first & (31 if first >= _SHORT_TEXT else 15)
    if first < _FLOAT or first >= _SHORT_NEGATIVE:
        return at + 1, 0
    if first < _TEXT:
        return at + 1, 8 if first == _FLOAT else 1 << (first & 3)
    width = 1 << (first - _TEXT) if first < _LIST else 2 << (first & 1)
    return at + 1 + width, _big_endian(packed, at + 1, width)


@inline
def _end_of(packed: Array, at: int) -> int:
    """Where a value ends, with all that it holds."""
    left = 1
    while left:
        first = packed[at]
        at, size = _content(packed, at)
        if _is_map(first):
            left += 2 * size
        elif _SHORT_LIST <= first < _SHORT_TEXT or _LIST <= first <= _LONG_LIST:
            left += size
        else:
            at += size
        left -= 1
    return at


@kernel
def _find_values(packed: Array, events: int, keys: Array, key_bounds: Array) -> tuple[Array, Array]:
    """For each field and event, where its value is, or 0."""
    at, fields = 0, len(key_bounds) - 1
    places, given = np.zeros((fields, events), np.int64), np.zeros(fields, np.bool_)
    for event in range(events):
        while not _is_map(packed[at]):  # The list that each part is.
            at, _ = _content(packed, at)
        at, left = _content(packed, at)
        field = -1
        while left:
            start, size = _content(packed, at)
            same = -1
            while same != size:  # Keys come in the order of their declaration.
                field = field + 1 if field + 1 < fields else 0
                if key_bounds[field + 1] - key_bounds[field] - 1 == size:
                    same = 0
                    while same < size and keys[key_bounds[field] + same] == packed[start + same]:
                        same += 1
            value = start + size
            if field == _STATS:
                at, size = _content(packed, value)
                left += size - 1
            else:
                at, left = _end_of(packed, value), left - 1
                places[field, event], given[field] = value, True
    return places, given


@kernel
def _numbers(packed: Array, places: Array, default: float) -> Array:
    numbers = np.full(len(places), default)
    bits = numbers.view(np.int64)
    for i, at in enumerate(places):
        if at:
            first = np.int64(packed[at])
            start, size = _content(packed, at)
            content = _big_endian(packed, start, size)
            if first == _FLOAT:
                bits[i] = content
            elif size:
                unused = 64 - 8 * size if first >= _SIGNED else 0
                numbers[i] = content << unused >> unused
            else:
                numbers[i] = first - _FALSE if _FALSE <= first <= _TRUE else np.int8(first)
    return numbers


@kernel
def _texts(packed: Array, places: Array, default: Array) -> tuple[Array, Array, Array]:
    room = len(places)
    for at in places:
        room += _content(packed, at)[1] if at else len(default)
    data, bounds = np.empty(room, np.uint8), np.zeros(len(places) + 1, np.int64)
    is_other, end = np.zeros(len(places), np.bool_), 0
    for i, at in enumerate(places):
        if at:
            start, size = _content(packed, at)
            other = not _is_text(packed[at])
            other |= packed[start + size - 1] == _SPACE or (size > 0 and packed[start] == _SPACE)
            for position in unsigned_range(start, start + size):
                other |= (packed[position] < _SPACE) | (packed[position] > _LAST_ASCII)
            is_other[i], size = other, 0 if other else size
            copy_bytes(data, end, packed, start, size)
        else:
            size = len(default)
            copy_bytes(data, end, default, 0, size)
        data[end + size] = NEWLINE
        bounds[i + 1] = end = end + size + 1
    return data[:end], bounds, np.flatnonzero(is_other)


@kernel
def _as_list(packed: Array, places: Array) -> Array:
    sizes = np.empty(len(places), np.int64)
    for i, at in enumerate(places):
        sizes[i] = _end_of(packed, at) - at
    listed = np.empty(5 + sizes.sum(), np.uint8)
    listed[0], end = _LONG_LIST, 5
    for byte in range(4):
        listed[4 - byte] = len(places) >> 8 * byte & 255
    for i, at in enumerate(places):
        copy_bytes(listed, end, packed, at, sizes[i])
        end += sizes[i]
    return listed
