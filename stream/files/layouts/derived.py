"""A grid with the columns that a layout or the user names, worked out if need be."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from stream.errors import RatingsError, UnknownNameError, option
from stream.files.cells.words import plain
from stream.files.formats.grid import SAMPLE_ROWS, Grid, as_text, first_texts, text_column, text_of
from stream.files.layouts.paths import values_at
from stream.files.layouts.spec import Derived, LayoutSpec, Source, field_called

_SIDES = {"home", "away", "loser", "white", "black", "team", "opponent"}


class _Column(NamedTuple):
    title: str
    value: pl.Expr
    """Over the grid's own columns, each called by its place."""


def with_named_columns(
    grid: Grid, spec: LayoutSpec, given: Mapping[str, str | int]
) -> tuple[Grid, dict[str, int | None]]:
    """The grid, widened; and the place of each field that is named, or None to ignore it."""
    finder = _Finder(grid)
    places: dict[str, int | None] = {}
    for field, constant in spec.constants.items():
        places[field_called(field)] = finder.place(_Column(field, pl.lit(text_of(constant))))
    for sources, optional in ((spec.columns, bool(spec.recognise)), (given, False)):
        if len(_SIDES.intersection(map(field_called, sources))) > 1:
            places = {field: at for field, at in places.items() if field not in _SIDES}
        for name, source in sources.items():
            field, listed = field_called(name), source if isinstance(source, list) else [source]
            if found := [column for each in listed if (column := finder.find(each))]:
                values = [column.value for column in found]
                merged = _Column(found[0].title, pl.coalesce(v.replace("", None) for v in values))
                places[field] = finder.place(merged if found[1:] else found[0])
            elif listed in ([], [""]):
                places[field] = None
            elif not optional:
                raise finder.missing(listed[0])
    _refuse_repeated_titles(grid, given)
    kept = []
    for name, wanted in spec.keep.items():
        if not (column := finder.find(name)):
            raise finder.missing(name)
        texts = [text_of(v).lower() for v in (wanted if isinstance(wanted, list) else [wanted])]
        kept.append(column.value.str.to_lowercase().is_in(texts))
    if not kept:
        return finder.widened(), places
    at = finder.place(_Column("", pl.all_horizontal(kept)))
    return _only_where(finder.widened(), at), places


def _refuse_repeated_titles(grid: Grid, given: Mapping[str, str | int]) -> None:
    """Both fields would get the first column of that name."""
    for title, uses in Counter(plain(str(name)) for name in given.values()).items():
        places = [at for at, name in enumerate(grid.header, 1) if plain(name) == title]
        if title and uses > 1 and places[1:]:
            fields = [field for field, name in given.items() if plain(str(name)) == title]
            by_place = option("columns", dict(zip(fields, places, strict=False)))
            raise RatingsError(
                f'{grid.name} has {len(places)} columns called "{grid.header[places[0] - 1]}". '
                f"Name them by position, as in {by_place}."
            )


class _Finder:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._added = grid, list[_Column]()
        self._nested: dict[str, pl.Series] = {}

    def find(self, source: Source) -> _Column | None:
        if not isinstance(source, Derived):
            return self._named(str(source).strip())
        found = [self._named(str(part)) for part in source.sum or source.join or [source.column]]
        parts = [part for part in found if part]
        if len(parts) < len(found):
            return None
        title, values = " + ".join(part.title for part in parts), [part.value for part in parts]
        if source.sum:
            numbers = (value.cast(pl.Float64, strict=False) for value in values)
            total = pl.sum_horizontal(numbers, ignore_nulls=False)
            if source.less and (less := self._named(str(source.less))):
                total -= less.value.cast(pl.Float64, strict=False).fill_null(0)
            return _Column(title, total.cast(pl.String).str.strip_suffix(".0"))
        value = pl.concat_str(values, separator=" ", ignore_nulls=True)
        value = value.str.extract(source.pattern) if source.pattern else value
        return _Column(title, source.prefix + value.replace("", None))

    def _named(self, name: str) -> _Column | None:
        if (at := self._place_of(name)) is not None:
            return _Column(self._grid.header[at], pl.col(str(at)))
        head, bracket, rest = name.partition("[")
        if not bracket or (at := self._place_of(head)) is None:
            return None
        grid = self._grid
        values = grid.nested(at) if grid.nested else grid.read([at])[0].to_list()
        found = [list(values_at(value, bracket + rest)) for value in values]
        cells = [each if "[*]" in name else each[0] if each else None for each in found]
        self._nested[f"path {name}"] = text_column(cells, grid.name).str.strip_chars()
        return _Column(name, pl.col(f"path {name}"))

    def _place_of(self, name: str) -> int | None:
        header = self._grid.header
        for spelling in (str.strip, plain):
            if (wanted := spelling(name)) and wanted in (names := list(map(spelling, header))):
                return names.index(wanted)
        is_position = name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(header)
        return int(name) - 1 if is_position else None

    def missing(self, source: Source) -> RatingsError:
        if isinstance(source, Derived):
            parts = source.sum or source.join or [source.column]
            source = next(part for part in parts if not self._named(str(part)))
        kind = f"column in {self._grid.name} called"
        return UnknownNameError(kind, str(source), filter(None, self._grid.header))

    def place(self, column: _Column) -> int:
        if column.value.meta.is_column() and (name := column.value.meta.output_name()).isdigit():
            return int(name)
        self._added.append(column)
        return len(self._grid.header) + len(self._added) - 1

    def widened(self) -> Grid:
        grid, width = self._grid, len(self._grid.header)
        if not self._added:
            return grid

        def own(at: int) -> int:
            return min(at, width)  # Any overflow now follows the added columns.

        def read(chosen: Sequence[int], get: Callable[..., list[pl.Series]]) -> list[pl.Series]:
            added = {at: self._added[at - width] for at in chosen if at - width in places}
            roots = {name for column in added.values() for name in column.value.meta.root_names()}
            needed = {int(name) for name in roots if name.isdigit()}
            wanted = sorted({own(at) for at in chosen if at not in added} | needed | {0})
            columns = dict(zip(wanted, get(wanted), strict=True))
            frame = pl.DataFrame(
                {str(at): as_text(columns[at]).str.strip_chars() for at in needed | {0}}
                | {name: cells.head(len(columns[0])) for name, cells in self._nested.items()}
            )
            try:
                frame = frame.with_columns(c.value.alias(str(at)) for at, c in added.items())
            except pl.exceptions.PolarsError as error:
                raise RatingsError(
                    f"The layout cannot be applied to {grid.name}: {error}"
                ) from None
            return [frame[str(at)] if at in added else columns[own(at)] for at in chosen]

        def samples(chosen: Sequence[int]) -> list[pl.Series]:
            return [pl.Series(grid.sample(at)[:SAMPLE_ROWS], dtype=pl.String) for at in chosen]

        places = range(len(self._added))
        return replace(
            grid,
            header=[*grid.header, *(column.title for column in self._added)],
            read=lambda chosen: read(chosen, grid.read),
            sample=lambda at: (
                first_texts(read([at], samples)[0]) if at >= width else grid.sample(at)
            ),
            derived_from={
                width + at: [int(n) for n in column.value.meta.root_names() if n.isdigit()]
                for at, column in enumerate(self._added)
            },
        )


def _only_where(grid: Grid, at: int) -> Grid:
    rows = grid.read([at])[0].fill_null(False).arg_true()

    def read(chosen: Sequence[int]) -> list[pl.Series]:
        return [column.gather(rows) for column in grid.read(chosen)]

    return replace(
        grid,
        read=read,
        sample=lambda column: first_texts(read([column])[0]),
        places=lambda chosen: grid.places(rows.gather(list(chosen)).to_list()) if chosen else [],
        broken={},
    )
