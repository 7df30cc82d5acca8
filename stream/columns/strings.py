"""Many short texts in one buffer, so that a batch needs no Python object for each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Self, overload

import numpy as np

from stream.accel.bytes import unsigned_range
from stream.accel.compiled import Array, kernel

NEWLINE = 10
_QUOTE, _BACKSLASH = b'"\\'


class StringColumn(Sequence[bytes]):
    """Text i is `data[bounds[i] : bounds[i + 1] - 1]`: one separator byte follows each.

    A text may hold any bytes, as a record may. Those made or read as strings hold no newline.
    """

    def __init__(self, data: Array, bounds: Array) -> None:
        self.data, self.bounds = data, bounds

    @property
    def buffers(self) -> tuple[Array, Array]:
        """As kernels take them."""
        return self.data, self.bounds

    @classmethod
    def split(cls, buffer: bytes, separator: int = NEWLINE) -> Self:
        """The texts of a buffer in which each is followed by the separator."""
        data = np.frombuffer(bytearray(buffer), "u1")
        ends = np.flatnonzero(data == separator)
        bounds = np.zeros(len(ends) + 1, "i8")
        np.add(ends, 1, out=bounds[1:])
        return cls(data, bounds)

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> Self:
        if isinstance(texts, cls):
            return texts
        bounds = np.zeros(len(texts) + 1, "i8")
        np.cumsum(np.fromiter(map(len, texts), "i8", len(texts)) + 1, out=bounds[1:])
        return cls(np.frombuffer(bytearray(b"\n").join([*texts, b""]), "u1"), bounds)

    @classmethod
    def of_strings(cls, lines: Sequence[str]) -> Self:
        return cls.split("\n".join([*lines, ""]).encode())

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[bytes]:
        data, bounds = self.data[: self.bounds[-1]].tobytes(), self.bounds.tolist()
        return iter([data[start : after - 1] for start, after in pairwise(bounds)])

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> "StringColumn": ...
    def __getitem__(self, index: int | slice) -> "bytes | StringColumn":
        if isinstance(index, slice):
            span = range(self.size)[index]
            if span.step != 1:
                raise ValueError("only consecutive texts can be sliced")
            some = self.bounds[span.start : span.start + len(span) + 1]
            return StringColumn(self.data[some[0] : some[-1]], some - some[0])
        index = range(self.size)[index]
        return self.data[self.bounds[index] : self.bounds[index + 1] - 1].tobytes()

    def lines(self) -> list[bytes]:
        """Quicker than `list`, for texts that hold no newline."""
        return self.data[: self.bounds[-1]].tobytes().split(b"\n")[:-1]

    def strings(self) -> list[str]:
        return self.data[: self.bounds[-1]].tobytes().decode().split("\n")[:-1]

    def take(self, indices: Array, *, escape: bool = False) -> "StringColumn":
        """The chosen texts, escaped for use inside a JSON string if asked."""
        return StringColumn(*_take(self.data, self.bounds, indices.astype("i8"), escape))


def concatenate(parts: Sequence[StringColumn]) -> StringColumn:
    parts = [part for part in parts if part.size]
    if len(parts) < 2:
        return parts[0] if parts else StringColumn.of([])
    bounds, start = [np.zeros(1, "i8")], 0
    for part in parts:
        bounds.append(part.bounds[1:] + start)
        start += part.bounds[-1]
    data = np.concatenate([part.data[: part.bounds[-1]] for part in parts])
    return StringColumn(data, np.concatenate(bounds))


@kernel
def _take(data: Array, bounds: Array, indices: Array, escape: bool) -> tuple[Array, Array]:
    size = 0
    for index in indices:
        size += bounds[index + 1] - bounds[index]
    taken, ends = (
        np.empty(2 * size if escape else size, np.uint8),
        np.empty(len(indices) + 1, np.int64),
    )
    at = ends[0] = 0
    for i, index in enumerate(indices):
        for position in unsigned_range(bounds[index], bounds[index + 1] - 1):
            byte = data[position]
            # Names hold no control characters, so these two are all that JSON needs escaped.
            if escape and (byte == _QUOTE or byte == _BACKSLASH):  # noqa: SIM109
                taken[at] = _BACKSLASH
                at += 1
            taken[at] = byte
            at += 1
        taken[at] = NEWLINE
        at += 1
        ends[i + 1] = at
    return taken[:at], ends
