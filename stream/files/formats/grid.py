"""A table of cells, whatever format it came in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError

SAMPLE_ROWS = 200
_DENSE_RANGE = 2_000
_CODES_IN_CACHE = 32_768
_ROWS_WORTH_THREADS = 200_000


@dataclass(frozen=True)
class Grid:
    name: str
    header: list[str]
    read: Callable[[Sequence[int]], list[pl.Series]]
    """Some columns, by their places in the header."""
    sample: Callable[[int], list[str]]
    """A column's first few cells."""
    places: Callable[[Sequence[int]], list[str]]
    """Where some rows are, such as "line 14"."""
    rows: int = 0
    """At least as many as there are, known before any is built. 0 for a frame in memory."""
    broken: Mapping[int, str] = field(default_factory=dict)
    """Rows that are not even well formed, and why."""
    nested: Callable[[int], list[Any]] | None = None
    """A column's lists and objects, where `read` would give them as text."""
    layout: str | None = None
    """The built-in layout that the format itself implies."""
    derived_from: Mapping[int, list[int]] = field(default_factory=dict)
    """The columns that a layout added, and those that each was worked out from."""
    headless: bool = False
    """The file has no header, so the columns are called 1, 2, 3."""
    delimited: bool = False
    """If so, the column after the header's last holds any cell that overflowed its row."""


class Cells(NamedTuple):
    """A column as its different texts, trimmed, so that each is parsed once."""

    codes: Array
    texts: list[str]

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        codes, texts = encoded(column)
        return cls(codes, [text.strip() for text in texts.to_list()])

    def parsed(self, parse: Callable[[str], Any], dtype: str) -> Array:
        return self.spread([parse(text) for text in self.texts], dtype)

    def spread(self, values: Sequence[Any], dtype: str) -> Array:
        """From a value for each text to a value for each row."""
        return looked_up(np.array(values, dtype), self.codes)

    def used(self) -> list[str]:
        """The texts that some row holds. Others may be left over from a frame's categories."""
        seen = np.zeros(len(self.texts), bool)
        seen[self.codes] = True
        return [self.texts[code] for code in np.flatnonzero(seen).tolist()]

    def at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


def looked_up(table: Array, codes: Array) -> Array:
    """`table[codes]`, a block at a time, since numpy first widens all the codes to 64 bits."""
    found = np.empty((len(codes), *table.shape[1:]), table.dtype)

    def fill(block: slice) -> None:
        table.take(codes[block], axis=0, out=found[block], mode="clip")

    in_blocks(fill, len(codes))
    return found


def in_blocks(job: Callable[[slice], None], rows: int, size: int = _CODES_IN_CACHE) -> None:
    """Blocks small enough to stay in the processor's cache, shared among its cores."""

    def run(starts: Array) -> None:
        for start in starts.tolist():
            job(slice(start, start + size))

    if rows <= size:
        job(slice(0, rows))
    else:
        in_parallel(run, np.array_split(np.arange(0, rows, size), pl.thread_pool_size()), rows)


def in_parallel(job: Callable[[Any], Any], parts: Iterable[Any], rows: int) -> list[Any]:
    """For jobs in numpy or polars, which release the GIL. Threads only pay on many rows."""
    if rows < _ROWS_WORTH_THREADS:
        return list(map(job, parts))
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        return list(threads.map(job, parts))


def new_categories() -> pl.Categorical:
    """Numbered from 0, and shared with no other column."""
    return pl.Categorical(pl.Categories.random())


def encoded(column: pl.Series) -> tuple[Array, pl.Series]:
    """A code for each row, and the text of each code. The last text is for empty cells."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        if dense := _small_numbers(column):
            return dense
        column = as_text(column)
    if isinstance(column.dtype, pl.Enum):
        texts = column.dtype.categories
    else:
        if not isinstance(column.dtype, pl.Categorical) or column.dtype.categories.is_global():
            column = as_text(column).cast(new_categories())
        assert isinstance(column.dtype, pl.Categorical)
        texts = column.dtype.categories.to_series()
    codes = column.to_physical()
    if codes.has_nulls():
        codes = codes.cast(pl.UInt32).fill_null(len(texts))
    return codes.to_numpy(), pl.concat([texts.fill_null(""), pl.Series([""])])


def _small_numbers(column: pl.Series) -> tuple[Array, pl.Series] | None:
    """Scores and flags are their own codes."""
    whole = column if column.dtype.is_integer() else column.cast(pl.Int64, strict=False)
    low, high = whole.min(), whole.max()
    if not isinstance(low, int) or not isinstance(high, int) or low < 0 or high > _DENSE_RANGE:
        return None
    if whole.null_count() > column.null_count() or (
        column.dtype != pl.Boolean and whole is not column and (whole != column).any()
    ):
        return None
    codes = whole.cast(pl.Int64).fill_null(high + 1).to_numpy()
    return codes, pl.Series([*map(str, range(high + 1)), ""])


def as_text(column: pl.Series) -> pl.Series:
    """Whole numbers lose the ".0" that a frame gives them when their column has a gap."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([text_of(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray):
        return text_of(value.tolist())
    if isinstance(value, list | tuple):
        if all(isinstance(item, str) and not item.isdigit() for item in value):
            return " / ".join(value)  # The players of a side.
        if len(value) == 2 and not any(isinstance(item, dict | list) for item in value):
            return "-".join(map(text_of, value)).strip("-")  # A score.
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def numbered(word: str, first: int = 1) -> Callable[[Sequence[int]], list[str]]:
    return lambda rows: [f"{word} {row + first}" for row in rows]


def text_column(values: list[Any], name: str) -> pl.Series:
    if not set(map(type, values)) <= {str, type(None)}:
        values = list(map(text_of, values))
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeError, TypeError):
        raise RatingsError(f"{name} holds half of a \\u surrogate pair.") from None


def first_texts(column: pl.Series) -> list[str]:
    return as_text(column.head(SAMPLE_ROWS)).fill_null("").to_list()
