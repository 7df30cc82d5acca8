"""Which column of a header holds which field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stream.errors import RatingsError, UnknownNameError
from stream.files.layouts.column_names import (
    FIELDS,
    NAMES,
    ODDS,
    ODDS_TRIPLES,
    SCORE_FORMS,
    SCORE_PAIRS,
    SCORES,
    SET_FORMS,
    SET_PAIRS,
    SIDES,
    SPELLINGS,
    TEAM_FORMS,
    WINNER_FIRST,
    WINNER_SCORE_PAIRS,
    WINS,
    Sides,
)
from stream.files.options import ReadOptions

HEADER_ROWS = 30
"""How far down a header may be."""


@dataclass(frozen=True)
class Layout:
    sides: Sides
    columns: dict[str, int]
    """Each field's place in the header. A winner is under `home`, and a loser under `away`."""
    mapped: frozenset[str]
    """The fields that the user placed."""

    @property
    def winner_first(self) -> bool:
        return self.sides in WINNER_FIRST


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def header_among(rows: Sequence[Sequence[str]], reading: ReadOptions) -> tuple[int, bool]:
    """The first row that names both sides, and True; or else the likeliest header, and False."""
    wanted = {plain(name) for name in _mapping(reading).values() if name}
    for at, row in enumerate(rows):
        sides = len(row) > 1 and wanted <= set(map(plain, row)) and _Header(row, reading).sides()
        # Lower down, "A" and "B" are more likely teams than the names of columns.
        if sides and (wanted or sides.first[1:] or not at):
            return at, True
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(at for at, width in enumerate(widths) if 2 * width > max(widths) - 1), False


def layout_of(name: str, header: Sequence[str], reading: ReadOptions) -> Layout:
    for column in _mapping(reading).values():
        if column and plain(column) not in map(plain, header):
            raise UnknownNameError(f"column in {name} called", column, filter(None, header))
    found = _Header(header, reading)
    if not (sides := found.sides()):
        raise unrecognised(
            name, header, "the two teams", "home=NAME --column away=NAME (or winner and loser)"
        )
    found.scores(sides)
    wins = (f"winner{sides.first} winner{sides.second}", f"{sides.first}win {sides.second}win")
    found.claim_together(WINS, wins)
    found.claim_together(WINS[:1], [f"{sides.first}{word}" for word in ("win", "won", "wins")])
    found.claim_together(ODDS, ODDS_TRIPLES)
    for field, names in NAMES.items():
        found.claim_together((field,), names.split())
    return Layout(sides, found.columns, frozenset(_mapping(reading)))


def unrecognised(name: str, header: Sequence[str], what: str, example: str) -> RatingsError:
    seen = ", ".join(f'"{column[:40]}"' for column in header[:60] if column)
    return RatingsError(
        f"{name}: cannot tell which columns hold {what}. The header has: {seen or 'nothing'}. "
        f"Say which with --column FIELD=NAME, as in --column {example}."
    )


def _mapping(reading: ReadOptions) -> dict[str, str]:
    mapping = {}
    for given, column in reading.columns.items():
        field = given.strip().lower().replace("-", "_")
        field = SPELLINGS.get(field, field)
        if field not in FIELDS:
            raise UnknownNameError("field", given, FIELDS)
        mapping[field] = str(column).strip()
    return mapping


class _Header:
    """Hands each column to at most one field, the user's choices first."""

    def __init__(self, header: Sequence[str], reading: ReadOptions) -> None:
        names = [plain(name) for name in header]
        self._mapping = _mapping(reading)
        self._names = names
        self.columns: dict[str, int] = {}
        for field, column in self._mapping.items():
            exact = [name.strip() for name in header]
            if column in exact and column:
                self.columns[field] = exact.index(column)
            elif column and plain(column) in names:
                self.columns[field] = names.index(plain(column))

    def claim_together(self, fields: Sequence[str], choices: Sequence[str]) -> bool:
        """Take the first choice that has a free column for every field still open."""
        for choice in choices:
            found: dict[str, int] = {}
            for field, name in zip(fields, choice.split(), strict=True):
                if field in self.columns:
                    continue
                if field in self._mapping or name not in self._names:
                    break
                taken = {*self.columns.values(), *found.values()}
                free = [
                    at for at, seen in enumerate(self._names) if seen == name and at not in taken
                ]
                if not free:
                    break
                found[field] = free[0]
            else:
                self.columns |= found
                return True
        return False

    def sides(self) -> Sides | None:
        columns, choices = self.columns, SIDES
        if "loser" in columns or ("winner" in columns and "home" not in columns):
            choices = WINNER_FIRST[:1] + (() if "loser" in columns else SIDES)
        elif "home" in columns and "away" in columns:
            choices = ()
        for sides in choices:
            fields = ("winner", "loser") if sides in WINNER_FIRST else ("home", "away")
            if self._could_name(sides) and self.claim_together(fields, _forms(TEAM_FORMS, sides)):
                if sides in WINNER_FIRST:
                    columns["home"], columns["away"] = columns.pop("winner"), columns.pop("loser")
                return self._with_winner_as_outcome(sides)
        if "home" not in columns or "away" not in columns:
            return None
        named = self._names[columns["home"]], self._names[columns["away"]]
        known = (s for s in SIDES if s not in WINNER_FIRST and s[:2] == named)
        return self._with_winner_as_outcome(
            next(known, Sides(named[0] or "home", named[1] or "away"))
        )

    def _could_name(self, sides: Sides) -> bool:
        if len(sides.first) == 1 and any(name.isdigit() for name in self._names):
            return False  # Teams called A and B, in a file with no header.
        return bool(self.columns) or any(sides.first in name for name in self._names)

    def _with_winner_as_outcome(self, sides: Sides) -> Sides:
        if "winner" in self.columns:
            self.columns["outcome"] = self.columns.pop("winner")
        return sides

    def scores(self, sides: Sides) -> None:
        if "score" in self.columns:
            return
        pairs = _forms(SCORE_FORMS, sides)
        pairs += (WINNER_SCORE_PAIRS if sides in WINNER_FIRST else SCORE_PAIRS).split(", ")
        # A header may repeat "Score" beside each team. Without FTHG, HS is not shots.
        pairs += ["score score", "goals goals", "pts pts", "points points", "g g"]
        if "score" not in self._names:
            pairs.append("hs as")
        if not {*NAMES["score"].split(), *NAMES["outcome"].split()} & {*self._names}:
            pairs += [*_forms(SET_FORMS, sides), *SET_PAIRS.split(", ")]
        if self.claim_together(SCORES, pairs):
            home, away = (self.columns[field] for field in SCORES)
            away_first = self.columns["away"] < self.columns["home"]
            if self._names[home] == self._names[away] and away_first and not self._mapping:
                self.columns["home_score"], self.columns["away_score"] = away, home


def _forms(forms: str, sides: Sides) -> list[str]:
    return [f"{form.format(sides.first)} {form.format(sides.second)}" for form in forms.split()]
