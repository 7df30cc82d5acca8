"""Layouts with a column for each player, or a row for each."""

import re
from itertools import count, takewhile
from string import ascii_lowercase
from typing import NamedTuple

from stream.files.cells.words import NO_PLACE, place_in, venue_in
from stream.files.layouts.claims import Claims, are_words, is_number, most
from stream.files.layouts.column_names import (
    ENTRANT_NAMES,
    GROUPING,
    NAMES,
    PLAYER_NOUNS,
    SIDES,
    TEAM_NOUNS,
    Sides,
)

_NOUN = r"(?:player|p|member|spieler|joueur|jugador|giocatore|speler)"
_NUMBER = r"(\d{1,5}|[a-e]|one|two)"
_ROLES = r"(?:defen[cs]e|offen[cs]e|attack(?:er)?|defender|front|back|goalie|keeper|striker)"
_NUMBERS_MATCHES = re.compile(r"(game|match|race|heat|round|event|play)(id|no|nr|num|number|key)$")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_SCORE_WORDS = ("score", "points", "pts", "vp", "punkte", "puntos")
_PLACE_WORDS = ("place", "position", "pos", "finish", "placement", "platz")


class SideColumns(NamedTuple):
    sides: Sides
    """What the first two are called."""
    players: list[list[int]]
    scores: list[int] = []  # noqa: RUF012
    places: list[int] = []  # noqa: RUF012
    in_order: bool = False
    """The columns are first, second and third."""


def side_columns(claims: Claims) -> SideColumns | None:
    """None unless a row names more than two."""
    return _of_several_players(claims) or _numbered(claims) or _in_order_of_finish(claims)


def _of_several_players(claims: Claims) -> SideColumns | None:
    joined = " ".join(claims.names)
    for sides in (*SIDES, Sides("w", "l", True)):
        if sides.first not in joined or sides.second not in joined:
            continue
        labels = [sides.first, sides.second]
        if (noun := sides.first[:-1]) == sides.second[:-1] and sides.first[-1] in "1a":
            ends = map(str, count(1)) if sides.first[-1] == "1" else iter(ascii_lowercase)
            if f"{noun}9" in claims and f"{noun}11" in claims:
                continue  # The eleventh player, not the first side's first.
            labels = list(takewhile(lambda label: label in joined, (noun + end for end in ends)))
        players = list(takewhile(bool, (_members(claims, label) for label in labels)))
        if len(players) > 1 and max(map(len, players)) > 1:
            sides = Sides("winner", "loser", True) if sides.first == "w" else sides
            return _with_results(claims, sides, players, labels[: len(players)])
    return None


def _members(claims: Claims, side: str) -> list[int]:
    own = f"{side}(?:team|side|pair)?"
    partner = f"{own}(?:partner|teammate|mate)"
    if found := re.fullmatch(r"(?:player|p)(\w)", side):
        partner += f"|partner{found[1]}"
    partner += "|partner|teammate" * (side == "player")
    member = re.compile(
        rf"(?:{own}(?:{_NOUN}|name)?{_NUMBER}|{_NOUN}{_NUMBER}(?:team|side)?{side}"
        rf"|{own}{_ROLES}(?:player)?|{_ROLES}{side}|({partner}))(name|id)?"
    )
    matches = {at: m for at in claims.unclaimed() if (m := member.fullmatch(claims.names[at]))}
    named = {at: m for at, m in matches.items() if are_words(claims.filled(at))}
    # Numbers are players only where the title says so: Home 1 may be the score of a period.
    matches = named or {at: m for at, m in matches.items() if m[4] or "player" in m[0]}
    numbers = {m[1] or m[2] or ("2" if m[3] else "1") for m in matches.values()}
    if not matches:
        return _under_one_title(claims, side)
    first = [] if numbers & {"0", "1", "01", "a", "one"} else claims.free(side)[:1]
    return [*first, *matches]


def _under_one_title(claims: Claims, side: str) -> list[int]:
    """It is repeated, or it is a merged cell, whose other columns have no title."""
    places = claims.free(side)
    while places and places[-1] + 1 in claims.free(""):
        cells = claims.filled(places[-1] + 1)
        if not cells or any(venue_in(cell) >= 0 or cell.islower() for cell in cells):
            break
        places.append(places[-1] + 1)
    return places if places[1:] and all(are_words(claims.filled(at)) for at in places) else []


def _numbered(claims: Claims) -> SideColumns | None:
    """Player 1, Player 2, Player 3."""
    for noun in (*PLAYER_NOUNS, *TEAM_NOUNS[:3], "driver", "seat"):
        for ends in (map(str, count(1)), iter(ascii_lowercase)):
            players, labels = list[list[int]](), list[str]()
            for label in (noun + end for end in ends):
                free = [at for end in ("name", "", "id") for at in claims.free(label + end)]
                if not free or not (noun[1:] or are_words(claims.filled(free[0]))):
                    break
                players.append(free[:1])
                labels.append(label)
            if len(players) < 3:
                continue
            found = _with_results(claims, Sides(labels[0], labels[1], True), players, labels)
            if found.scores or found.places or len(players) % 2 or not _has_two_scores(claims):
                return found
            half, each = len(players) // 2, [at for [at] in players]
            return SideColumns(Sides("team1", "team2", True), [each[:half], each[half:]])
    return None


def _has_two_scores(claims: Claims) -> bool:
    """Then the first half of the players are one side."""
    first = re.compile(
        r"(team|side|pair)?[1a](score|points|goals|games|sets)|(score|sets)(team)?[1a]"
    )
    cells = (at for name in (*NAMES["score"].split(), "result") for at in claims.free(name))
    return (
        bool({"score", "home_score"} & claims.columns.keys())
        or any(map(first.fullmatch, claims.names))
        or any(not all(map(is_number, claims.filled(at))) for at in cells)
    )


def _with_results(
    claims: Claims, sides: Sides, players: list[list[int]], labels: list[str]
) -> SideColumns:
    def beside_each(words: tuple[str, ...]) -> list[int]:
        for word in words:
            found = []
            for label in labels:
                end = re.sub(r"^\D+(?=\d)|^\D+(?=\D$)", "", label)
                names = (label + word, word + label, word + end, f"p{end}{word}")
                found += [at for name in names for at in claims.free(name)][:1]
            if len(found) == len(labels):
                return found
        return []

    if len(players) == 2:
        return SideColumns(sides, players)
    return SideColumns(sides, players, beside_each(_SCORE_WORDS), beside_each(_PLACE_WORDS))


def _in_order_of_finish(claims: Claims) -> SideColumns | None:
    players: list[list[int]] = []
    for place in count(1):
        ordinals = [f"{place}{end}" for end in ("st", "nd", "rd", "th")] + _ORDINALS[
            place - 1 : place
        ]
        names = [*ordinals, *(f"{name}place" for name in ordinals), f"place{place}"]
        names += {1: ["gold", "winner"], 2: ["silver", "runnerup"], 3: ["bronze"]}.get(place, [])
        free = [at for name in names for at in claims.free(name) if are_words(claims.filled(at))]
        if not free:
            break
        players.append(free[:1])
    if len(players) < 3:
        return None
    # Beside a winner, first and second are the order of play.
    in_order = claims.free("winner") in ([], players[0])
    return SideColumns(Sides("first", "second", True), players, in_order=in_order)


def entrant_columns(claims: Claims) -> dict[str, int] | None:
    """For a file with a row for each player or team. It must say which rows are one match."""
    before = dict(claims.columns)
    tests = {
        "place": most(lambda cell: place_in(cell) != NO_PLACE),
        "score": most(is_number),
        "share": most(is_number),
    }
    for field, names in ENTRANT_NAMES.items():
        if field == "place" and "side" in before:
            del claims.columns["side"]  # Those who share a result may be a side.
        claims.claim((field,), names.split(), tests.get(field))
    if "place" not in claims.columns and "outcome" in claims.columns:
        cells = claims.filled(claims.columns["outcome"])
        if "3" in cells or "3rd" in cells:
            claims.columns["place"] = claims.columns.pop("outcome")
    if "match_id" not in claims.columns:
        groups = [at for name in GROUPING.split() for at in claims.free(name)]
        groups += [at for at in claims.unclaimed() if _NUMBERS_MATCHES.search(claims.names[at])]
        for at in groups:
            cells = claims.filled(at)
            if claims.names[at] != "id" or len(set(cells)) < len(cells):  # Or it counts rows.
                claims.columns[f"group {at}"] = at
    found, claims.columns = claims.columns | before, before
    has_groups = any(field.startswith(("match_id", "group", "played_at")) for field in found)
    has_dates = any("date" in name or name in NAMES["played_at"].split() for name in claims.names)
    # With only dates, ranks or a count of matches played show a ranking list or a league table.
    is_a_table = any(name in claims for name in ("rank", "ranking", "played", "pld", "mp", "wins"))
    has_dates = has_dates and (not is_a_table or "player" in before)
    has_results = {"place", "score", "outcome"} & found.keys()
    return found if "player" in found and has_results and (has_groups or has_dates) else None
