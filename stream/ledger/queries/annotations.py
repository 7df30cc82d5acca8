"""A history's own labels and paired numbers, decoded when they are first asked for."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.codec.details import Details, decode_details
from stream.columns.annotations import LabelColumn
from stream.columns.strings import StringColumn


class StoredDetails:
    """`numbers` has each match's index into `texts`, where 0 is none."""

    def __init__(self, texts: StringColumn, numbers: Array) -> None:
        self._texts, self._numbers = texts, numbers

    @cached_property
    def _decoded(self) -> tuple[list[Details], Array]:
        used, codes = np.unique(np.append(0, self._numbers), return_inverse=True)
        return [Details(), *decode_details(self._texts.take(used[1:]).data.data)], codes[1:]

    def names(self, field: str) -> list[str]:
        return sorted({name for details in self._decoded[0] for name in getattr(details, field)})

    def labels(self, name: str, indices: Array) -> LabelColumn:
        (decoded, codes), texts = self._decoded, {"": 0}
        numbers = [
            texts.setdefault(details.labels.get(name, ""), len(texts)) for details in decoded
        ]
        return LabelColumn(np.array(numbers, "i4")[codes[indices]], list(texts))

    def numbers(self, name: str, indices: Array) -> Array:
        decoded, codes = self._decoded
        pairs = [details.numbers.get(name, (np.nan, np.nan)) for details in decoded]
        return np.asarray(np.array(pairs)[codes[indices]])


class Readers(Mapping[str, Callable[[Array], Any]]):
    """By name, what reads one of the `labels` or of the `numbers`."""

    def __init__(self, details: StoredDetails, field: str) -> None:
        self._details, self._field = details, field

    @cached_property
    def _names(self) -> list[str]:
        return self._details.names(self._field)

    def __getitem__(self, name: str) -> Callable[[Array], Any]:
        if name not in self._names:
            raise KeyError(name)
        return partial(getattr(self._details, self._field), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
