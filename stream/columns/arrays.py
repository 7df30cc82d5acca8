"""Array operations that the ledger needs on every batch."""

import mmap
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from stream.accel.compiled import Array

_MAPPED_FROM = 2**22


def with_room(array: Array, length: int) -> Array:
    """The array, or a longer copy padded with zeros. Padding costs no memory until it is used."""
    if length <= len(array):
        return array
    growth = 4 if array.nbytes < 2**28 else 2
    longer = _zeros(max(length, growth * len(array)), array.dtype)
    longer.view("u1")[: array.nbytes] = array.view("u1")
    return longer


def _zeros(length: int, dtype: np.dtype[Any]) -> Array:
    """malloc would put even tens of megabytes in its heap, clear them all and never return them."""
    if (size := length * dtype.itemsize) < _MAPPED_FROM:
        return np.zeros(length, dtype)
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):  # The kernel may have none.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)


def concatenate_records(parts: Sequence[Array]) -> Array:
    """numpy copies a structured array field by field, which is several times slower."""
    return np.concatenate([part.view("u8") for part in parts]).view(parts[0].dtype)


def distinct(numbers: Array, below: int | None = None) -> Array:
    """The different numbers, in order. `np.unique` hashes them, which is many times slower."""
    if below is None or below > 50 * len(numbers):
        numbers = np.sort(numbers)
        return np.append(numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]])
    seen = np.zeros(below, bool)
    seen[numbers] = True
    return np.flatnonzero(seen).astype(numbers.dtype)


def union(one: Array, other: Array) -> Array:
    return distinct(np.append(one, other))


def without(numbers: Array, others: Array) -> Array:
    """The different numbers that are not among the others, in order."""
    return distinct(numbers[~np.isin(numbers, others)])


def places_in(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every place in some spans, after the index of its span."""
    sizes = ends - starts
    spans = np.arange(len(sizes)).repeat(sizes)
    return spans, np.arange(len(spans)) + (ends - sizes.cumsum())[spans]
