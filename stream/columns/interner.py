"""Numbers for texts, each within a scope such as its pool.

A dict would cost about 150 bytes for each match id, and a Python call to look it up.
"""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np

from stream.accel.bytes import copy_bytes, unsigned_range
from stream.accel.compiled import Array, inline, kernel
from stream.columns.arrays import with_room
from stream.columns.strings import NEWLINE, StringColumn

# Python salts this for each process, so no feed can choose ids that collide.
_SEED = hash(__name__) & 0x7FFFFFFF
_LOW_HALF = 0xFFFFFFFF
ABSENT = -1


class Interner:
    """Gives each different (scope, text) the next number, from 0."""

    def __init__(self) -> None:
        self.count = 0
        self.scopes = np.zeros(0, "i4")
        self._data = np.zeros(0, "u1")
        self._bounds = np.zeros(1, "i8")
        # Open addressing. A slot holds a hash above, and a number plus one below.
        self._slots = np.zeros(16, "i8")
        self._seed = _SEED  # It goes with the slots into a snapshot, and so to other processes.

    @property
    def texts(self) -> StringColumn:
        return StringColumn(self._data, self._bounds[: self.count + 1])

    def intern(self, texts: StringColumn, indices: Array, scopes: Array) -> Array:
        """The number of each chosen text, adding those that are new."""
        most = self.count + len(indices)
        size = (texts.bounds[indices + 1] - texts.bounds[indices]).sum()
        self._data = with_room(self._data, self._bounds[self.count] + size)
        self._bounds = with_room(self._bounds, most + 1)
        self.scopes = with_room(self.scopes, most)
        if 3 * most > 2 * len(self._slots):
            self._slots = _rehash(self._slots, np.zeros(1 << (2 * most).bit_length(), "i8"))
        return self._look_up(texts, indices, scopes, add=True)

    def find(self, texts: StringColumn, scope: int | Array) -> Array:
        """The number of each text, or ABSENT."""
        return self._look_up(texts, np.arange(texts.size), np.full(texts.size, scope), add=False)

    def strings_from(self, first: int) -> list[str]:
        return self.texts.take(np.arange(first, self.count)).strings() if first < self.count else []

    def _look_up(self, texts: StringColumn, indices: Array, scopes: Array, *, add: bool) -> Array:
        numbers = np.empty(len(indices), "i4")
        self.count = _look_up(
            *texts.buffers,
            indices.astype("i4"),
            scopes.astype("i4"),
            self._slots,
            self._data,
            self._bounds,
            self.scopes,
            self.count,
            self._seed,
            add,
            numbers,
        )
        return numbers


class InternedStrings(Sequence[str]):
    """An interner's texts, decoded as they are read. A list would cost 70 bytes for each."""

    def __init__(self, interner: Interner) -> None:
        self._interner = interner

    def __len__(self) -> int:
        return self._interner.count

    def __iter__(self) -> Iterator[str]:
        return iter(self._interner.texts.strings())

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        texts = self._interner.texts
        return texts[index].strings() if isinstance(index, slice) else texts[index].decode()

    def take(self, numbers: Array) -> list[str]:
        return self._interner.texts.take(numbers).strings()


@inline
def _hash(data: Array, start: int, end: int, scope: int, seed: int) -> int:
    mixed = seed ^ (scope << 32)
    for position in unsigned_range(start, end):
        mixed = (mixed ^ data[position]) * 0x100000001B3
    mixed = (mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D
    return (mixed >> 32) & 0x7FFFFFFF


@kernel
def _look_up(
    data: Array,
    bounds: Array,
    indices: Array,
    scopes: Array,
    slots: Array,
    held: Array,
    held_bounds: Array,
    held_scopes: Array,
    count: int,
    seed: int,
    add: bool,
    numbers: Array,
) -> int:
    mask = len(slots) - 1
    # Hashing first leaves a loop short enough for the processor to overlap its cache misses.
    for i, index in enumerate(indices):
        numbers[i] = _hash(data, bounds[index], bounds[index + 1] - 1, scopes[i], seed)
    for i, index in enumerate(indices):
        start, length = bounds[index], bounds[index + 1] - bounds[index] - 1
        hashed = np.int64(numbers[i])
        slot, number = hashed & mask, ABSENT
        while slots[slot] and number == ABSENT:
            if slots[slot] >> 32 == hashed:
                other = (slots[slot] & _LOW_HALF) - 1
                at = held_bounds[other]
                if held_scopes[other] == scopes[i] and held_bounds[other + 1] - at - 1 == length:
                    same = 0
                    while same < length and held[at + same] == data[start + same]:
                        same += 1
                    if same == length:
                        number = other
            slot = (slot + 1) & mask
        if number == ABSENT and add:
            number, at = count, held_bounds[count]
            copy_bytes(held, at, data, start, length)
            held[at + length] = NEWLINE
            held_bounds[count + 1] = at + length + 1
            held_scopes[count] = scopes[i]
            count += 1
            slots[slot] = hashed << 32 | count
        numbers[i] = number
    return count


@kernel
def _rehash(old: Array, slots: Array) -> Array:
    mask = len(slots) - 1
    for entry in old:
        if entry:
            slot = (entry >> 32) & mask
            while slots[slot]:
                slot = (slot + 1) & mask
            slots[slot] = entry
    return slots


def as_texts(keys: Array) -> StringColumn:
    """64-bit keys in the form that an interner takes."""
    data = np.zeros((len(keys), 9), "u1")
    data[:, :8] = np.ascontiguousarray(keys).view("u1").reshape(-1, 8)
    return StringColumn(data.ravel(), np.arange(0, data.size + 1, 9))
