"""Parquet, whose footer says how large it will be before anything is unpacked."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

import polars as pl

from stream.errors import RatingsError
from stream.files.formats.frames import polars_grid
from stream.files.formats.grid import Grid, numbered
from stream.files.formats.opening import Document
from stream.files.options import ReadOptions

# Types in Thrift's compact encoding, and the numbers of fields in parquet.thrift.
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 7, 8, 9, 12
_ROW_GROUPS, _COLUMNS, _ROWS, _METADATA, _VALUES, _UNPACKED = 4, 1, 3, 3, 5, 6
_DAMAGED = (pl.exceptions.PolarsError, LookupError, TypeError, ValueError, RecursionError)


def parquet_grid(document: Document, reading: ReadOptions) -> Grid:
    name, data = document
    try:
        length = int.from_bytes(data[-8:-4], "little")
        reading.check_size(name, cells=length)
        groups = _value(BytesIO(data[-8 - length : -8]), _STRUCT)[_ROW_GROUPS]
        chunks = [chunk[_METADATA] for group in groups for chunk in group[_COLUMNS]]
        rows = sum(group[_ROWS] for group in groups)
        size, cells = (sum(chunk[key] for chunk in chunks) for key in (_UNPACKED, _VALUES))
        reading.check_size(name, size=size, rows=rows, cells=cells)
        grid = polars_grid(pl.scan_parquet(data), name)
    except _DAMAGED:
        raise RatingsError(f"{name} is a damaged Parquet file, or was cut short.") from None

    sizes: dict[int, int] = {}

    def read(chosen: Sequence[int]) -> list[pl.Series]:
        columns = grid.read(chosen)
        # One long text in a dictionary may stand for every row's.
        sizes.update(zip(chosen, map(_text_bytes, columns), strict=True))
        reading.check_size(name, size=sum(sizes.values()))
        return columns

    return replace(grid, read=read, rows=rows, places=numbered("row"))


def _text_bytes(column: pl.Series) -> int:
    while isinstance(column.dtype, pl.List | pl.Array):
        column = column.explode()
    if isinstance(column.dtype, pl.Struct):
        return sum(map(_text_bytes, column.struct.unnest()))
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _value(footer: BytesIO, kind: int) -> Any:
    """polars does not show the sizes in a footer. A struct becomes a dict by field number."""
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := footer.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _varint(footer) >> 1
            fields[number] = None if head & 15 in (_TRUE, _FALSE) else _value(footer, head & 15)
        return fields
    if kind == _LIST:
        head = footer.read(1)[0]
        count = _varint(footer) if head >> 4 == 15 else head >> 4
        return [_value(footer, head & 15) for _ in range(count)]
    if kind in (_BYTE, _DOUBLE):
        return footer.read(1 if kind == _BYTE else 8)[0]
    return footer.read(_varint(footer)) if kind == _BINARY else _varint(footer) >> 1


def _varint(footer: BytesIO) -> int:
    number = 0
    for shift in range(0, 63, 7):
        byte = footer.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    footer.read(1)  # The last bit of 64, which no size has.
    return number
