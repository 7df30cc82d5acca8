"""A grid's columns by field, and the faults found in its rows."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.events.inputs import clean_name
from stream.files.cells.formulas import restored
from stream.files.formats.grid import Cells, Grid, as_text
from stream.files.layouts.header import Layout
from stream.files.options import ReadOptions, text_fault

MOST_LISTED = 20
OVERFLOW = "overflow"
_NO_BREAK_SPACE = "\u00a0"  # Comes with names copied from a web page.


class Fields:
    """Notes the first fault of each row."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self.grid, self.layout = grid, layout
        places = layout.columns | ({OVERFLOW: len(grid.header)} if grid.delimited else {})
        wanted = sorted(set(places.values()))
        read = dict(zip(wanted, grid.read(wanted), strict=True))
        self.columns = {field: read[at] for field, at in places.items()}
        self.count = len(self.columns["home"])
        self.date_order: str | None = None
        """Whether the day or the month comes first, once the dates have shown it."""
        self._cells: dict[str, Cells] = {}
        self.faults: list[tuple[Array, Callable[[int], str]]] = []

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    def __getitem__(self, field: str) -> Cells:
        if field not in self._cells:
            self._cells[field] = Cells.of(self.columns[field])
        return self._cells[field]

    def alias(self, field: str, like: str, column: pl.Series) -> None:
        """Fill a field from another's column, whose name its messages will use."""
        self.columns[field], self.layout.columns[field] = column, self.layout.columns[like]

    def sample(self, field: str) -> list[str]:
        return self.grid.sample(self.layout.columns[field])

    def title(self, field: str) -> str:
        """The column's name in the file."""
        return self.grid.header[self.layout.columns[field]].strip() or field

    def names(self, field: str) -> list[str]:
        """Each text of a column, as the name that it stands for."""
        texts = map(restored, self[field].texts) if self.grid.delimited else self[field].texts
        return [clean_name(text.replace(_NO_BREAK_SPACE, " ")) for text in texts]

    def checked_names(self, field: str, *, required: bool) -> list[str]:
        names, title, cells = self.names(field), self.title(field), self[field]
        faults = [text_fault(title, name) if name or required else None for name in names]
        if any(faults):
            mask = cells.spread([bool(fault) for fault in faults], "?")
            self.refuse(mask, lambda row: faults[int(cells.codes[row])] or "")
        return names

    def refuse(self, mask: Array, reason: str | Callable[[int], str]) -> None:
        if mask.any():
            self.faults.append((mask, (lambda _: reason) if isinstance(reason, str) else reason))

    def refuse_cells(self, mask: Array, field: str, wanted: str) -> None:
        def reason(row: int) -> str:
            return f'{self.title(field)} is "{self.text(field, row)[:80]}", not {wanted}'

        self.refuse(mask, reason)

    def text(self, field: str, row: int) -> str:
        return (as_text(self.columns[field].slice(row, 1))[0] or "").strip()

    def numbers(self, field: str) -> Array:
        """NaN where a cell holds none."""
        column = self.columns[field]
        if not column.dtype.is_numeric():
            text = as_text(column).str.strip_chars().str.replace(",", ".", literal=True)
            column = text.cast(pl.Float64, strict=False)
        return column.cast(pl.Float64).fill_null(np.nan).to_numpy()

    @cached_property
    def unused(self) -> dict[str, list[str]]:
        """The first few filled cells of each column that has no field."""
        used = set(self.layout.columns.values())
        samples = (
            (name, [cell.strip() for cell in self.grid.sample(at) if cell.strip()])
            for at, name in enumerate(self.grid.header[:100])
            if at not in used
        )
        return {name: cells for name, cells in samples if cells}


def report_bad_rows(listed: Sequence[str], count: int, reading: ReadOptions) -> None:
    """Stop, or warn if the user asked to go on. Each of `listed` gives a place and a reason."""
    if not count:
        return
    lines = list(listed[:MOST_LISTED])
    if count > len(lines):
        lines.append(f"… and {count - len(lines):,} more.")
    rows = "1 bad row" if count == 1 else f"{count:,} bad rows"
    if reading.skip_invalid:
        reading.warn("\n".join([f"Skipped {rows}:", *lines]))
    else:
        them = "it" if count == 1 else "them"
        advice = f"Mend the {rows}, or pass --skip-invalid to go on without {them}."
        raise RatingsError("\n".join([*lines, advice]))
