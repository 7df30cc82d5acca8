"""polars and pandas frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.files.formats.grid import (
    SAMPLE_ROWS,
    Grid,
    first_texts,
    in_parallel,
    new_categories,
    numbered,
    text_of,
)

_OBJECTS_SAMPLED = 50_000


def is_frame(value: Any) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or hasattr(value, "iloc")


def frame_grid(frame: Any, name: str = "frame") -> Grid:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return polars_grid(frame.lazy(), name)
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
        sample=lambda at: first_texts(_from_pandas(frame.iloc[:SAMPLE_ROWS, at])),
        places=numbered("row", 0),
        nested=lambda at: frame.iloc[:, at].tolist(),
    )


def polars_grid(frame: pl.LazyFrame, name: str) -> Grid:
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
        sample=lambda at: first_texts(read([at], SAMPLE_ROWS)[0]),
        places=numbered("row", 0),
    )


def _from_pandas(column: Any) -> pl.Series:
    """Without pyarrow, which polars would need and pandas does not."""
    if column.dtype.kind == "M":
        if column.dt.tz is None:
            return pl.Series(column.to_numpy("datetime64[us]"))
        return _from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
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
