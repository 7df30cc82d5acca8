"""Which rows are matches: not blank, a note, called off, a copy or bad."""

from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, UNPLAYED
from stream.files.cells.dates import BAD_TIME, NO_TIME
from stream.files.checks import MOST_LISTED, Fields, report_bad_rows
from stream.files.formats.grid import as_text
from stream.files.layouts.column_names import ONE_SIDED
from stream.files.options import ReadOptions


class Sifted(NamedTuple):
    kept: Array | None
    """None if every row is."""
    skipped: int = 0
    invalid: int = 0


def sift(
    fields: Fields, values: dict[str, Array], called_off: Array, reading: ReadOptions
) -> Sifted:
    """Reports bad rows, and warns of each other kind that is skipped."""
    name, times = fields.grid.name, values.get("played_at")
    copies = _copies(fields, values)
    has_header = all(fields.title(side) in fields[side].texts for side in ("home", "away"))
    if not (fields.faults or has_header or called_off.any() or copies.any()):
        return Sifted(None)

    played = values["outcome"] != UNPLAYED
    ignored, notes = _padding(fields, played, times)
    if times is not None:
        called_off = called_off | ((times == NO_TIME) & ~played)
    bad = np.zeros(fields.count, bool)
    for mask, _ in fields.faults:
        bad |= mask
    bad &= ~(ignored | notes | called_off)
    bad[list(fields.grid.broken)] = True
    first = np.flatnonzero(bad)[:MOST_LISTED].tolist()
    reasons = (next(reason(row) for mask, reason in fields.faults if mask[row]) for row in first)
    listed = [f"{name} {p}: {r}" for p, r in zip(fields.grid.places(first), reasons, strict=True)]
    report_bad_rows(listed, int(bad.sum()), reading)

    left_out = ignored | bad
    for mask, what in (
        (notes, "with no teams"),
        (called_off, "unfinished, called off or not yet scheduled"),
        (copies, "listed twice"),
    ):
        if len(rows := np.flatnonzero(mask & ~left_out)):
            many = f"{len(rows):,} rows {what}, the first" if rows[1:].size else f"1 row {what},"
            reading.warn(f"{name}: skipped {many} at {fields.grid.places([int(rows[0])])[0]}.")
            left_out |= mask
    skipped = int((left_out & (bad | ~ignored)).sum())
    return Sifted(np.flatnonzero(~left_out), skipped, int(bad.sum()))


def _padding(fields: Fields, played: Array, times: Array | None) -> tuple[Array, Array]:
    """Rows that are blank or repeat the header; and notes, such as a total or a round's title."""
    headers, nameless = np.ones((2, fields.count), bool)
    for side in ("home", "away"):
        texts = [text.lstrip("\ufeff") for text in fields[side].texts]
        headers &= fields[side].spread([text == fields.title(side) for text in texts], "?")
        nameless &= fields[side].spread([not text for text in texts], "?")
    filled = np.zeros(fields.count, bool)
    rows = np.flatnonzero(nameless)
    for column in fields.columns.values():
        filled[rows] |= _matching(column.gather(rows), r"\S")
    is_match = played if times is None else played & (times < NO_TIME)
    notes = nameless & filled & ~is_match
    if times is not None and fields.layout.columns["played_at"] == 0:
        rows = np.flatnonzero(times == BAD_TIME)
        notes[rows] |= _matching(fields.columns["played_at"].gather(rows), "^# ")  # A comment.
    return headers | (nameless & ~filled), notes


def _matching(column: pl.Series, pattern: str) -> Array:
    return as_text(column).str.contains(pattern).fill_null(False).to_numpy()


def _copies(fields: Fields, values: dict[str, Array]) -> Array:
    """Rows that are certain to repeat another, though they have no id of their own to show it."""
    none = np.zeros(fields.count, bool)
    has_counter = "id" in fields and not {"match_id"} & {*fields.columns, *fields.layout.mapped}
    if "played_at" not in values or not (has_counter or fields.layout.sides in ONE_SIDED):
        return none
    names = ("played_at", "home", "away", "home_score", "away_score", "outcome")
    frame = pl.DataFrame({name: values[name] for name in names})
    if has_counter:
        ids = as_text(fields.columns["id"]).replace("", None)
        repeats = ~ids.is_first_distinct() & ids.is_not_null()
        is_new = pl.struct(*names, id=ids).is_first_distinct()
        if repeats.any() and not frame.select(is_new).to_series().filter(repeats).any():
            return repeats.to_numpy()
    if fields.layout.sides in ONE_SIDED:
        outcome = pl.col("outcome")
        turned = pl.when(outcome == UNPLAYED).then(outcome).otherwise(HOME + AWAY - outcome)
        mirror = frame.select("played_at", home="away", away="home", outcome=turned)
        if mirror.sort(pl.all()).equals(frame.select(mirror.columns).sort(pl.all())):
            second: Array = values["home"] > values["away"]
            return second
    return none
