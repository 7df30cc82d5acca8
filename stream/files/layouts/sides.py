"""Which two columns name the sides of a match."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from stream.errors import RatingsError, option
from stream.files.layouts.claims import Claims, are_flags, are_words
from stream.files.layouts.column_names import (
    CHESS,
    HOME_AND_AWAY,
    ONE_SIDED,
    SIDES,
    TEAM_FORMS,
    WINNER_FIRST,
    Sides,
)

Pair = tuple[Sides, tuple[int, ...]]


@lru_cache(maxsize=1024)
def forms_of(forms: str, first: str, second: str) -> list[str]:
    names = [f"{form.format(first)} {form.format(second)}" for form in forms.split()]
    return [name.replace(" squadradi", " squadrain") for name in names]  # Di casa, in trasferta.


def fields_of(sides: Sides) -> tuple[str, str]:
    if sides in WINNER_FIRST:
        return "winner", "loser"
    if sides in CHESS:
        return "white", "black"
    return ("team", "opponent") if sides in ONE_SIDED else ("home", "away")


def pair_candidates(claims: Claims) -> Iterator[Pair]:
    """By their names alone."""
    named, joined = claims.columns, " ".join(claims.names)
    choices: tuple[Sides, ...] = SIDES
    if "loser" in named or ("winner" in named and "home" not in named and "loser" in joined):
        choices = WINNER_FIRST
    elif "team" in named or "opponent" in named:
        choices = ONE_SIDED
    elif "home" in named or "away" in named:
        choices = tuple(sides for sides in SIDES if fields_of(sides)[0] == "home")
    for sides in choices:
        fields = fields_of(sides)
        if sides.first in joined or fields[0] in named:
            for places in claims.choices(fields, forms_of(TEAM_FORMS, sides.first, sides.second)):
                yield sides, places


def best_pair(claims: Claims, name: str) -> Pair | None:
    """Names come before numbers. Raises if two pairs of columns name different things."""
    if given := _given_pair(claims):
        return given
    pairs = [pair for pair in pair_candidates(claims) if _may_be_names(claims, pair)]
    words = [pair for pair in pairs if all(are_words(claims.filled(at)) for at in pair[1])]
    filled = [pair for pair in words if all(claims.filled(at) for at in pair[1])]
    if not (pairs := filled or words or pairs):
        return None
    if pairs[0][0] in CHESS:  # In a team event, each player's team is listed too.
        pairs = [p for p in pairs if "team" not in claims.names[p[1][0]]] or pairs
    best = pairs[0]
    for rival in pairs[1:] if filled else ():
        if rival[0] in WINNER_FIRST or rival[1] == best[1] or len(rival[0].first) == 1:
            continue
        is_a_log = rival[0] in ONE_SIDED and best[0] not in ONE_SIDED
        if is_a_log or not _name_the_same(claims, best[1], rival[1]):
            options = (
                option(
                    "columns",
                    {f: claims.header[at] for f, at in zip(fields_of(s), places, strict=True)},
                )
                for s, places in (best, rival)
            )
            raise RatingsError(
                f"{name} has two pairs of columns that could be the sides, and they differ. "
                f"Pass {', or '.join(options)}."
            )
    return best


def _given_pair(claims: Claims) -> Pair | None:
    columns = claims.columns
    for sides in (WINNER_FIRST[0], ONE_SIDED[0], CHESS[0], HOME_AND_AWAY[0]):
        if all(field in columns for field in fields_of(sides)):
            places = tuple(columns[field] for field in fields_of(sides))
            first, second = (claims.names[at] for at in places)
            if sides in HOME_AND_AWAY:
                known = (s for s in SIDES if s not in WINNER_FIRST and s[:2] == (first, second))
                return next(known, Sides(first or "home", second or "away")), places
            return sides, places
    return None


def _may_be_names(claims: Claims, pair: Pair) -> bool:
    """Names are not 0 and 1, and "Tm" and "Opp" are as often scores."""
    sides, places = pair
    cells = [claims.filled(at) for at in places]
    if all(map(are_words, cells)):
        return not all(c and set(map(str.lower, c)) <= {"yes", "no"} for c in cells)
    has_ids = claims.names[places[0]].endswith("id")
    return not are_flags(cells[0] + cells[1]) and (has_ids or sides.first not in ("tm", "h", "t1"))


def _name_the_same(claims: Claims, one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """As a name and its abbreviation do: they are in the same rows."""

    def appearances(places: tuple[int, ...]) -> set[frozenset[int]]:
        rows = defaultdict[str, set[int]](set)
        for at in places:
            for row, cell in enumerate(claims.cells(at)):
                rows[cell].add(row)
        return set(map(frozenset, rows.values()))

    first, second = appearances(one), appearances(other)
    return len(first & second) >= 0.8 * min(len(first), len(second))
