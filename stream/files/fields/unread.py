"""Columns that were not read, but look as if they matter."""

import re

from stream.errors import RatingsError, option
from stream.files.cells.values import CALLED_OFF, flag_in
from stream.files.cells.words import AT_NEUTRAL, plain, status_in, venue_in
from stream.files.fields.columns import Fields
from stream.files.fields.sides.names import Players
from stream.files.layouts.claims import are_words
from stream.files.layouts.column_names import HOME_AND_AWAY
from stream.files.layouts.guess import Shape

_BY_TITLE = {
    "status": (
        r"status|finished$|^(is)?(complete|live$)|forfeit|walkover|abandon|cancel|postpon|void"
        r"|awarded|^(minute|elapsed|clock)$"
    ),
    "penalties": r"penalt(y|ies)$|^pen(s|alty|alties)|shootout|pens$",
    "neutral": r"neutral",
}
_A_PLAYER = re.compile(r"partner|teammate|player|opponent|spieler|joueur|jugador")
_NO_PLAYER = re.compile(r"ofthe|ofmatch|mvp|best|referee|umpire|scorer|country|host|serv|toss")


def check_unread(fields: Fields, players: Players) -> None:
    """Warns of each. Raises if one names more players, as the sides would then be wrong."""
    layout, name = fields.layout, fields.grid.name
    if not layout.spec.guess or layout.shape != Shape.TWO_SIDES:
        return
    unread: dict[str, list[str]] = {}
    for title, cells in fields.unused.items():
        if (kind := _kind_of(title, cells, fields)) and kind not in layout.mapped:
            unread.setdefault(kind, []).append(title)
        elif _names_more_players(title, cells, fields, players):
            problem = f'{name}: "{title}" seems to name more players, and was not read.'
            example = {"home_player1": "NAME", "home_player2": "NAME", "away_player1": "NAME"}
            problem += (
                f" For sides of players, name each column, as in {option('columns', example)}."
            )
            if {"home", "winner", "team", "white"} & layout.mapped or players.entrants is not None:
                fields.reading.warn(problem)
            else:
                first = "winner" if layout.winner_first else "team" if layout.one_sided else "home"
                alone = option("columns", {first: fields.choice("home")})
                raise RatingsError(f"{problem} To leave it out, pass {alone}.")
    for kind, titles in unread.items():
        listed = ", ".join(f'"{title}"' for title in titles[:4])
        fields.reading.warn(
            f"{name}: did not read {listed}, which may bear on the results. To read it, pass "
            f"{option('columns', {kind: titles[0]})}; or to say that no column is that, "
            f"{option('columns', {kind: ''})}."
        )


def _kind_of(title: str, cells: list[str], fields: Fields) -> str | None:
    different = {cell for cell in cells if len(cell) < 40}
    if all(flag_in(cell) == 0 for cell in cells):
        return None
    has_shootouts = {"penalties", "home_penalties", "shootout"} & fields.columns.keys()
    for kind, pattern in _BY_TITLE.items():
        is_read = has_shootouts if kind == "penalties" else kind in fields
        if not is_read and re.search(pattern, plain(title)):
            return "venue" if kind == "neutral" else kind
    if "status" not in fields and any(c[3:] and status_in(c) == CALLED_OFF for c in different):
        return "status"
    if "venue" in fields or "neutral" in fields:
        return None
    venues = {venue_in(cell) for cell in different}
    is_called_one = re.search("venue|location|homeaway", plain(title)) and len(different) <= 3
    is_coded = is_called_one and len(cells) > 3 and max(map(len, cells)) < 3
    says_neutral = any(cell[1:] and venue_in(cell) == AT_NEUTRAL for cell in different)
    is_coded = is_coded or (
        fields.layout.sides not in HOME_AND_AWAY
        and re.search("home|host", plain(title))
        and len(different) <= 3
    )
    is_unplaced = fields.layout.one_sided and len(venues) > 1 and min(venues) >= 0
    return "venue" if is_coded or says_neutral or is_unplaced else None


def _names_more_players(title: str, cells: list[str], fields: Fields, players: Players) -> bool:
    if _NO_PLAYER.search(plain(title)) or not are_words(cells):
        return False
    if re.search("partner|teammate", plain(title)):
        return True
    known = sum(cell in players.teams for cell in cells)
    if not (_A_PLAYER.search(plain(title)) or not title.strip()) or 2 * known < len(cells):
        return False
    column, names = fields.grid.sample(fields.grid.header.index(title)), list(players.teams)
    sides = zip(column, players.home[: len(column)], players.away[: len(column)], strict=False)
    own = sum(cell.strip() in (names[home], names[away]) for cell, home, away in sides)
    return 2 * own < known
