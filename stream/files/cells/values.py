"""The usual ways to write a count, a score and a flag, one cell at a time."""

import re
from typing import NamedTuple

from stream.columns.matches import AWAY, DRAW, HOME, MISSING

# Beside MISSING: a cell that makes no sense, and a match that will have no result.
UNREADABLE, CALLED_OFF = -2, -3

_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?"}
_BLANKS |= {"-", "–", "—", "--", ".", "tbd", "tba", "tbc"}
_UNPLAYED = re.compile(r"vs?\.?|[-–?_]?\s*[-–:]\s*[-–?_]?|scheduled|not played|upcoming")
_CALLED_OFF = re.compile(
    r"\*|[pac]\s*[-–:]\s*[pac]|pp?d?\.?|postp(\.|oned)?|canc(\.|ell?ed)?|ab(d|n|andoned)\.?"
    r"|void|suspended|no result|no contest|nc|unfinished|bye|w[/.]o\.?|walk-?over|\+[/:]-|-[/:]\+"
)
# Not 1.000 or 1,000, which may be one or a thousand.
_COUNT = re.compile(r"\+?(\d{1,15}(?:[.,]0{1,2}|\.0{4,})?|\d(?:\.\d+)?[eE]\+?\d{1,2})")
_PAIR = r"([0-9]{1,9})(?:\.0)?\s*(?:[-–—−‐‑:x/,]|to)\s*([0-9]{1,9})(?:\.0)?"
_EXTRA_TIME = r"\(?(?:a\.?e\.?t\.?|e\.?t\.?|[0-9]?ot|so|n\.?v\.?|ft|\*)\)?"
_PENALTIES = r"(?:on )?(?:p|pens?|pso|penalties|i\.?e)\.?"
_SCORE = re.compile(
    rf"{_PAIR}\s*(?:{_EXTRA_TIME})?[\s,]*"
    rf"(?:\(?(?:{_PAIR}\s*{_PENALTIES}|{_PENALTIES}:?\s*{_PAIR})\)?|\((?:ht )?[0-9][-0-9–:, ]*\))?"
    rf"\s*(?:{_EXTRA_TIME})?"
)
_BRACKETED_PENALTIES = re.compile(rf"\(([0-9]{{1,3}})\)\s*{_PAIR}\s*\(([0-9]{{1,3}})\)")
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero", "ja", "neutral"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "nein"}


class Score(NamedTuple):
    home: int
    away: int
    shootout: int = MISSING


def is_blank(text: str) -> bool:
    """Never asked of a name: a team may be called NA."""
    return text.lower() in _BLANKS


def absence_in(text: str) -> int:
    """What a cell that holds no score says instead."""
    text = text.lower()
    if text in _BLANKS or _UNPLAYED.fullmatch(text):
        return MISSING
    return CALLED_OFF if _CALLED_OFF.fullmatch(text) else UNREADABLE


def count_in(text: str, most: int) -> int:
    if found := _COUNT.fullmatch(text):
        count = float(found[1].replace(",", "."))
        return int(count) if count <= most and count.is_integer() else UNREADABLE
    return absence_in(text)


def score_in(text: str, most: int) -> Score:
    """Both sides' scores from one cell, such as "2-1" or "1:1 aet (4-3 pens)"."""
    text = text.lower().removeprefix("'")
    if found := _SCORE.fullmatch(text):
        home, away, *penalties = (int(number) for number in found.groups() if number)
    elif found := _BRACKETED_PENALTIES.fullmatch(text):
        first, home, away, second = map(int, found.groups())
        penalties = [first, second]
    else:
        return Score(absence_in(text), absence_in(text))
    if max(home, away) > most:
        return Score(UNREADABLE, UNREADABLE)
    return Score(home, away, leader(*penalties) if len(set(penalties)) == 2 else MISSING)


def leader(home: float, away: float) -> int:
    return HOME if home > away else AWAY if away > home else DRAW


def flag_in(text: str) -> int:
    text = text.lower()
    return 1 if text in _TRUE else 0 if text in _FALSE or text in _BLANKS else UNREADABLE
