"""A column that says who won: by name, by side, or in a word or number."""

import re

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, DRAW, HOME, MISSING
from stream.events.limits import MAX_SCORE
from stream.files.cells.values import (
    CALLED_OFF,
    UNREADABLE,
    absence_in,
    leader,
    score_in,
)
from stream.files.checks import Fields
from stream.files.layouts.column_names import CHESS
from stream.files.layouts.header import plain

DRAWS = re.compile(
    r"d|x|t|=|draw|drawn|drew|tie|tied|tie ?\(.*\)|tie_\w+|both[ _]?(bad|good)|equal|remis"
    r"|(0?[.,]50*|1/2|½)(\s*[-–:]\s*(0?[.,]5|1/2|½))?"
)
_WORDS = {
    HOME: {"h", "home", "homewin", "hometeam", "w", "win", "won", "first", "true"},
    AWAY: {"a", "away", "awaywin", "awayteam", "l", "loss", "lose", "lost", "second", "false"},
}


def stated_outcomes(
    fields: Fields,
    field: str,
    teams: dict[str, int],
    home: Array,
    away: Array,
    *,
    beside_scores: bool = False,
) -> Array:
    """A column that names the winner, or says which side won."""
    cells, title = fields[field], plain(fields.title(field))
    numbers = _meaning_of_numbers(fields, field) if not beside_scores else {}
    words = [_outcome_in(text, fields, numbers) for text in cells.texts]
    stated = cells.spread(words, "i1")
    named = [teams.get(name, -1) if name else -1 for name in fields.names(field)]
    if max(named) >= 0:
        winner = cells.spread(named, "i4")
        by_name = np.where(winner == home, HOME, np.where(winner == away, AWAY, UNREADABLE))
        # A team may be called "A" or "1". Prefer the one way of reading that fits every row.
        names_fit = ((by_name >= 0) | np.isin(stated, (DRAW, MISSING, CALLED_OFF))).all()
        words_fit = (stated != UNREADABLE).all()
        if not words_fit or (names_fit and title not in ("ftr", "res", "outcome")):
            as_word = np.where((winner >= 0) & np.isin(stated, (HOME, AWAY)), UNREADABLE, stated)
            stated = np.where(by_name >= 0, by_name, as_word).astype("i1")
    is_certain = field in fields.layout.mapped or title in ("outcome", "ftr")
    if field == "shootout" and not is_certain:
        return stated
    if (
        beside_scores
        and not is_certain
        and np.sum(stated == UNREADABLE) > np.isin(stated, (HOME, AWAY)).sum()
    ):
        return np.full(fields.count, MISSING, "i1")  # Some other "result", such as the margin.
    wanted = "one of the row's two teams, or an outcome such as home, draw or away."
    fields.refuse_cells(stated == UNREADABLE, field, wanted)
    return stated


def _meaning_of_numbers(fields: Fields, field: str) -> dict[str, int]:
    """Either the winner's place in the row, or the first side's points."""
    used = {text.removesuffix(".0") for text in fields[field].used()}
    if "2" in used:
        return {"1": HOME, "2": AWAY, "0": DRAW}
    if "-1" in used:
        return {"1": HOME, "-1": AWAY, "0": DRAW}
    if field == "shootout" or ("winner" in plain(fields.title(field)) and "0" in used):
        return {}  # A winner of 0 may be the first side, the second or a draw.
    return {"1": HOME, "0": AWAY}


def _outcome_in(text: str, fields: Fields, numbers: dict[str, int]) -> int:
    text, sides = text.lower().removeprefix("'"), fields.layout.sides
    word = plain(text)
    if text.removesuffix(".0") in numbers:
        return numbers[text.removesuffix(".0")]
    for outcome, side, field in ((HOME, sides.first, "home"), (AWAY, sides.second, "away")):
        own = {side, f"{side}win", f"{side}wins", plain(fields.title(field))}
        if sides.first[:-1] == sides.second[:-1] and side[-1].isalpha():
            own.add(side[-1])  # The "a" of model_a.
        if sides.first in ("white", "left"):
            own.add(side[0])
        if word and word in own:
            return outcome
    if DRAWS.fullmatch(text):
        return DRAW
    if (score := score_in(text, MAX_SCORE)).home >= 0:
        forfeited = sides == CHESS and score.home == score.away == 0
        return CALLED_OFF if forfeited else leader(score.home, score.away)
    return next((side for side, words in _WORDS.items() if word in words), absence_in(text))
