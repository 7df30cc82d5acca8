"""When each row was played, from whichever columns say so; and the order of those at one time."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.events.times import DAY, EARLIEST, LATEST
from stream.files.cells.clocks import BAD_TIME, BAD_ZONE, CLOCK, NO_TIME, Clocks
from stream.files.cells.dates import Times, looks_like_a_date, times_in
from stream.files.cells.words import plain, round_in
from stream.files.cells.zones import Zone, in_utc, zone_in
from stream.files.fields.columns import Fields
from stream.files.formats.grid import Cells, as_text, in_blocks
from stream.files.layouts.other_fields import zone_of_title

_DATE_PARTS = ("year", "month", "day")
_YEARLESS = re.compile(r"\d\d?[-/. ]+(\d\d?\.?|[^\W\d]{3,10})|[^\W\d]{3,10}[-. ]+\d\d?")


class When(NamedTuple):
    times: Array | None = None
    """None if the file has no dates."""
    timed: Array = np.array(False)
    date_order: str | None = None
    """Whether the day or the month comes first, if the dates show it."""
    is_carried: bool = False
    """Rows with no date took the one above them."""


def when_played(fields: Fields) -> When:
    if not fields.count:
        return When(np.zeros(0, "i8"))
    if "played_at" not in fields and "played_at" not in fields.layout.mapped:
        _look_for_dates(fields)
    if "played_at" not in fields:
        return When()
    if "time" in fields and _has_its_own_dates(fields):
        fields.alias("played_at", "time")
        fields.drop("time")
    zone, order = _usual_zone(fields), fields.reading.date_order or fields.layout.spec.date_order
    read = times_in(fields.columns["played_at"], order, zone)
    is_carried = False
    if read.values.max() >= NO_TIME:
        if (read.values == NO_TIME).all():
            return When()
        if is_carried := _carry_dates_down(fields, read.values):
            read = times_in(fields.columns["played_at"], order, zone)
        _refuse_zones(fields, "played_at", read.values)
        _refuse_yearless(fields, read.values)
        wanted = "a date such as 2026-07-19 or a time such as 2026-07-19T19:00:00Z."
        fields.refuse_cells(read.values >= NO_TIME, "played_at", wanted)
    times, timed, zoned = read.values, _are_timed(read), read.zoned
    if "time" in fields:
        clocks = _clocks(fields, zone)
        is_day = (times % DAY == 0) & ~read.exact & (times <= LATEST) | ~timed & (times <= LATEST)
        added = clocks.in_utc(clocks.added_to(times))
        _refuse_zones(fields, "time", np.where(is_day, added, 0))
        fields.refuse_cells(is_day & (added > LATEST), "time", "a time such as 19:30 or 7:30 PM.")
        times = np.where(is_day, added, times)
        timed, zoned = timed | (is_day & clocks.given), np.where(is_day, clocks.zoned, zoned)
    return When(_in_utc(fields, times, timed & ~zoned, zone), timed, read.order, is_carried)


def _carry_dates_down(fields: Fields, times: Array) -> bool:
    """Where a date is written once, or in a merged cell, for all the games of its day."""
    named = fields[fields.layout.players[0][0]].parsed(bool, "?")
    rows = np.flatnonzero(named | (times != NO_TIME))
    is_dated = times[rows] != NO_TIME
    written, heads = times[rows[is_dated]], np.count_nonzero(is_dated[:-1] & ~is_dated[1:])
    if not is_dated[0] or 2 * heads < len(written) or (written[1:] == written[:-1]).any():
        return False
    if np.count_nonzero(~is_dated) < 2:  # One gap is more likely a slip.
        return False
    above = np.arange(fields.count)
    above[rows] = np.maximum.accumulate(rows * is_dated)
    fields.alias("played_at", "played_at", fields.columns["played_at"].gather(above))
    return True


def _refuse_yearless(fields: Fields, times: Array) -> None:
    cells = fields["played_at"]
    yearless = cells.parsed(lambda text: bool(_YEARLESS.fullmatch(text)), "?") & (times >= NO_TIME)
    advice = f"To go by the order of the rows, pass {option('columns', {'played_at': ''})}."
    fields.refuse_cells(yearless, "played_at", "a date, as it has no year.", advice)


def _has_its_own_dates(fields: Fields) -> bool:
    """Then the day beside it may be local, and differ. A workbook dates a bare time to 1899."""
    first = next(filter(None, as_text(fields.columns["time"].head(50)).to_list()), "")
    is_dated = (
        bool(re.match(r"(19[1-9]|20\d)\d-\d\d-\d\d[T ]\d", first)) and first[:10] != "1970-01-01"
    )
    return (
        is_dated and "time" not in fields.layout.mapped and not fields.columns["time"].has_nulls()
    )


def _are_timed(read: Times) -> Array:
    """Frames and workbooks write a bare date as midnight."""
    if not read.clocked.any() or read.exact.all():
        return read.clocked
    timed = np.empty(len(read.values), bool)

    def check(rows: slice) -> None:
        timed[rows] = read.values[rows] // DAY * DAY != read.values[rows]

    in_blocks(check, len(timed))
    if not (count := np.count_nonzero(timed)) and not read.exact.any():
        return np.array(False)
    return read.clocked & (timed | read.exact | (2 * count > len(timed)))


def _clocks(fields: Fields, zone: Zone | None) -> Clocks:
    """A cell with no digit, such as TBD, gives no time. What follows a time must be a zone."""
    cells = fields["time"]
    texts = [re.sub(r"^(\d\d?)\.?(\d\d)(?!\S)", r"\1:\2", text) for text in cells.texts]
    clocks = Clocks.of(Cells(cells.codes, texts), zone)
    if all(offset == NO_TIME for offset in clocks.offsets):
        return clocks
    for at, text in enumerate(texts):
        rest = re.sub(CLOCK, "", re.sub(r"\(\d\d?:\d\d\)", "", text), count=1).strip()
        if rest and re.search(r"\d", text) and not looks_like_a_date(rest):
            clocks.offsets[at] = BAD_ZONE if clocks.offsets[at] < NO_TIME else BAD_TIME
    return clocks


def _refuse_zones(fields: Fields, field: str, times: Array) -> None:
    wanted = (
        "a time whose zone is known and certain. Write its offset, as in UTC+8, or say what the "
        f"abbreviation means, as in {option('time_zone', 'America/Chicago')}."
    )
    fields.refuse_cells(times == BAD_ZONE, field, wanted)


def _usual_zone(fields: Fields) -> Zone | None:
    title = fields.title("time" if "time" in fields else "played_at")
    if "utc" in plain(title):
        fields.drop("time_zone")
        return 0
    name = fields.reading.time_zone or fields.layout.spec.time_zone or zone_of_title(title)
    zone = zone_in(name) if name else None
    if name and zone is None:
        raise RatingsError(
            f'"{name}" does not name one time zone. Give a region such as Europe/London, or an '
            "offset such as UTC+5:30."
        )
    return zone


def _in_utc(fields: Fields, times: Array, local: Array, usual: Zone | None) -> Array:
    if not local.any() or not (usual or "time_zone" in fields):
        return times
    cells = (
        fields["time_zone"] if "time_zone" in fields else Cells(np.zeros(len(times), "u1"), [""])
    )
    zones = [zone_in(text) if text else usual or 0 for text in cells.texts]
    zones = [usual if zone is None else zone for zone in zones]
    if None in zones:
        unknown = local & cells.spread([zone is None for zone in zones], "?")
        _refuse_zones(fields, "time_zone", np.where(unknown, BAD_ZONE, 0))
    times = times.copy()
    for zone in filter(None, set(zones)):
        rows = local & cells.spread([other == zone for other in zones], "?") & (times <= LATEST)
        times[rows] = in_utc(times[rows], zone).clip(EARLIEST, LATEST)
    return times


def _look_for_dates(fields: Fields) -> None:
    if all(part in fields for part in _DATE_PARTS):
        parts = (as_text(fields.columns[part]) for part in _DATE_PARTS)
        fields.alias(
            "played_at", "year", pl.select(pl.concat_str(parts, separator="-")).to_series()
        )
        return
    for title, cells in fields.unused.items():
        if all(map(looks_like_a_date, cells[:20])):
            fields.reading.warn(
                f'{fields.grid.name} was read in row order. If "{title}" holds the dates of its '
                f"matches, pass {option('columns', {'played_at': title})}."
            )


def match_order(fields: Fields, kept: Array | None, times: Array | None) -> Array | None:
    """The rows that are kept, with those that share a time in order. None is all, as they are."""
    rows = np.arange(fields.count) if kept is None and _may_move(fields, times) else kept
    if rows is None:
        return None
    if times is None and "season" not in fields:
        times = np.zeros(fields.count, "i8")
    is_dated, times = "played_at" in fields, _years(fields) if times is None else times
    if _is_newest_first(times[rows]):
        rows = rows[::-1]
    if is_dated and "timestamp" in fields:
        stamps = times_in(fields.columns["timestamp"], None, None).values[rows]
        # Otherwise it says when the row was entered, or fetched.
        if (np.abs(stamps - times[rows]) < 2 * DAY).all():
            rows = rows[np.lexsort((stamps, times[rows]))]
        else:
            fields.drop("timestamp")
    return _by_round(fields, rows, times, is_dated=is_dated) if "round" in fields else rows


def _may_move(fields: Fields, times: Array | None) -> bool:
    if times is None:
        return "season" in fields or "round" in fields
    has_order = "round" in fields or "timestamp" in fields
    return has_order or (len(times) > 2 and times[0] > times[-1])


def _years(fields: Fields) -> Array:
    return fields["season"].parsed(lambda text: int(text[:4]) if text[:4].isdecimal() else 0, "i8")


def _is_newest_first(times: Array) -> bool:
    """Then the rows that share a time are in reverse too. One late row at the end is no sign."""
    if len(times) < 3 or times[0] <= times[-1]:
        return False
    steps = np.diff(times[:-1])
    return bool(np.count_nonzero(steps < 0) > 4 * np.count_nonzero(steps > 0))


def _by_round(fields: Fields, rows: Array, times: Array, *, is_dated: bool) -> Array:
    """A final follows its semi-finals, though the whole tournament has one date."""
    event = fields["competition"].codes[rows] if "competition" in fields else 0
    rounds = fields["round"].parsed(round_in, "i4")[rows]
    frame = pl.DataFrame({"time": times[rows], "round": rounds}).with_columns(event=event)
    stage, at, group = pl.col("round"), pl.col("at").cast(pl.Int64), ("time", "event")
    if not is_dated and frame.filter(stage == round_in("final")).is_duplicated().any():
        return rows  # Nothing says where one tournament ends.
    known = stage.filter(stage >= 0)
    is_reversed = (known.first() > known.last()).over(group).fill_null(False)
    frame = frame.with_row_index("at").with_columns(
        turned=pl.when(is_reversed).then(-at).otherwise(at),
        stage=pl.when((stage >= 0).all().over(group)).then(stage).otherwise(0),
    )
    # Each tournament keeps the rows that it had, so that nothing else moves.
    moved = np.empty_like(rows)
    moved[frame.sort(*group, "at")["at"].to_numpy()] = rows[
        frame.sort(*group, "stage", "turned")["at"].to_numpy()
    ]
    return moved
