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
    r"|void|suspended|no[ _]?(result|contest)|nc|unfinished|bye|w[/.]?o\.?|walk[- ]?over|forfeit"
    r"|\+ ?[-/:] ?-|- ?[-/:] ?\+|[01]f? ?- ?[01]f|[01]f ?- ?[01]"
)
_AWARDED = re.compile(r"\b(forfeit|walk.?over|w/o|w\.o\b|awd\b|awarded|postponed|abandoned)")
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
_HALF_TIME = re.compile(rf"\({_PAIR}\)")
_WON_OR_LOST = re.compile(r"(w|l|d|t|won|lost|drew|win|loss|draw)[\s,]+(?=\d)")
_GAME = re.compile(r"\[?(\d{1,2})\s?[-–:/]\s?(\d{1,2})\]?(?:\s?\([\d\s:-]+\))?(?:[\s,;]+|$)")
_WITH_PENALTIES = re.compile(r"(\d{1,2})\s*\((\d{1,2})\)")
_SHORTEST_GAME = 4
DRAWS = re.compile(
    r"d|x|t|=|draw|drawn|drew|tie|tied|tie ?\(.*\)|tie_\w+|both[ _]?(bad|good)|equal|remis"
    r"|unentschieden|empate|nul|match nul|pareggio|gelijk(spel)?|oavgjort"
    r"|(0?[.,]50*|1/2|½)(\s*[-–:]\s*(0?[.,]5|1/2|½))?"
)
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero", "ja", "neutral"}
_TRUE |= {"oui", "si", "sí", "sì", "sim", "vero"}
_FALSE = {
    "false",
    "f",
    "no",
    "n",
    "0",
    "0.0",
    "falsch",
    "faux",
    "falso",
    "nein",
    "non",
    "não",
    "nee",
}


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
    return CALLED_OFF if _CALLED_OFF.fullmatch(text) or _AWARDED.search(text) else UNREADABLE


def count_in(text: str, most: int) -> int:
    if found := _COUNT.fullmatch(text):
        count = float(found[1].replace(",", "."))
        return int(count) if count <= most and count.is_integer() else UNREADABLE
    return absence_in(text)


def score_in(text: str, most: int) -> Score:
    """Both sides' scores from one cell, such as "2-1" or "1:1 aet (4-3 pens)"."""
    text = text.lower().removeprefix("'")
    if word := _WON_OR_LOST.match(text):  # A team's log may put the winner's score first.
        home, away, shootout = score_in(text[word.end() :], most)
        if (home == away) != (word[1][0] in "dt") and shootout == MISSING:
            return Score(UNREADABLE, UNREADABLE)
        home, away = sorted((home, away), reverse=word[1][0] == "w")
        return Score(home, away, shootout)
    if found := _SCORE.fullmatch(text):
        home, away, *penalties = (int(number) for number in found.groups() if number)
        if home == away and not penalties and (found := _HALF_TIME.search(text)):
            pair = [int(found[1]), int(found[2])]
            penalties = pair if max(pair) > home else []  # Too many for half time.
    elif found := _BRACKETED_PENALTIES.fullmatch(text):
        first, home, away, second = map(int, found.groups())
        penalties = [first, second]
    else:
        return Score(absence_in(text), absence_in(text))
    if max(home, away) > most:
        return Score(UNREADABLE, UNREADABLE)
    return Score(home, away, leader(*penalties) if len(set(penalties)) == 2 else MISSING)


def winner_of_games(text: str) -> int:
    """Who took more of the games or sets in a cell such as "6-4 3-6 7-5", or UNREADABLE."""
    games = [(int(home), int(away)) for home, away in _GAME.findall(text)]
    if len(games) < 2 or _GAME.sub("", text) or any(home == away for home, away in games):
        return UNREADABLE
    # "2-1, 0-1" is more likely full time and half time. The last may be a tie-break, as 1-0.
    winner = leader(sum(home > away for home, away in games), len(games) / 2)
    is_short = min(map(max, games[:-1])) < _SHORTEST_GAME
    return UNREADABLE if is_short or winner == DRAW else winner


def with_penalties(text: str) -> tuple[str, int]:
    """One side's "1 (4)" as its score and its goals in the shoot-out."""
    found = _WITH_PENALTIES.fullmatch(text)
    return (found[1], int(found[2])) if found else (text, MISSING)


def leader(home: float, away: float) -> int:
    return HOME if home > away else AWAY if away > home else DRAW


def flag_in(text: str) -> int:
    text = text.lower()
    return 1 if text in _TRUE else 0 if text in _FALSE or text in _BLANKS else UNREADABLE
