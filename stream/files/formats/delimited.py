"""CSV and its kin: any of the usual separators, under any title. polars reads every cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.files.formats.grid import SAMPLE_ROWS, Grid, first_texts, new_categories
from stream.files.formats.opening import Document
from stream.files.layouts.header import HEADER_ROWS, header_among
from stream.files.options import ReadOptions

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1 << 19
_CHUNK_BYTES = 1 << 24
_ROWS_WORTH_ENCODING = 20_000
_QUOTE, _NEWLINE = b'"\n'
_LONE_RETURN = re.compile(rb"\r+\n|\r")
_QUOTED = re.compile(rb'(?<![^,;\t|\n ])"(?:[^"]|"")*+"(?![^,;\t|\r\n ])')
_AS_SPACES = bytes.maketrans(b',;\t|\n"', b"      ")


def delimited_grid(document: Document, reading: ReadOptions) -> Grid:
    name, data = document
    rows = _count(data, _NEWLINE)
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        reading.check_size(name, rows=data.count(b"\r") // 2)
        data = _LONE_RETURN.sub(b"\n", data)
        rows = _count(data, _NEWLINE)
    reading.check_size(name, rows=rows - 1)
    # With the insides of quotes blanked, a line is a row and each separator ends a cell.
    head = _QUOTED.sub(lambda cell: cell[0].translate(_AS_SPACES), data[:_HEAD_BYTES])
    lines = head.split(b"\n", HEADER_ROWS + SAMPLE_ROWS)[: HEADER_ROWS + SAMPLE_ROWS]
    headers = {
        mark: header_among([line.decode(errors="ignore").split(mark) for line in lines], reading)
        for mark in [mark for mark in _SEPARATORS if mark.encode() in head] or ","
    }
    separator = max(headers, key=lambda mark: (headers[mark].recognised, len(headers[mark].names)))
    header = headers[separator]
    reading.check_size(name, columns=len(header.names))
    start = sum(len(line) + 1 for line in lines[: header.row])
    table = _Table(name, data, start, separator, reading)
    if b'"' in data and (b' "' in data or b'" ' in data):
        mark = re.escape(separator.encode())
        padding = rb'(?<=%s) +(?="[^"])|(?<=[^"]") +(?=%s|\r?\n)' % (mark, mark)
        table = _Table(
            name, data[:start] + re.sub(padding, b"", data[start:]), start, separator, reading
        )
    return table.grid(len(header.names), headless=header.missing, rows=rows)


def _count(data: bytes, byte: int) -> int:
    """Five times as fast as `bytes.count`."""
    every, size = np.frombuffer(data, "u1"), 1 << 18
    return sum(
        int(np.count_nonzero(every[at : at + size] == byte)) for at in range(0, len(data), size)
    )


@dataclass(frozen=True)
class _Table:
    """The rows from the header down."""

    name: str
    data: bytes
    start: int
    separator: str
    reading: ReadOptions

    def grid(self, width: int, *, headless: bool, rows: int) -> Grid:
        self._check_quotes()
        body = self.start if headless else self._end_of_row(self.start)
        if headless:
            header = [str(at + 1) for at in range(width)]
        else:
            header = list(self._parsed(self.start, body, range(width)).fill_null("").row(0))
        while header and not header[-1].strip():
            header.pop()
        end = body
        for _ in range(SAMPLE_ROWS):
            end = self._end_of_row(end) if end < body + _CHUNK_BYTES else end
        top = self._parsed(body, end, range(width + 1))
        return Grid(
            self.name,
            header,
            read=lambda columns: self._read(body, columns),
            sample=lambda at: first_texts(top[:, at]),
            places=lambda chosen: self._places(body, chosen),
            rows=rows,
            delimited=True,
            headless=headless,
        )

    @cached_property
    def _quotes(self) -> Array:
        if self.data.find(b'"', self.start) < 0:
            return np.zeros(0, "i8")
        self.reading.check_size(self.name, cells=_count(self.data, _QUOTE) // 8)
        return self._offsets(_QUOTE, self.start)

    def _offsets(self, byte: int, start: int) -> Array:
        return start + np.flatnonzero(np.frombuffer(self.data, "u1")[start:] == byte)

    def _check_quotes(self) -> None:
        """A stray one would join rows: only a quoted cell may hold a line break."""
        if not len(quotes := self._quotes):
            return
        breaks = np.append(self._offsets(_NEWLINE, self.start), len(self.data))
        before = np.searchsorted(quotes, breaks)
        for opening in dict.fromkeys(before[before % 2 == 1].tolist()):
            at = int(quotes[opening - 1])
            edges = f'{self.separator}"\r\n'.encode()
            after = quotes[opening] + 1 if opening < len(quotes) else 0
            closes = after and self.data[after : after + 1] in edges
            if not closes or (at > self.start and self.data[at - 1] not in edges):
                raise self._refusal(at, "a quotation mark is never closed")

    def _refusal(self, offset: int, problem: str) -> RatingsError:
        line = self.data.count(b"\n", 0, offset) + 1
        return RatingsError(
            f"{self.name} line {line}: {problem}. Put quotes round the whole cell, and double "
            "any inside it."
        )

    def _end_of_row(self, offset: int) -> int:
        """Just past the row that holds the offset."""
        while (offset := self.data.find(b"\n", offset) + 1) and self._is_quoted(offset):
            offset = int(self._quotes[np.searchsorted(self._quotes, offset)])
        return offset or len(self.data)

    def _is_quoted(self, offset: int) -> bool:
        return bool(len(self._quotes) and np.searchsorted(self._quotes, offset) % 2)

    def _parsed(
        self, start: int, end: int, columns: Sequence[int], categories: object = None
    ) -> pl.DataFrame:
        try:
            return (
                pl.scan_csv(
                    self.data[start:end],
                    has_header=False,
                    separator=self.separator,
                    schema={str(at): pl.String for at in range(max(columns) + 1)},
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                    raise_if_empty=False,
                )
                .select(map(str, columns))
                .cast(categories or {})  # type: ignore[arg-type]
                .collect()
            )
        except pl.exceptions.ComputeError:
            mark = re.escape(self.separator.encode())
            cell = rb'(?:"(?:[^"]|"")*+"|[^"\n%s]*+)' % mark
            good = re.compile(rb"(?:%s(?:%s|\r?\n))*+" % (cell, mark)).match(self.data, start)
            raise self._refusal(
                good.end() if good else start, "a quotation mark is out of place"
            ) from None

    def _read(self, start: int, columns: Sequence[int]) -> list[pl.Series]:
        """Keeps only codes for columns that repeat, so that memory stays near the file's size."""
        size, parts, kinds = len(self.data), list[pl.DataFrame](), {}
        if size - start > _CHUNK_BYTES:
            top = self._parsed(start, self._end_of_row(start + _CHUNK_BYTES // 16), columns)
            top = top.head(_ROWS_WORTH_ENCODING)
            kinds = {c.name: new_categories() for c in top if c.n_unique() < 0.95 * len(c)}
        while start < size or not parts:
            end = self._end_of_row(start + _CHUNK_BYTES)
            parts.append(self._parsed(start, end, columns, kinds))
            start = end
            self.reading.progress(f"Reading {self.name}", end, size)
        return pl.concat(parts, rechunk=True).get_columns()

    def _places(self, body: int, rows: Sequence[int]) -> list[str]:
        first = self.data.count(b"\n", 0, body) + 1
        if not len(self._quotes) or not rows:
            return [f"line {first + row}" for row in rows]
        ends_row = np.searchsorted(self._quotes, self._offsets(_NEWLINE, body)) % 2 == 0
        lines = np.append(0, np.flatnonzero(ends_row) + 1)
        return [f"line {first + lines[row]}" for row in rows]
