"""Which rows are matches: not blank, a note, called off, a copy or bad."""

from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import UNPLAYED
from stream.errors import option
from stream.files.cells.clocks import BAD_TIME, NO_TIME
from stream.files.checks import MOST_LISTED, report_bad_rows
from stream.files.fields.columns import Fields
from stream.files.fields.mirrors import doubled_rows
from stream.files.formats.grid import as_text

_RESULT = ("played_at", "home", "away", "home_score", "away_score", "outcome")
_MANY, _LARGE_SHARE = 5, 0.05


class Sifted(NamedTuple):
    kept: Array | None
    """None if every row is."""
    skipped: int = 0
    invalid: int = 0


def sift(fields: Fields, values: dict[str, Array], called_off: Array, mirrors: Array) -> Sifted:
    """Reports bad rows, and warns of each other kind that is skipped."""
    times, sides = values.get("played_at"), [f for f in ("home", "away") if f in fields]
    copies = doubled_rows(fields, values, mirrors | _copies(fields, values))
    has_header = sides and all(fields.title(side) in fields[side].texts for side in sides)
    if not (fields.faults or has_header or called_off.any() or copies.any()):
        return Sifted(None)

    played = values["outcome"] != UNPLAYED
    ignored, notes, undated = np.zeros((3, fields.count), bool)
    if sides:
        ignored, notes = _padding(fields, played, times)
    if times is not None and (times == NO_TIME).any():
        called_off = called_off | ((times == NO_TIME) & ~played)
        undated = _matching(fields.columns["played_at"], r"^\?{4}")
    bad = np.zeros(fields.count, bool)
    for fault in fields.faults:
        bad |= fault.mask
    bad &= ~(ignored | notes | called_off | undated)
    if fields.rows is None:
        bad[list(fields.grid.broken)] = True
    _report(fields, bad, fields.count - int((ignored | notes).sum()))

    left_out = ignored | bad
    for mask, what in (
        (notes, "with no teams"),
        (called_off, "unfinished, called off or not yet scheduled"),
        (undated, 'whose date is "????.??.??"'),
        (copies & ~mirrors, "listed twice"),
    ):
        fields.warn_of(mask & ~left_out, f"skipped {{}} {what}")
        left_out |= mask
    skipped = int((left_out & (bad | ~ignored)).sum())
    return Sifted(np.flatnonzero(~(left_out | mirrors)), skipped, int(bad.sum()))


def _report(fields: Fields, bad: Array, rows: int) -> None:
    first = np.flatnonzero(bad)[:MOST_LISTED].tolist()
    faults = [next(fault for fault in fields.faults if fault.mask[row]) for row in first]
    blamed = [
        fault.rows.get(at, fields.row_of(at)) for at, fault in zip(first, faults, strict=True)
    ]
    listed = [
        f"{fields.grid.name} {place}: {fault.reason(at)}"
        for place, fault, at in zip(fields.grid.places(blamed), faults, first, strict=True)
    ]
    suspicion = None
    if first:
        commonest = max(fields.faults, key=lambda fault: np.count_nonzero(fault.mask & bad))
        count = int(np.count_nonzero(commonest.mask & bad))
        if count >= max(_MANY, _LARGE_SHARE * rows) or (count > 1 and 2 * count > rows):
            read = ", ".join(
                f'{field} from "{title}"' for field, title in columns_read(fields).items()
            )
            suspicion = (
                f"{count:,} of {rows:,} fail in one way, so the file is probably being misread. "
                f"It was read with {read}. "
            ) + (commonest.advice or f"Name the right columns with {option('columns')}.")
    report_bad_rows(listed, int(bad.sum()), fields.reading, suspicion)


def columns_read(fields: Fields) -> dict[str, str]:
    """Each field's column, in the file's order, under the name that a user would map."""
    layout = fields.layout
    names = {"home": "winner", "away": "loser"} if layout.winner_first else {}
    names = {"home": "team", "away": "opponent"} if layout.one_sided else names
    names |= {f"{side}_score": f"{name}_score" for side, name in names.items()}
    if layout.players[0][1:] or layout.players[2:]:
        names |= {"home": "side1_player1", "away": "side2_player1"}
    in_order = sorted(layout.columns, key=layout.columns.__getitem__)
    return {names.get(field, field): fields.title(field) for field in in_order}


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
    """Rows that repeat another and its row number, which is not used as an id."""
    none = np.zeros(fields.count, bool)
    has_counter = "id" in fields and not {"match_id"} & {*fields.columns, *fields.layout.mapped}
    if "played_at" not in values or not has_counter:
        return none
    frame = pl.DataFrame({name: values[name] for name in _RESULT})
    ids = as_text(fields.columns["id"]).replace("", None)
    repeats = ~ids.is_first_distinct() & ids.is_not_null()
    is_new = pl.struct(*_RESULT, id=ids).is_first_distinct()
    if repeats.any() and not frame.select(is_new).to_series().filter(repeats).any():
        return repeats.to_numpy()
    return none


def warn_of_repeats(fields: Fields, values: dict[str, Array], kept: Array | None) -> None:
    """Two games on one day may end alike, but seldom two at the same minute."""
    times, timed = values.get("played_at"), values.get("timed", np.array(False))
    if times is None or not timed.any() or fields.layout.is_arena or (times[1:] > times[:-1]).all():
        return
    frame = pl.DataFrame({name: values[name] for name in _RESULT})
    rows = np.arange(fields.count) if kept is None else kept
    hashes = frame.hash_rows().to_numpy()[rows]
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    repeats = np.isin(hashes, repeated) & np.broadcast_to(timed, fields.count)[rows]
    if repeats.any():
        first, second = rows[hashes == hashes[np.argmax(repeats)]][:2].tolist()
        others = int(repeats.sum()) - len(np.unique(hashes[repeats])) - 1
        fields.reading.warn(
            f"{fields.grid.name} {fields.place(second)} repeats {fields.place(first)}, time of day "
            f"included{f', and {others:,} more rows repeat others' if others else ''}. Each counts "
            "as a match. If it is a slip, delete it."
        )
