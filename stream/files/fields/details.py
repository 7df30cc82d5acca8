"""The optional columns of a row."""

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import LABELS, MISSING, SHOT_COUNTS
from stream.errors import option
from stream.events.limits import MAX_COUNTER, MAX_NAME_LENGTH, MAX_SHOTS, MAX_WEIGHT
from stream.files.cells.formulas import FORMULA
from stream.files.cells.values import UNREADABLE, count_in, flag_in, is_blank
from stream.files.fields.columns import Fields
from stream.files.formats.grid import as_text
from stream.files.layouts.column_names import ODDS
from stream.files.options import text_fault

_NOT_PLAIN = (
    r"^$|[^!-&(-~]|.{64}"  # Anything but short, printable ASCII with no space or apostrophe.
)


def details_of(fields: Fields, labels: dict[str, int], source: str) -> dict[str, Array]:
    """More fields of MATCH. Adds each new label to `labels`."""
    values = {"source": np.array(labels.setdefault(source, len(labels)))}
    for label in LABELS:
        if label in fields:
            names = fields.checked_names(label, required=False)
            blank = int(values.get(label, 0))
            numbers = {n: labels.setdefault(n, len(labels)) for n in sorted(set(names)) if n}
            values[label] = fields[label].spread([numbers.get(n, blank) for n in names], "i4")
    if "knockout" in fields:
        values["knockout"] = fields["knockout"].parsed(_is_knockout, "?")
    for count in SHOT_COUNTS:
        if count in fields:
            shots = fields[count].parsed(lambda text: count_in(text, MAX_SHOTS), "i2")
            wanted = f"a whole number from 0 to {MAX_SHOTS:,}."
            fields.refuse_cells(shots == UNREADABLE, count, wanted)
            values[count] = np.maximum(shots, MISSING)
    if "weight" in fields:
        weights = fields.numbers("weight")
        if np.isnan(weights).any():
            weights = np.where(fields["weight"].parsed(is_blank, "?"), 1.0, weights)
        ignore = option("columns", {"weight": ""})
        wanted = f"a number from 0 to {MAX_WEIGHT:,g}. To ignore the column, pass {ignore}."
        fields.refuse_cells(~((weights >= 0) & (weights <= MAX_WEIGHT)), "weight", wanted)
        values["weight"] = weights + 0.0
    return values


def _is_knockout(text: str) -> bool:
    """The cell may name the round."""
    return flag_in(text) != 0 and not text.lower().startswith(("reg", "group", "league"))


def extras_of(fields: Fields, pools: dict[str, int], swapped: Array) -> dict[str, Array]:
    """What a row may say that is no part of MATCH. Adds each new pool to `pools`."""
    extras = {}
    if "pool" in fields:
        names = fields.checked_names("pool", required=False)
        numbers = [pools.setdefault(name, len(pools)) if name else 0 for name in names]
        extras["pool"] = fields["pool"].spread(numbers, "i4")
    for counter in ("sequence", "revision"):
        if counter in fields:
            values = fields.numbers(counter)
            if np.isnan(values).any():
                values = np.where(fields[counter].parsed(is_blank, "?"), 0.0, values)
            least = 0 if counter == "revision" else -MAX_COUNTER
            fits = (values >= least) & (values <= MAX_COUNTER) & (values == np.floor(values))
            fields.refuse_cells(~fits, counter, "a whole number.")
            extras[counter] = np.where(fits, values, 0).astype("i8")
    if all(odds in fields for odds in ODDS):
        odds = np.column_stack([fields.numbers(odds) for odds in ODDS])
        odds[~((odds > 1) & np.isfinite(odds)).all(axis=1)] = np.nan
        extras["odds"] = np.where(swapped[:, None], odds[:, ::-1], odds)
    return extras


def ids_in(fields: Fields, times: Array | None, home: Array, away: Array) -> pl.Series | None:
    """The file's own ids, with null for a row that has none."""
    field = "match_id"
    if field not in fields:
        if "id" not in fields or times is None or field in fields.layout.mapped:
            return None
        field = "id"
    ids = as_text(fields.columns[field])
    if ids.str.contains(_NOT_PLAIN).any():
        ids = ids.str.strip_chars().str.normalize("NFC").replace("", None)
        if fields.grid.delimited:
            ids = ids.str.replace(f"^'({FORMULA[1:]})", "$1")
        faulty = (ids.str.len_chars() > MAX_NAME_LENGTH) | ids.str.contains(r"[\x00-\x1f]")
        fields.refuse(
            faulty.fill_null(False).to_numpy(),
            lambda row: text_fault(fields.title(field), ids[row]) or "",
        )
    if field == "id":
        # A bare "id" may count rows, and start again in the next file; or it may name something
        # that several matches share.
        frame = pl.DataFrame({"id": ids, "time": times, "home": home, "away": away}).drop_nulls()
        is_counter = frame["id"].str.contains(r"^[0-9]{1,5}$").any()
        if is_counter or frame.n_unique() > frame["id"].n_unique():
            return None
    fields.layout.columns["match_id"] = fields.layout.columns.pop(field)
    return ids if ids.null_count() < len(ids) else None
