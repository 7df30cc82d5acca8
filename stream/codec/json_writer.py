"""JSON written from columns: each value is formatted once, then spliced into templates."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import orjson

from stream.accel.bytes import copy_bytes
from stream.accel.compiled import Array, kernel
from stream.columns.strings import NEWLINE, StringColumn, concatenate

HOLE = "%s"
_COMMA = ord(",")


class JsonWriter:
    """Holds formatted values. Each method that adds some returns their cell numbers."""

    def __init__(self) -> None:
        self._parts: list[StringColumn] = []
        self._size = 0

    def texts(self, texts: StringColumn) -> Array:
        self._parts.append(texts)
        self._size += texts.size
        return np.arange(self._size - texts.size, self._size, dtype="i4")

    def strings(self, texts: StringColumn, indices: Array) -> Array:
        """Escaped, but without their quotes."""
        return self.texts(texts.take(indices, escape=True))

    def numbers(self, values: Array) -> Array:
        """In the shortest form that reads back exactly. The cells have the shape of the values."""
        listed = orjson.dumps(values.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        data = np.frombuffer(listed, "u1")[1:]
        bounds = np.empty(values.size + 1, "i8")
        bounds[0], bounds[-1] = 0, len(data)
        np.add(np.flatnonzero(data == _COMMA), 1, out=bounds[1:-1])
        return self.texts(StringColumn(data, bounds)).reshape(values.shape)

    def render(self, template: str, cells: Sequence[Array]) -> StringColumn:
        """One line for each row of the cells, which fill the template's holes in order."""
        self._parts = [concatenate(self._parts)]
        return StringColumn(
            *_render(*_literals(template).buffers, *self._parts[0].buffers, np.array(cells, "i4"))
        )


@lru_cache(maxsize=256)
def _literals(template: str) -> StringColumn:
    return StringColumn.of_strings(template.split(HOLE))


@kernel
def _render(
    literals: Array, literal_bounds: Array, values: Array, value_bounds: Array, cells: Array
) -> tuple[Array, Array]:
    holes, rows = cells.shape
    size = rows * (len(literals) - 2 * holes)
    for cell in cells.ravel():
        size += value_bounds[cell + 1] - value_bounds[cell]
    lines, bounds = np.empty(size, np.uint8), np.empty(rows + 1, np.int64)
    at = bounds[0] = 0
    for row in range(rows):
        for hole in range(holes + 1):
            start = literal_bounds[hole]
            length = literal_bounds[hole + 1] - start - 1
            copy_bytes(lines, at, literals, start, length)
            at += length
            if hole < holes:
                start = value_bounds[cells[hole, row]]
                length = value_bounds[cells[hole, row] + 1] - start - 1
                copy_bytes(lines, at, values, start, length)
                at += length
        lines[at] = NEWLINE
        at += 1
        bounds[row + 1] = at
    return lines, bounds
