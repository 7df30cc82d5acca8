"""A column that says who won: by name, by side, or in a word or number."""

import re

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, DRAW, HOME, MISSING
from stream.errors import RatingsError, option
from stream.events.limits import MAX_SCORE
from stream.files.cells.values import (
    CALLED_OFF,
    DRAWS,
    UNREADABLE,
    absence_in,
    leader,
    score_in,
    winner_of_games,
)
from stream.files.cells.words import plain
from stream.files.fields.columns import Fields
from stream.files.fields.sides.names import Players
from stream.files.layouts.column_names import CHESS, HOME_AND_AWAY
from stream.files.layouts.results import OUTCOMES

_FOR_THE_FIRST = {
    HOME: {"w", "win", "won", "victory", "wwo", "otw", "sow", "sieg", "vitoria", "victoria"},
    AWAY: {"l", "loss", "lose", "lost", "defeat", "lwo", "otl", "sol", "niederlage", "derrota"},
}
WORDS = {
    HOME: {"h", "home", "homewin", "hometeam", "hometeamwin", "first", "true", "yes"},
    AWAY: {"a", "away", "awaywin", "awayteam", "awayteamwin", "second", "false", "no"},
}
WORDS = {side: words | _FOR_THE_FIRST[side] for side, words in WORDS.items()}


def stated_outcomes(fields: Fields, players: Players, *, beside_scores: bool) -> Array:
    """From the column that reads best. Any others must agree, and may add draws."""
    read = {
        field: outcomes_in(fields, field, players, beside_scores=beside_scores)
        for field in OUTCOMES
        if field in fields
    }
    decided = {field: np.isin(stated, (HOME, AWAY)) for field, stated in read.items()}
    for field, stated in read.items() if len(read) > 1 else ():
        if {plain(text) for text in fields[field].used()} & {"win", "won"} and AWAY not in stated:
            # It only says that someone won.
            read[field] = np.where(stated == HOME, MISSING, stated)
            decided[field][:] = False
    best = max(read, key=lambda field: (decided[field].sum(), np.sum(read[field] == DRAW)))
    stated, unreadable = read[best], read[best] == UNREADABLE
    is_certain = best in fields.layout.mapped or plain(fields.title(best)) in ("outcome", "ftr")
    if beside_scores and not is_certain and unreadable.sum() > decided[best].sum():
        fields.drop(*OUTCOMES)  # Some other "result", such as the margin.
        return np.full(fields.count, MISSING, "i1")
    for field, other in read.items():
        if field != best and decided[field].sum() >= 9 * np.sum(other == UNREADABLE):
            titles = f"{fields.title(best)} and {fields.title(field)}"
            one = option("columns", {"outcome": fields.choice(best)})
            advice = f"To go by one, name it, as in {one}."
            clash = decided[field] & decided[best] & (other != stated)
            fields.refuse(clash, f"{titles} give different winners.", advice)
        stated = np.where((stated == MISSING) & np.isin(other, (DRAW, CALLED_OFF)), other, stated)
    if best != "outcome":
        fields.exchange("outcome", best)
    _require_a_viewpoint(fields, players)
    wanted = "one of the row's two teams, or an outcome such as home, draw or away."
    advice = f"Say what its values mean under [values.outcome] in a {option('layout')}."
    fields.refuse_cells(unreadable, "outcome", wanted, advice)
    return stated


def outcomes_in(fields: Fields, field: str, players: Players, *, beside_scores: bool) -> Array:
    cells, title = fields[field], plain(fields.title(field))
    numbers = _meaning_of_numbers(fields, field) if not beside_scores else {}
    stated = cells.spread([_outcome_in(text, fields, numbers) for text in cells.texts], "i1")
    names = fields.names(field)
    if players.entrants is not None:  # A side goes by its first player.
        names = [
            min(map(str.strip, re.split(players.separator or "[/&+,]| and ", n))) for n in names
        ]
    named = [players.teams.get(name, -1) if name else -1 for name in names]
    if max(named) < 0:
        return stated
    winner = cells.spread(named, "i4")
    by_name = np.where(
        winner == players.home, HOME, np.where(winner == players.away, AWAY, UNREADABLE)
    )
    # A team may be called "A" or "1". Prefer the one way of reading that fits every row.
    names_fit = ((by_name >= 0) | np.isin(stated, (DRAW, MISSING, CALLED_OFF))).all()
    words_fit = (stated != UNREADABLE).all()
    if words_fit and (not names_fit or title in ("ftr", "res", "outcome")):
        return stated
    as_word = np.where((winner >= 0) & np.isin(stated, (HOME, AWAY)), UNREADABLE, stated)
    return np.where(by_name >= 0, by_name, as_word).astype("i1")


def _meaning_of_numbers(fields: Fields, field: str) -> dict[str, int]:
    """Either the winner's place in the row, or the first side's points."""
    used = {text.removesuffix(".0") for text in fields[field].used()}
    names_winner = "winner" in plain(fields.title(field))
    if "2" in used:
        if "0" in used and (not names_winner or "1" not in used):
            return {}  # They may be points, or count from 0.
        return {"1": HOME, "2": AWAY, "0": DRAW}
    if "-1" in used:
        return {"1": HOME, "-1": AWAY, "0": DRAW}
    if field == "shootout" or (names_winner and "0" in used):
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
        own |= {c for c in ("red", "blue") if c in side or side == f"{c[0]}fighter"}
        if word and re.sub("(?<=win)(reg|ot|so)$", "", word) in own:
            return outcome
    if DRAWS.fullmatch(text):
        return DRAW
    if (score := score_in(text, MAX_SCORE)).home >= 0:
        forfeited = sides in CHESS and score.home == score.away == 0
        return CALLED_OFF if forfeited else leader(score.home, score.away)
    if (winner := winner_of_games(text)) >= 0:
        return winner
    # Beside a team and its opponent, "home" does not say which of them won.
    words = _FOR_THE_FIRST if fields.layout.one_sided and word[:1] in "ha" else WORDS
    return next((side for side in words if word in words[side]), absence_in(text))


def _require_a_viewpoint(fields: Fields, players: Players) -> None:
    """In a club's own list, W is the club's win whether it was at home or away."""
    said = {plain(text) for text in fields["outcome"].used()}
    if fields.layout.sides not in (*HOME_AND_AWAY, *CHESS) or "outcome" in fields.layout.mapped:
        return
    if not said & (_FOR_THE_FIRST[HOME] | _FOR_THE_FIRST[AWAY]) or said <= {"w", "b", "d", ""}:
        return
    if plain(fields.title("outcome")).startswith(fields.layout.sides.first):
        return
    if "home_score" in fields or "score" in fields:
        return  # The scores would contradict it.
    home, away = players.home, players.away
    is_one_club = fields.count > 2 and any(
        ((home == team) | (away == team)).all() and (away == team).any()
        for team in (home[0], away[0])
    )
    whose = (c for t, c in fields.unused.items() if plain(t) in ("team", "club", "player", "name"))
    if is_one_club or any(cells[0] in players.teams for cells in whose):
        raise RatingsError(
            f'{fields.grid.name}: "{fields.title("outcome")}" may be the result for one team, '
            "wherever it played. If it is always that of the first side, pass "
            f"{option('columns', {'outcome': fields.choice('outcome')})}."
        )
