"""Data frames, and the formats that load as one: Parquet and workbooks."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError, UnknownNameError
from stream.files.formats.grid import (
    SAMPLE_ROWS,
    Grid,
    as_text,
    in_parallel,
    new_categories,
    numbered,
    text_of,
)
from stream.files.formats.opening import Document
from stream.files.layouts.header import HEADER_ROWS, header_among
from stream.files.options import ReadOptions

_OBJECTS_SAMPLED = 50_000


def is_frame(value: Any) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or hasattr(value, "iloc")


def frame_grid(frame: Any, name: str = "frame") -> Grid:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _polars_grid(frame.lazy(), name)
    if frame.ndim != 2:
        raise RatingsError("Cannot read results from one column. Give the whole frame.")
    if any(frame.index.names) or frame.index.dtype.kind == "M":
        names = [level or "date" for level in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    return Grid(
        name,
        [str(column) for column in frame.columns],
        read=lambda columns: in_parallel(
            _from_pandas, [frame.iloc[:, at] for at in columns], len(frame)
        ),
        sample=lambda at: _texts(_from_pandas(frame.iloc[:SAMPLE_ROWS, at])),
        places=numbered("row", 0),
    )


def _polars_grid(frame: pl.LazyFrame, name: str) -> Grid:
    while structs := [n for n, t in frame.collect_schema().items() if isinstance(t, pl.Struct)]:
        frame = frame.unnest(structs, separator=".")

    def read(columns: Sequence[int], rows: int | None = None) -> list[pl.Series]:
        try:
            return frame.select(pl.nth(list(columns))).slice(0, rows).collect().get_columns()
        except pl.exceptions.PolarsError as error:
            raise RatingsError(f"Cannot read {name}: {error}") from None

    return Grid(
        name,
        frame.collect_schema().names(),
        read,
        sample=lambda at: _texts(read([at], SAMPLE_ROWS)[0]),
        places=numbered("row", 0),
    )


def _texts(column: pl.Series) -> list[str]:
    return as_text(column).fill_null("").to_list()


def _from_pandas(column: Any) -> pl.Series:
    """Without pyarrow, which polars would need and pandas does not."""
    if column.dtype.kind == "M":
        if column.dt.tz is not None:
            column = column.dt.tz_convert(None)
        return pl.Series(column.to_numpy("datetime64[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    rows = None
    if column.dtype == object or getattr(column.dtype, "storage", None) == "python":
        rows, column = _each_object_once(column)
    try:
        codes, values = column.factorize()
    except TypeError:
        codes, values = column.map(text_of).factorize()
    texts = pl.Series([*map(text_of, values.tolist()), ""], dtype=new_categories())
    texts = texts.gather(codes)  # A gap has the code −1.
    return texts if rows is None else texts.gather(rows)


def _each_object_once(column: Any) -> tuple[Array | None, Any]:
    """Rows mostly share their Python strings, and addresses are far quicker to compare."""
    import pandas as pd

    objects = np.asarray(column.array)
    if len(set(map(id, objects[:_OBJECTS_SAMPLED]))) > 0.9 * min(len(objects), _OBJECTS_SAMPLED):
        return None, column
    rows, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    holders = np.empty(len(addresses), "i4")
    holders[rows] = np.arange(len(rows), dtype="i4")
    return rows, column.iloc[holders]


def parquet_grid(document: Document) -> Grid:
    try:
        grid = _polars_grid(pl.scan_parquet(document.data), document.name)
    except pl.exceptions.PolarsError as error:
        raise RatingsError(f"{document.name} is a damaged Parquet file: {error}") from None
    return replace(grid, places=numbered("row"))


def workbook_grids(document: Document, reading: ReadOptions) -> list[Grid]:
    """Every visible sheet that lists matches. If none does, the first with any cells."""
    import fastexcel

    name = document.name
    try:
        if document.data.startswith(b"PK"):
            unpacked = sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(document.data)).filelist)
            if unpacked > reading.max_bytes:
                raise RatingsError(f"{name} unpacks to more than {reading.max_bytes:,} bytes.")
        book = fastexcel.read_excel(document.data)
        if reading.sheet and reading.sheet not in book.sheet_names:
            raise UnknownNameError(f"sheet in {name} called", reading.sheet, book.sheet_names)
        sheets = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in ([reading.sheet] if reading.sheet else book.sheet_names)
        ]
        shown = {s.name: s.to_polars() for s in sheets if reading.sheet or s.visible == "visible"}
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise RatingsError(f"{name} is not a workbook that can be read: {cause}.") from None

    listing, others = list[Grid](), list[Grid]()
    for title, cells in shown.items():
        if cells.is_empty():
            continue
        top = [[cell or "" for cell in row] for row in cells.head(HEADER_ROWS).rows()]
        at, recognised = header_among(top, reading)
        grid = _polars_grid(cells.slice(at + 1).lazy(), f"{name}[{title}]" if sheets[1:] else name)
        grid = replace(grid, header=top[at], places=numbered("row", at + 2))
        (listing if recognised else others).append(grid)
    if not listing and not others:
        raise RatingsError(f"{name} is empty.")
    if len(listing) > 1:
        reading.warn(f"Read {len(listing)} sheets of {name}. To read one, pass --sheet.")
    return listing or others[:1]
