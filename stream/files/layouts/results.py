"""Which columns could say how a two-sided match ended. Their values settle it later."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from stream.events.limits import MAX_SCORE
from stream.files.cells.values import (
    DRAWS,
    UNREADABLE,
    absence_in,
    count_in,
    score_in,
    winner_of_games,
)
from stream.files.layouts.claims import Claims, are_flags, is_number, most
from stream.files.layouts.column_names import (
    AWAY_WORDS,
    CHESS,
    ENTRANT_NAMES,
    EXTRA_TIME,
    EXTRA_TIME_FORMS,
    GOALS,
    HOME_AND_AWAY,
    HOME_SCORE_PAIRS,
    NAMES,
    ONE_SIDED,
    ONE_SIDED_SCORE_PAIRS,
    PENALTIES,
    PENALTY_FORMS,
    SCORE,
    SCORE_FORMS,
    SCORES,
    WINNER_FIRST,
    WINS,
    Sides,
)
from stream.files.layouts.sides import forms_of

OUTCOMES = ("outcome", "outcome 2", "outcome 3")
_DECIDERS = ("tiebreak", "matchtiebreak", "supertiebreak", "championstiebreak", "mtb")


class Rival(NamedTuple):
    measure: int
    home: str
    away: str


def claim_results(claims: Claims, sides: Sides) -> list[Rival]:
    def paired(forms: str) -> list[str]:
        return [names for pair in _labels(claims, sides) for names in forms_of(forms, *pair)]

    is_given = {"score", "reversed_score", *SCORES} & claims.columns.keys()
    # Beside the result of a game of chess, points are each player's total so far.
    has_no_scores = is_given - set(SCORES) or (
        sides in CHESS and "result" in claims and not is_given
    )
    rivals = [] if has_no_scores else _claim_scores(claims, sides)
    if sides in ONE_SIDED and not rivals and not is_given:  # The other's is in its own row.
        claims.claim(SCORES[:1], ENTRANT_NAMES["score"].split(), _are_scores_of_one_side)
    if not is_given:
        claims.claim(("score",), NAMES["score"].split(), _hold_results if rivals else None)
        if sides not in CHESS:
            claims.claim(("score",), ("result", "res"), lambda c: bool(c) and most(_is_score)(c))
    if "outcome" not in claims.named and "winner" not in claims.named:
        own = [f"{sides.first}{end}" for end in ("result", "teamresult")]
        own += ["teamwinner"] * (sides in ONE_SIDED)
        for field in OUTCOMES:
            claims.claim((field,), [*NAMES["outcome"].split(), *own])
    has_scores = rivals or is_given or "score" in claims.columns
    if not has_scores and claims.claim(SCORES, ["hs as"]):  # Beside FTHG, these are shots.
        rivals = [Rival(SCORE, *SCORES)]
    claims.claim(WINS, paired("winner{} {}win {}teamwin {}winner teams{}winner"), are_flags)
    claims.claim(
        WINS[:1], [n.split()[0] for n in paired("{}win {}won {}wins {}teamwins")], are_flags
    )
    claims.claim(("draw",), NAMES["draw"].split(), most(_is_a_draw_flag, 1))
    claims.claim(PENALTIES, paired(PENALTY_FORMS), most(is_number))
    claims.claim(EXTRA_TIME, paired(EXTRA_TIME_FORMS), most(is_number))
    for field in ("penalties", "extra_time"):
        claims.claim((field,), NAMES[field].split(), most(_is_score))
    claims.claim(("shootout",), NAMES["shootout"].split(), lambda c: not c or not are_flags(c))
    if not {"home_score", "score", "reversed_score", "outcome", "home_win"} & claims.columns.keys():
        _claim_games(claims, paired)
    if rivals[1:]:
        claims.claim(("margin",), NAMES["margin"].split(), most(is_number))
    return rivals


def _claim_games(claims: Claims, paired: Callable[[str], list[str]]) -> None:
    """Each game or set in a column, or in two."""
    for number in count(1):
        names = [f"{word}{number}" for word in ("set", "game", "satz")]
        forms = " ".join(f"{{}}{name} {name}{{}}" for name in names)
        if not (
            claims.claim(
                (f"game {number}",), [*names, *(f"{n}score" for n in names)], _hold_results
            )
            or claims.claim(
                (f"game {number} home", f"game {number} away"), paired(forms), most(is_number)
            )
        ):
            if f"game {number - 1}" in claims.columns:  # It stands in for a last set.
                claims.claim((f"game {number}",), _DECIDERS, _hold_results)
            return


def _labels(claims: Claims, sides: Sides) -> list[tuple[str, str]]:
    """What the two sides may be called in the titles of other columns."""
    labels = [(sides.first, sides.second)]
    if sides in WINNER_FIRST:
        return [*labels, ("winner", "loser"), ("winning", "losing"), ("w", "l")]
    if sides in ONE_SIDED:
        return [*labels, ("team", "opponent"), ("team", "opp")]
    labels += [(home, away) for home in ("home", "h") for away in (*AWAY_WORDS, "a", "v")]
    if sides in HOME_AND_AWAY and claims.columns["away"] < claims.columns["home"]:
        return labels  # Score 1 may be either's.
    labels += [(noun + a, noun + b) for noun in ("", "p", "t", "team") for a, b in ("12", "ab")]
    return list(dict.fromkeys(labels))


def _claim_scores(claims: Claims, sides: Sides) -> list[Rival]:
    pairs = ONE_SIDED_SCORE_PAIRS if sides in ONE_SIDED else {}
    pairs = pairs or ({} if sides in WINNER_FIRST else HOME_SCORE_PAIRS)
    found: dict[tuple[int, ...], int] = {}
    for measure, forms in SCORE_FORMS.items():
        names = [n for pair in _labels(claims, sides) for n in forms_of(forms, *pair)]
        # Without a word for the measure, only the sides' own names will do.
        bare = {" ".join(pair) for pair in _labels(claims, sides)[1:]}
        names = [name for name in names if name not in bare]
        names += filter(None, pairs.get(measure, "").split(", "))
        # A header may repeat "Score" beside each team.
        repeated = {SCORE: ["score"], GOALS: ["goals", "pts", "points", "g", "r"]}.get(measure, [])
        for places in claims.choices(SCORES, [*names, *(f"{word} {word}" for word in repeated)]):
            if _may_be_scores(claims, places):
                found.setdefault(_by_side(claims, places), measure)
    rivals: list[Rival] = []
    for places, measure in found.items():
        fields = tuple(f"{field} {len(rivals) + 1}" for field in SCORES) if rivals else SCORES
        claims.columns |= zip(fields, places, strict=True)
        rivals.append(Rival(measure, *fields))
    return rivals


def _may_be_scores(claims: Claims, places: tuple[int, ...]) -> bool:
    name = claims.names[places[0]]
    if places[0] in claims.columns.values() or name.endswith("score"):
        return True
    # Points beside a rank are the ranking's, and goals beside behinds are part of the score.
    for word, others in (("pts", "rank"), ("points", "rank"), ("goals", "behinds")):
        if word in name and name.replace(word, others) in claims:
            return False
    is_flag = name in ("home", "host") and all(are_flags(claims.filled(at)) for at in places)
    return not is_flag and all(most(_is_count)(claims.filled(at)) for at in places)


def _by_side(claims: Claims, places: tuple[int, ...]) -> tuple[int, ...]:
    """Columns of one name follow the order of the teams."""
    is_repeated = claims.names[places[0]] == claims.names[places[1]]
    away_first = claims.columns["away"] < claims.columns["home"]
    return (
        places[::-1] if is_repeated and away_first and not claims.named.keys() & SCORES else places
    )


def _is_count(text: str) -> bool:
    return is_number(text) or absence_in(text) != UNREADABLE or bool(DRAWS.fullmatch(text))


def _is_score(text: str) -> bool:
    return score_in(text, MAX_SCORE).home != UNREADABLE or winner_of_games(text) >= 0


def _hold_results(cells: list[str]) -> bool:
    return most(_is_score)(cells)


def _is_a_draw_flag(text: str) -> bool:
    return are_flags([text]) or bool(DRAWS.fullmatch(text.lower()))


def _are_scores_of_one_side(cells: list[str]) -> bool:
    """As against points for the result."""
    return all(map(is_number, cells)) and any(count_in(cell, MAX_SCORE) > 3 for cell in cells)
