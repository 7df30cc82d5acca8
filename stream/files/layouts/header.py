"""Finding the header among a table's first rows, by its names alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stream.files.cells.dates import looks_like_a_date
from stream.files.cells.words import plain
from stream.files.layouts.claims import Claims
from stream.files.layouts.players import entrant_columns, side_columns
from stream.files.layouts.sides import pair_candidates
from stream.files.layouts.spec import LayoutSpec, built_in
from stream.files.options import ReadOptions

HEADER_ROWS = 30
"""How far down a header may be."""
_NUMBER = re.compile(r"-?\d*[.,]?\d+|\d+\s?[-–:]\s?\d+")


class Header(NamedTuple):
    row: int
    names: list[str]
    recognised: bool
    missing: bool = False
    """That row is a match, and the columns are called by their positions."""

    @property
    def rows_above(self) -> int:
        """Of the first match."""
        return self.row + (not self.missing)


def header_among(rows: Sequence[Sequence[str]], reading: ReadOptions) -> Header:
    """The first row that names the sides; or else the likeliest header."""
    stated = reading.layout.header if reading.layout else None
    top = rows[:HEADER_ROWS]
    for at, row in enumerate(top if stated is not False else ()):
        # Lower down, "A" and "B" are more likely teams than the names of columns.
        if len(row) > 1 and is_header(row, reading, letters=not at) and not _holds_values(row):
            return Header(at, list(row), True)
    widths = [sum(bool(cell.strip()) for cell in row) for row in top]
    at = next(at for at, width in enumerate(widths) if 2 * width > max(widths) - 1)
    if stated is False or (stated is None and _is_a_match(rows[at], rows[at + 1 :])):
        names = [str(number + 1) for number in range(max(map(len, rows[at:])))]
        return Header(at, names, False, missing=True)
    return Header(at, list(rows[at]), False)


def is_header(names: Sequence[str], reading: ReadOptions, *, letters: bool = True) -> bool:
    sources = [
        *reading.columns.values(),
        *(reading.layout.columns.values() if reading.layout else ()),
    ]
    texts = (source for source in sources if isinstance(source, str) and not source.isdecimal())
    if wanted := {plain(text.partition("[")[0]) for text in texts} - {""}:
        found = wanted & set(map(plain, names))
        if len(found) > 1 or (found and not reading.layout):
            return found == wanted or bool(reading.layout)
    if recognised_layout(names):
        return True
    claims = Claims(names, {}, lambda _: [])
    pairs = (sides for sides, _ in pair_candidates(claims))
    return any(letters or sides.first[1:] for sides in pairs) or bool(
        side_columns(claims) or entrant_columns(claims)
    )


def recognised_layout(names: Sequence[str]) -> LayoutSpec | None:
    present = set(map(plain, names))
    fitting = (
        spec
        for spec in built_in().values()
        if spec.recognise and present.issuperset(map(plain, spec.recognise))
    )
    return max(fitting, key=lambda spec: len(spec.recognise), default=None)


def _holds_values(row: Sequence[str]) -> bool:
    """Periods or rounds may head columns, but not beside a date or teams called A and B."""
    cells = [cell.strip() for cell in row]
    has_letters = any(len(cell) == 1 and cell.isalpha() for cell in cells)
    return has_letters and any(map(_NUMBER.fullmatch, cells)) and len(cells) < 8


def _is_a_match(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    cells = [cell.strip() for cell in row]
    if cells in ([str(at + start) for at in range(len(cells))] for start in (0, 1)):
        return False  # A frame's columns, numbered.
    later = {cell.strip() for other in below if other != row for cell in other}
    values = sum(bool(_NUMBER.fullmatch(cell)) or looks_like_a_date(cell) for cell in cells[:100])
    return 5 * values >= len(cells) or 2 * sum(cell in later for cell in cells if cell) >= len(
        cells
    )
