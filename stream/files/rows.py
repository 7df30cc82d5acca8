"""A grid's rows as checked matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.faults import plays_itself
from stream.columns.matches import AWAY, HOME, SHOT_COUNTS, UNPLAYED, blank_matches
from stream.events.inputs import DEFAULT_POOL
from stream.files.checks import OVERFLOW, Fields
from stream.files.fields.details import details_of, extras_of, ids_in
from stream.files.fields.outcomes import endings_of
from stream.files.fields.skipped_rows import sift
from stream.files.fields.timing import are_timed, is_newest_first, times_of
from stream.files.formats.grid import Grid, in_blocks, in_parallel
from stream.files.layouts.header import layout_of
from stream.files.options import ReadOptions

_ROWS_IN_CACHE = 8192


@dataclass(frozen=True)
class Rows:
    """One file's matches, oldest first if the file was newest first."""

    name: str
    source: str
    dated: bool
    matches: Array
    teams: list[str]
    labels: list[str]
    pools: list[str]
    places: Callable[[Sequence[int]], list[str]]
    columns: dict[str, Array] = field(default_factory=dict)
    """Any of `pool`, `sequence`, `revision`, `odds`, and `row` where some have moved."""
    ids: pl.Series | None = None
    """The file's own, null where it gives none."""
    skipped: int = 0
    invalid: int = 0
    """How many of the skipped rows were bad."""
    lists_shootouts: bool = False
    in_order: bool = False
    """Known to be in order of time."""
    date_order: str | None = None
    """Whether the day or the month comes first, if the dates show it."""

    def take(self, rows: Array) -> Self:
        columns = {"row": rows} | {name: values[rows] for name, values in self.columns.items()}
        ids = None if self.ids is None else self.ids.gather(rows)
        return replace(self, matches=self.matches.take(rows), columns=columns, ids=ids)

    def place(self, index: int) -> str:
        row = int(self.columns["row"][index]) if "row" in self.columns else index
        return f"{self.name} {self.places([row])[0]}"


def read_rows(grid: Grid, source: str, pool: str | None, reading: ReadOptions) -> Rows:
    """`pool` is for rows that name none. May raise DatesInDoubt."""
    fields = Fields(grid, layout_of(grid.name, grid.header, reading))
    _check_shape(fields)
    teams, home, away = _teams(fields)
    times = times_of(fields, reading)
    endings = endings_of(fields, teams, home, away)
    values = {"home": home, "away": away} | endings._asdict()
    del values["called_off"]
    if fields.layout.winner_first:
        _order_by_name(values)
    labels = {"": 0}
    values |= details_of(fields, labels, source, reading) | (
        {} if times is None else {"played_at": times, "timed": are_timed(fields, times)}
    )
    pools: dict[str, int] = {pool or DEFAULT_POOL: 0}
    rows = Rows(
        grid.name,
        source,
        times is not None,
        columns=extras_of(fields, pools),
        ids=ids_in(fields, times, home, away),
        matches=_as_matches(values, fields.count),
        teams=list(teams),
        labels=list(labels),
        pools=list(pools),
        places=grid.places,
        in_order=times is None or bool((times[1:] >= times[:-1]).all()),
        lists_shootouts="first_shooter" in fields,
        date_order=fields.date_order,
    )
    kept, skipped, invalid = sift(fields, values, endings.called_off, reading)
    if kept is not None:
        rows = replace(rows.take(kept), skipped=skipped, invalid=invalid)
    if rows.dated and is_newest_first(rows.matches["played_at"]):
        return rows.take(np.arange(len(rows.matches))[::-1])
    if not rows.dated and "sequence" in rows.columns:
        return rows.take(np.argsort(rows.columns.pop("sequence"), kind="stable"))
    return rows


def _check_shape(fields: Fields) -> None:
    if fields.grid.broken:
        broken = np.isin(np.arange(fields.count), fields.grid.broken)
        fields.refuse(broken, "It is not a JSON object.")
    if OVERFLOW in fields and fields.columns[OVERFLOW].null_count() < fields.count:
        overflows = fields[OVERFLOW].parsed(bool, "?")
        reason = "It has more cells than the header. Put quotes round one that holds the separator."
        fields.refuse(overflows, reason)


def _teams(fields: Fields) -> tuple[dict[str, int], Array, Array]:
    in_parallel(fields.__getitem__, ("home", "away"), fields.count)
    names = {side: fields.checked_names(side, required=True) for side in ("home", "away")}
    teams = {name: at for at, name in enumerate(sorted({*names["home"], *names["away"]} - {""}))}
    home, away = (
        fields[side].spread([teams.get(n, 0) for n in names[side]], "i4") for side in names
    )
    fields.refuse(home == away, lambda row: plays_itself(fields["home"].at(row)))
    return teams, home, away


def _order_by_name(values: dict[str, Array]) -> None:
    """No model may learn that the first name wins, and a mended winner must keep the match's id."""
    swapped = values["home"] > values["away"]
    for one, other in (("home", "away"), ("home_score", "away_score")):
        first, second = values[one], values[other]
        values[one], values[other] = (
            np.where(swapped, second, first),
            np.where(swapped, first, second),
        )
    for side in ("outcome", "shootout"):
        values[side] = np.where(swapped & (values[side] == HOME), AWAY, values[side])


def _as_matches(values: dict[str, Array], count: int) -> Array:
    """Filled a block at a time, since each field's pass would otherwise fetch every row again."""
    blank = blank_matches(min(count, _ROWS_IN_CACHE))
    for name in [name for name, value in values.items() if not value.ndim]:
        blank[name] = values.pop(name)
    matches = np.empty(count, blank.dtype)

    def fill(rows: slice) -> None:
        block = matches[rows]
        block.view("u8")[:] = blank[: len(block)].view("u8")
        for name, column in values.items():
            block[name] = column[rows]

    in_blocks(fill, count, _ROWS_IN_CACHE)
    unplayed = np.flatnonzero(values["outcome"] == UNPLAYED)
    for name in ("weight", "shootout", *SHOT_COUNTS):  # A fixture has none of these.
        matches[name][unplayed] = blank_matches(1)[name]
    return matches
