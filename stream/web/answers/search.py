"""Finding teams in a table by their names."""

import unicodedata

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.leaderboard.live import LiveTable
from stream.columns.interner import ABSENT
from stream.ledger.standings import Standing
from stream.ledger.view import PoolView

# Combining accents go. The letters listed have none to lose.
_PLAIN_LETTERS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
)


def mask_of(
    view: PoolView, live: LiveTable, search: str | None, names: list[str] | None = None
) -> Array | None:
    """Of the teams that are asked for, or None for all."""
    shown = None
    if names:
        teams, shown = view.find_teams(names), np.zeros_like(live.listed)
        shown[live.places_of(teams[teams != ABSENT])] = True
    if search:
        text = _unaccented(search.strip())
        found = np.array([text in _unaccented(name) for name in live.names], bool)
        shown = found if shown is None else shown & found
    return shown


def found_in(rows: list[Standing], search: str | None) -> list[Standing]:
    if not search:
        return rows
    text = _unaccented(search.strip())
    return [row for row in rows if text in _unaccented(row.team)]


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN_LETTERS)
