"""Many short texts in one buffer, so that a batch needs no Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from stream.accel.bytes import unsigned_range
from stream.accel.compiled import Array, kernel

NEWLINE = 10
_QUOTE, _BACKSLASH = b'"\\'


class StringColumn(NamedTuple):
    """Text i is `data[bounds[i] : bounds[i + 1] - 1]`: one separator byte follows each."""

    data: Array
    bounds: Array

    @classmethod
    def split(cls, buffer: bytes, separator: int = NEWLINE) -> Self:
        """The texts of a buffer in which each is followed by the separator."""
        data = np.frombuffer(bytearray(buffer), "u1")
        ends = np.flatnonzero(data == separator)
        bounds = np.zeros(len(ends) + 1, "i8")
        np.add(ends, 1, out=bounds[1:])
        return cls(data, bounds)

    @classmethod
    def of(cls, lines: Sequence[bytes]) -> Self:
        return cls.split(b"\n".join([*lines, b""]))

    @classmethod
    def of_strings(cls, lines: Sequence[str]) -> Self:
        return cls.split("\n".join([*lines, ""]).encode())

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    def lines(self) -> list[bytes]:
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
