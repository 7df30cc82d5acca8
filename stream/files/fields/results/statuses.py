"""Whether each row is a final result. A status that is not known never is."""

import re
from functools import partial

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.errors import option
from stream.files.cells.values import CALLED_OFF, UNREADABLE, flag_in, is_blank
from stream.files.cells.words import FINAL, IN_PLAY, WAITING, status_in
from stream.files.fields.columns import Fields

_WORTH_A_LOOK = re.compile(
    r"forfeit|walk.?over|w/o|abandon|awarded|void|annul|penalt|shoot.?out|\bpens\b|neutral", re.I
)


def statuses_of(fields: Fields) -> Array | None:
    """From every column that bears on it. MISSING where none says."""
    found = None
    if "status" in fields:
        cells = fields["status"]
        found = cells.parsed(status_in, "i1")
        if {"OT"} < {*cells.texts} & {"OT", "AOT", "NS"}:  # Such feeds end a match with AOT.
            found = np.where(cells.parsed("OT".__eq__, "?"), IN_PLAY, found)
    if "finished" in fields:
        flags = fields["finished"].parsed(partial(_finished_in, fields["finished"].texts), "i1")
        said = np.select(
            [flags == 1, flags == 0, flags == UNREADABLE], [FINAL, WAITING, UNREADABLE], MISSING
        )
        if found is None:
            found = said
        else:
            found = np.where(
                (found < 0) & (found != CALLED_OFF) | (found == FINAL) & (said == WAITING),
                said,
                found,
            )
    for field in fields.columns:
        if field.startswith("called_off"):
            off = fields[field].parsed(lambda text: flag_in(text) != 0, "?")
        elif field == "note":
            off = fields[field].parsed(
                lambda t: 2 < len(t) < 30 and status_in(t) == CALLED_OFF, "?"
            )
        else:
            continue
        found = np.where(off, CALLED_OFF, MISSING if found is None else found)
    return found


def _finished_in(texts: list[str], text: str) -> int:
    """A flag, or how much of the match has been played, out of 100."""
    if "100" in texts and text.isdecimal():
        return int(text == "100")
    return MISSING if is_blank(text) else flag_in(text)


def refuse_unknown(fields: Fields, unknown: Array) -> None:
    field = "status" if "status" in fields else "finished"
    if field in fields:
        wanted = (
            "a known status, such as finished, live or postponed. Say what it means under "
            f"[values.{field}] in a {option('layout')}, or if every result is final, pass "
            f"{option('columns', {field: ''})}."
        )
        fields.refuse_cells(unknown, field, wanted)


def mention_notes(fields: Fields, rated: Array) -> None:
    """Free text is not read, but it may say that a result is not what it seems."""
    if "note" in fields:
        noted = rated & fields["note"].parsed(lambda t: bool(_WORTH_A_LOOK.search(t)), "?")
        if noted.any():
            note = fields["note"].at(int(np.argmax(noted)))[:80].replace("\n", " ")
            fields.warn_of(
                noted,
                f'rated {{}} as written, though "{fields.title("note")}" says "{note}" or the like',
            )
