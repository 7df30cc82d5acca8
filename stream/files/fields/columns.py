"""A grid's columns by field, and the faults found in its rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.events.inputs import clean_name
from stream.files.cells.formulas import restored
from stream.files.formats.grid import Cells, Grid, as_text, text_of
from stream.files.layouts.guess import Layout
from stream.files.layouts.spec import Constant, field_called
from stream.files.options import ReadOptions, text_fault

OVERFLOW = "overflow"
_NO_BREAK_SPACE = "\u00a0"  # Comes with names copied from a web page.
_MOST_SAMPLED = 300
_AS_READ = {"white": "home", "team": "home", "black": "away", "opponent": "away", "loser": "away"}


class Fault(NamedTuple):
    mask: Array
    reason: Callable[[int], str]
    advice: str = ""
    """For when so many rows have it that the reading is in doubt."""
    rows: Mapping[int, int] = {}
    """The row to blame, for a match that has several."""


class Fields:
    def __init__(self, grid: Grid, layout: Layout, reading: ReadOptions) -> None:
        self.grid, self.layout, self.reading = grid, layout, reading
        places = layout.columns | ({OVERFLOW: len(grid.header)} if grid.delimited else {})
        wanted = sorted(set(places.values()))
        reading.check_size(grid.name, rows=grid.rows - 1, cells=grid.rows * len(wanted))
        read = dict(zip(wanted, grid.read(wanted), strict=True))
        self.columns = {field: read[at] for field, at in places.items()}
        self.count = len(read[wanted[0]])
        self.rows: Array | None = None
        """The grid's row for each match, where a match has several."""
        self.faults: list[Fault] = []
        self._cells: dict[str, Cells] = {}
        for name, values in layout.spec.values.items():
            for field in self._fields_called(name):
                self._translate(field, values)

    def _fields_called(self, name: str) -> list[str]:
        if name == "teams":
            return [field for side in self.layout.players for field in side]
        field = field_called(name)
        if field == "winner":
            field = "home" if self.layout.winner_first else "outcome"
        return [field] if (field := _AS_READ.get(field, field)) in self else []

    def _translate(self, field: str, values: Mapping[str, Constant]) -> None:
        new, cells = {key.casefold(): text_of(value) for key, value in values.items()}, self[field]
        texts = [new.get(text.casefold(), text and new.get("*", text)) for text in cells.texts]
        self.alias(field, field, pl.Series(texts, dtype=pl.String).gather(cells.codes))

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    def __getitem__(self, field: str) -> Cells:
        if field not in self._cells:
            self._cells[field] = Cells.of(self.columns[field])
        return self._cells[field]

    def alias(self, field: str, like: str, column: pl.Series | None = None) -> None:
        """Fill a field from another's column, whose name its messages will use."""
        self.columns[field] = self.columns[like] if column is None else column
        self.layout.columns[field] = self.layout.columns[like]
        self._cells.pop(field, None)

    def exchange(self, one: str, other: str) -> None:
        for table in (self.columns, self.layout.columns):
            table[one], table[other] = table[other], table[one]  # type: ignore[assignment]
        self._cells.pop(one, None)
        self._cells.pop(other, None)

    def drop(self, *fields: str) -> None:
        """Their values show that these columns are something else."""
        for field in fields:
            self.columns.pop(field, None)
            self.layout.columns.pop(field, None)

    def gather(self, matches: Array, firsts: Array) -> None:
        """From a row for each player to one for each match. Rows of no match have −1."""
        faults, self.faults = self.faults, []
        self.rows, self.count, self._cells = firsts, len(firsts), {}
        for fault in faults:
            rows = np.flatnonzero(fault.mask & (matches >= 0))[::-1]
            blamed = dict(zip(matches[rows].tolist(), rows.tolist(), strict=True))
            # A reason reads its cells by row, so the first few are worded before those go.
            reasons = {match: fault.reason(blamed[match]) for match in sorted(blamed)[:100]}
            self.refuse_matches(blamed, lambda m, known=reasons: known.get(m, "It is bad."))  # type: ignore[misc]
        self.columns = {field: column.gather(firsts) for field, column in self.columns.items()}
        self._cells = {}

    def title(self, field: str) -> str:
        """The column's name in the file."""
        at = self.layout.columns[field]
        title = self.grid.header[at].strip()
        return f"column {at + 1}" if self.grid.headless or not title else title

    def choice(self, field: str) -> str | int:
        """What a user would pass to name the field's column."""
        header, at = self.grid.header, self.layout.columns[field]
        return (
            header[at].strip() if header[at].strip() and header.count(header[at]) == 1 else at + 1
        )

    def names(self, field: str) -> list[str]:
        """Each text of a column, as the name that it stands for."""
        return self.as_names(self[field].texts)

    def as_names(self, texts: Sequence[str]) -> list[str]:
        each = map(restored, texts) if self.grid.delimited else texts
        return [clean_name(text.replace(_NO_BREAK_SPACE, " ")) for text in each]

    def checked_names(self, field: str, *, required: bool) -> list[str]:
        names, title, cells = self.names(field), self.title(field), self[field]
        faults = [text_fault(title, name) if name or required else None for name in names]
        if any(faults):
            mask = cells.spread([bool(fault) for fault in faults], "?")
            self.refuse(mask, lambda row: faults[int(cells.codes[row])] or "")
        return names

    def refuse(self, mask: Array, reason: str | Callable[[int], str], advice: str = "") -> None:
        if mask.any():
            worded = (lambda _: reason) if isinstance(reason, str) else reason
            self.faults.append(Fault(mask, worded, advice))

    def refuse_cells(self, mask: Array, field: str, wanted: str, advice: str = "") -> None:
        column, title = self.columns[field], self.title(field)

        def reason(row: int) -> str:
            text = (as_text(column.slice(row, 1))[0] or "").strip()
            return f'{title} is "{text[:80]}", not {wanted}'

        self.refuse(mask, reason, advice)

    def refuse_matches(self, rows: Mapping[int, int], reason: Callable[[int], str]) -> None:
        """`rows` has the grid's row to blame for each match."""
        if rows:
            mask = np.zeros(self.count, bool)
            mask[list(rows)] = True
            self.faults.append(Fault(mask, reason, rows=rows))

    def row_of(self, match: int) -> int:
        return match if self.rows is None else int(self.rows[match])

    def place(self, match: int) -> str:
        return self.grid.places([self.row_of(match)])[0]

    def warn_of(self, mask: Array, message: str) -> None:
        """`message` has {} where "2 rows" goes, and the place of the first is added."""
        if count := int(np.count_nonzero(mask)):
            rows, first = ("1 row", "") if count == 1 else (f"{count:,} rows", "the first ")
            what, _, advice = message.replace("{}", rows, 1).partition("\n")
            place = f"{first}at {self.place(int(np.argmax(mask)))}"
            self.reading.warn(f"{self.grid.name}: {what}, {place}. {advice}".strip())

    def numbers(self, field: str) -> Array:
        """NaN where a cell holds none."""
        return numbers_in(self.columns[field])

    def unused_places(self) -> list[int]:
        used = set(self.layout.columns.values())
        used |= {at for added in used for at in self.grid.derived_from.get(added, ())}
        added = self.grid.derived_from
        return [at for at in range(len(self.grid.header)) if at not in used and at not in added]

    @cached_property
    def unused(self) -> dict[str, list[str]]:
        """The first few filled cells of each column that has no field."""
        samples = (
            (self.grid.header[at], [cell.strip() for cell in self.grid.sample(at) if cell.strip()])
            for at in self.unused_places()[:_MOST_SAMPLED]
        )
        return {name: cells for name, cells in samples if cells}


def numbers_in(column: pl.Series) -> Array:
    if not column.dtype.is_numeric():
        text = as_text(column).str.strip_chars().str.replace(",", ".", literal=True)
        column = text.cast(pl.Float64, strict=False)
    return column.cast(pl.Float64).fill_null(np.nan).to_numpy()
