"""When each row was played, from whichever columns say so."""

import re

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.events.times import DAY
from stream.files.cells.dates import NO_TIME, looks_like_a_date, times_in, with_clock
from stream.files.checks import Fields
from stream.files.formats.grid import as_text
from stream.files.options import ReadOptions

_DATE_PARTS = ("year", "month", "day")


def times_of(fields: Fields, reading: ReadOptions) -> Array | None:
    """None if the file has no dates."""
    if not fields.count:
        return np.zeros(0, "i8")
    if "played_at" not in fields and "played_at" not in fields.layout.mapped:
        _look_for_dates(fields, reading)
    if "played_at" not in fields:
        return None
    times, fields.date_order = times_in(fields.columns["played_at"], reading.date_order)
    if times.max() >= NO_TIME:
        if (times == NO_TIME).all():
            return None
        wanted = "a date such as 2026-07-19 or a time such as 2026-07-19T19:00:00Z."
        fields.refuse_cells(times >= NO_TIME, "played_at", wanted)
    return with_clock(times, fields["time"]) if "time" in fields else times


def are_timed(fields: Fields, times: Array) -> Array:
    """Where a time of day was given. Frames and workbooks write a bare date as midnight."""
    timed: Array = times % DAY != 0
    if timed.all():  # As in a file with no rows.
        return timed
    column = fields.columns["played_at"]
    has_clock = 2 * timed.sum() > len(timed)
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        timed |= has_clock
    else:
        clock = r"\d:\d" if has_clock else r"\d:\d\d(Z|\s*[+-]\d)"
        timed |= fields["played_at"].parsed(lambda text: bool(re.search(clock, text)), "?")
    if "time" in fields:
        timed |= fields["time"].parsed(lambda text: bool(re.search(r"\d:\d", text)), "?")
    return timed


def _look_for_dates(fields: Fields, reading: ReadOptions) -> None:
    if all(part in fields for part in _DATE_PARTS):
        parts = (as_text(fields.columns[part]) for part in _DATE_PARTS)
        fields.alias(
            "played_at", "year", pl.select(pl.concat_str(parts, separator="-")).to_series()
        )
        return
    for field in ("time", "day"):
        first = (
            next(filter(None, map(str.strip, fields.sample(field))), "") if field in fields else ""
        )
        is_unix_time = first.partition(".")[0][8:].isdigit()
        if is_unix_time or looks_like_a_date(first):
            fields.alias("played_at", field, fields.columns.pop(field))
            return
    for title, cells in fields.unused.items():
        if all(map(looks_like_a_date, cells)):
            reading.warn(
                f'{fields.grid.name} was read in row order. If "{title}" holds the dates of its '
                f'matches, pass --column "played_at={title}".'
            )


def is_newest_first(times: Array) -> bool:
    """Then the rows that share a time are in reverse too. One late row at the end is no sign."""
    if len(times) < 3 or times[0] <= times[-1]:
        return False
    steps = np.diff(times[:-1])
    return bool(np.count_nonzero(steps < 0) > 4 * np.count_nonzero(steps > 0))
