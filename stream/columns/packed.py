"""Records that stay in one buffer until one of them is asked for."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import overload

import numpy as np

from stream.columns.strings import StringColumn, concatenate


class Packed(Sequence[bytes]):
    """The records may hold any bytes, newlines included."""

    def __init__(self, texts: StringColumn) -> None:
        self.texts = texts

    @staticmethod
    def of(records: Sequence[bytes]) -> "Packed":
        if isinstance(records, Packed):
            return records
        bounds = np.zeros(len(records) + 1, "i8")
        np.cumsum(np.fromiter(map(len, records), "i8", len(records)) + 1, out=bounds[1:])
        return Packed(
            StringColumn(np.frombuffer(bytearray(b"\n").join([*records, b""]), "u1"), bounds)
        )

    @staticmethod
    def joined(parts: Sequence["Packed"]) -> "Packed":
        return Packed(concatenate([part.texts for part in parts]))

    def __len__(self) -> int:
        return self.texts.size

    def __iter__(self) -> Iterator[bytes]:
        data, bounds = self.texts.data.tobytes(), self.texts.bounds.tolist()
        return iter([data[start : after - 1] for start, after in pairwise(bounds)])

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> "Packed": ...
    def __getitem__(self, index: int | slice) -> "bytes | Packed":
        data, bounds = self.texts
        if isinstance(index, slice):
            span = range(len(self))[index]
            if span.step != 1:
                raise ValueError("only consecutive records can be taken")
            some = bounds[span.start : span.start + len(span) + 1]
            return Packed(StringColumn(data[some[0] : some[-1]], some - some[0]))
        index = range(len(self))[index]
        return data[bounds[index] : bounds[index + 1] - 1].tobytes()
