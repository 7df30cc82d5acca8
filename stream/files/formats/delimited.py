"""CSV and its kin: any of the usual separators, under any title."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl

from stream.errors import RatingsError
from stream.files.formats.grid import SAMPLE_ROWS, Grid, new_categories
from stream.files.formats.opening import Document
from stream.files.layouts.header import HEADER_ROWS, header_among
from stream.files.options import ReadOptions

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 24
_ROWS_WORTH_ENCODING = 2_000
_QUOTE = ord('"')
_LONE_RETURN = re.compile(rb"\r+\n|\r")

csv.field_size_limit(2**31 - 1)  # A column that is not read may hold a whole conversation.


def delimited_grid(document: Document, reading: ReadOptions) -> Grid:
    name, data = document
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        data = _LONE_RETURN.sub(b"\n", data)
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    choices = []
    for separator in _SEPARATORS:
        top = list(islice(_rows(io.StringIO(head), separator), HEADER_ROWS + SAMPLE_ROWS))
        at, recognised = header_among([row for row, _ in top[:HEADER_ROWS]], reading)
        choices.append(((recognised, len(top[at][0])), separator, top[at:]))
    _, separator, top = max(choices, key=lambda choice: choice[0])
    header, header_lines = top[0]
    while header and not header[-1].strip():
        header.pop()
    start = 0
    for _ in range(header_lines):
        start = data.find(b"\n", start) + 1 or len(data)
    body = _Body(name, data, start, separator, header_lines, reading)
    return Grid(
        name,
        header,
        body.read,
        sample=lambda at: [row[at] for row, _ in top[1:] if at < len(row)],
        places=body.places,
        delimited=True,
    )


def _rows(lines: io.TextIOBase, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and the number of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((row, reader.line_num) for row in reader)


class _Body:
    """The rows below the header."""

    def __init__(
        self, name: str, data: bytes, start: int, separator: str, lines: int, reading: ReadOptions
    ) -> None:
        self._name, self._data, self._start = name, data, start
        self._separator, self._lines_above, self._reading = separator, lines, reading

    def read(self, columns: Sequence[int]) -> list[pl.Series]:
        if self._start < len(self._data) and self._quotes_are_regular():
            with suppress(pl.exceptions.ComputeError):
                return self._read_in_chunks(columns)
        return self._read_by_row(columns)

    def places(self, rows: Sequence[int]) -> list[str]:
        lines: Sequence[int] = range(max(rows, default=0) + 1)
        if self._data.find(b'"', self._start) >= 0:
            lines = [0, *(last for _, last in islice(self._each_row(), len(lines)))]
        return [f"line {self._lines_above + lines[row] + 1}" for row in rows]

    def _each_row(self) -> Iterator[tuple[list[str], int]]:
        buffer = io.BytesIO(self._data)
        buffer.seek(self._start)
        return _rows(io.TextIOWrapper(buffer, "utf-8", newline="\n"), self._separator)

    def _quotes_are_regular(self) -> bool:
        """polars misreads a quote that neither starts nor ends its cell."""
        if self._data.find(b'"', self._start) < 0:
            return True
        data = np.frombuffer(self._data, "u1", offset=self._start - 1)
        quotes = np.flatnonzero(data == _QUOTE)
        beside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
        edges = list(f'{self._separator}"\r\n'.encode())
        return len(quotes) % 2 == 0 and bool(np.isin(data.take(beside, mode="clip"), edges).all())

    def _read_in_chunks(self, columns: Sequence[int]) -> list[pl.Series]:
        """Keeps only codes for columns that repeat, so that memory stays near the file's size."""
        data, start, parts = self._data, self._start, list[pl.DataFrame]()
        names = [str(at) for at in columns]
        kinds: dict[str, pl.Categorical] = {}
        while start < len(data):
            end = self._end_of_chunk(start)
            part = pl.scan_csv(
                data[start:end],
                has_header=False,
                separator=self._separator,
                schema={str(at): pl.String for at in range(max(columns) + 1)},
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                raise_if_empty=False,
            ).select(names)
            if not parts and end < len(data):
                top = part.head(10 * _ROWS_WORTH_ENCODING).collect()
                kinds = {c.name: new_categories() for c in top if c.n_unique() < 0.95 * len(c)}
            parts.append(part.cast(kinds).collect())  # type: ignore[arg-type]
            start = end
            self._reading.progress(f"Reading {self._name}", end, len(data))
        return pl.concat(parts, rechunk=True).get_columns()

    def _end_of_chunk(self, start: int) -> int:
        data, end, quotes = self._data, start, 0
        while end < len(data) and (end == start or quotes % 2):
            counted = end
            end = data.find(b"\n", max(end, start + _CHUNK_BYTES)) + 1 or len(data)
            if data.find(b'"', counted, end) >= 0:
                quotes += data.count(b'"', counted, end)
        return end

    def _read_by_row(self, columns: Sequence[int]) -> list[pl.Series]:
        cells: list[list[str]] = [[] for _ in columns]
        line, last_row = 0, [""]
        first_line = 0
        for row, last_line in self._each_row():
            for column, at in zip(cells, columns, strict=True):
                column.append(row[at] if at < len(row) else "")
            first_line, line, last_row = line + 1, last_line, row
        # A quote that is never closed swallows the rest of the file.
        if line > first_line and last_row[-1].count("\n") >= line - first_line:
            closed = self._data.rstrip().endswith(b'"')
            if not closed:
                place = f"{self._name} line {self._lines_above + first_line}"
                raise RatingsError(f"{place}: a quotation mark is never closed.")
        return [pl.Series(column, dtype=pl.String) for column in cells]
