"""A grid's rows as checked matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.annotations import OwnLabels, PairedNumbers
from stream.columns.matches import MISSING, SHOT_COUNTS, UNPLAYED, blank_matches
from stream.columns.participants import Lineups
from stream.events.inputs import DEFAULT_POOL
from stream.files.fields.annotations import annotations_of
from stream.files.fields.columns import OVERFLOW, Fields
from stream.files.fields.details import details_of, extras_of, ids_in
from stream.files.fields.mirrors import borrow_scores, may_have_mirrors, mirrored_rows
from stream.files.fields.results.outcomes import Endings, endings_of
from stream.files.fields.results.placeholders import without_placeholders
from stream.files.fields.sides.entrant_rows import from_rows
from stream.files.fields.sides.lineups import lineups_of
from stream.files.fields.sides.names import Players, players_of
from stream.files.fields.sides.side_columns import from_columns
from stream.files.fields.skipped_rows import columns_read, sift, warn_of_repeats
from stream.files.fields.timing import When, match_order, when_played
from stream.files.fields.unread import check_unread
from stream.files.fields.venues import oriented, venues_of
from stream.files.formats.grid import Grid, in_blocks
from stream.files.layouts.guess import Shape, layout_of
from stream.files.options import ReadOptions

_ROWS_IN_CACHE = 8192


class HowRead(NamedTuple):
    layout: str | None
    """The name of the built-in layout, or of the user's."""
    columns: dict[str, str]
    """Each field's column."""
    unused: list[str]
    remarks: list[str]
    """Such as "a row for each side"."""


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
    how_read: HowRead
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
    lineups: Lineups | None = None
    """What a match's `lineup` numbers, if any match is not one team against another."""
    is_arena: bool = False
    """The rows are votes between two models."""
    own_labels: OwnLabels = field(default_factory=dict)
    """The columns that were not read. Each takes `file_rows`."""
    paired_numbers: PairedNumbers = field(default_factory=dict)
    published: Callable[[], set[str]] = set
    """The names of the labels and numbers that go into events."""

    def file_rows(self, indices: Array) -> Array:
        """Where some of the matches are in the file."""
        return self.columns["row"][indices] if "row" in self.columns else indices

    def take(self, rows: Array) -> Self:
        columns = {"row": rows} | {name: values[rows] for name, values in self.columns.items()}
        ids = None if self.ids is None else self.ids.gather(rows)
        return replace(self, matches=self.matches.take(rows), columns=columns, ids=ids)

    def place(self, index: int) -> str:
        row = int(self.columns["row"][index]) if "row" in self.columns else index
        return f"{self.name} {self.places([row])[0]}"


def read_rows(grid: Grid, source: str, pool: str | None, reading: ReadOptions) -> Rows:
    """`pool` is for rows that name none. May raise DatesInDoubt."""
    # 1. Which column is which.
    fields = Fields(*layout_of(grid, reading), reading)
    _check_shape(fields)
    # 2. When each match was, who played, and how it ended.
    when, players, endings = _results(fields)
    reading.check_size(grid.name, teams=len(players.teams))
    times, venues = when.times, venues_of(fields, players)
    mirrors = np.zeros(fields.count, bool)
    if may_have_mirrors(fields, venues):
        mirrors = mirrored_rows(fields, players, times, endings, venues)
    labels, pools = {"": 0}, {pool or DEFAULT_POOL: 0}
    values = {"home": players.home, "away": players.away} | endings._asdict()
    called_off = values.pop("called_off")
    values |= details_of(fields, labels, source)
    values |= {} if times is None else {"played_at": times, "timed": when.timed}
    swapped = oriented(fields, players, venues, values)
    columns = extras_of(fields, pools, swapped) | (
        {} if fields.rows is None else {"row": fields.rows}
    )
    ids = ids_in(fields, times, values["home"], values["away"])
    # 3. Check the reading against the rest of the file.
    check_unread(fields, players)
    kept, skipped, invalid = sift(fields, values, called_off, mirrors)
    if ids is None and players.entrants is None:
        warn_of_repeats(fields, values, kept)
    lineups = None
    if players.entrants is not None:
        values["lineup"], lineups = lineups_of(players.entrants, values, swapped, kept)
        values["shootout"] = np.where(values["lineup"], MISSING, values["shootout"])
    own_labels, paired_numbers, published = annotations_of(fields, swapped)
    rows = Rows(
        grid.name,
        source,
        times is not None,
        columns=columns,
        ids=ids,
        matches=_as_matches(values, fields.count),
        teams=list(players.teams),
        labels=list(labels),
        pools=list(pools),
        places=fields.grid.places,
        how_read=_how_read(fields, players, when, mirrored=bool(mirrors.any())),
        skipped=skipped,
        invalid=invalid,
        in_order=times is None or bool((times[1:] >= times[:-1]).all()),
        lists_shootouts="first_shooter" in fields,
        date_order=when.date_order,
        lineups=lineups,
        is_arena=fields.layout.is_arena,
        own_labels=own_labels,
        paired_numbers=paired_numbers,
        published=published,
    )
    # 4. Put the matches that share a time in order.
    if (order := match_order(fields, kept, times)) is not None:
        rows = rows.take(order)
    if not rows.dated and "sequence" in rows.columns:
        return rows.take(np.argsort(rows.columns.pop("sequence"), kind="stable"))
    return rows


def _check_shape(fields: Fields) -> None:
    if broken := fields.grid.broken:
        fields.refuse(np.isin(np.arange(fields.count), list(broken)), broken.__getitem__)
    if OVERFLOW in fields and fields.columns[OVERFLOW].null_count() < fields.count:
        overflows = fields[OVERFLOW].parsed(bool, "?")
        reason = "It has more cells than the header. Put quotes round one that holds the separator."
        fields.refuse(overflows, reason)


def _results(fields: Fields) -> tuple[When, Players, Endings]:
    if fields.layout.shape == Shape.ROW_FOR_EACH:
        when = when_played(fields)
        players, endings = from_rows(fields, when.times)
        if when.times is not None:
            timed = when.timed[fields.rows] if when.timed.ndim else when.timed
            when = when._replace(times=when.times[fields.rows], timed=timed)
        return when, players, endings
    players = players_of(fields)
    when = when_played(fields)
    if fields.layout.shape == Shape.MANY_SIDES:
        return when, *from_columns(fields, players)
    if fields.layout.one_sided:
        borrow_scores(fields, players, when.times)
    return when, players, without_placeholders(fields, endings_of(fields, players), when.times)


def _how_read(fields: Fields, players: Players, when: When, *, mirrored: bool) -> HowRead:
    remarks = {
        "a row for each side": mirrored,
        "a row for each competitor": fields.layout.shape == Shape.ROW_FOR_EACH,
        "names joined in one cell": players.separator,
        "a blank date is the one above": when.is_carried,
        "no dates, so in row order": "played_at" not in fields,
    }
    fields.drop("id")
    header = fields.grid.header
    return HowRead(
        fields.layout.spec.name or None,
        columns_read(fields),
        [header[at] for at in fields.unused_places() if header[at].strip()],
        [remark for remark, applies in remarks.items() if applies],
    )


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
