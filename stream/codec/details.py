"""What only some matches have: sides of players, and users' own labels and numbers.

They are kept as one canonical JSON text, so that equal details are one number once interned.
"""

from bisect import bisect_left
from itertools import pairwise
from math import isfinite
from typing import NamedTuple

import msgspec

from stream.columns.faults import name_fault
from stream.columns.matches import AWAY, DRAW, HOME, MISSING
from stream.errors import RatingsError
from stream.events.inputs import Side, clean_name
from stream.events.limits import MAX_PLAYERS, MAX_SCORE


class Details(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    sides: list[Side] = []
    """With clean names and, once played, places that count from 1."""
    labels: dict[str, str] = {}
    numbers: dict[str, tuple[float, float]] = {}


encode_details = msgspec.json.Encoder(order="deterministic").encode
decode_details = msgspec.json.Decoder(Details).decode_lines


class Ending(NamedTuple):
    """The first two sides, as a match of two teams has them."""

    home_score: int = MISSING
    away_score: int = MISSING
    outcome: int = MISSING


def checked_sides(sides: list[Side], *, played: bool) -> list[Side]:
    """Raises RatingsError if they are not a match."""
    if len(sides) < 2:
        raise RatingsError("A match needs at least two sides.")
    teams = [[clean_name(player) for player in side.players] for side in sides]
    _check_players(teams)
    places = _places(sides) if played else [None] * len(sides)
    checked = []
    for number, (side, players, place) in enumerate(zip(sides, teams, places, strict=True), 1):
        shares = side.shares
        if shares is not None and len(shares) != len(players):
            raise RatingsError(
                f"Side {number} has {len(players)} players and {len(shares)} shares."
            )
        score = side.score + 0.0 if played and side.score is not None else None
        checked.append(Side(players, place, score, shares if shares and min(shares) < 1 else None))
    return checked


def _check_players(teams: list[list[str]]) -> None:
    everyone = [player for players in teams for player in players]
    if len(everyone) > MAX_PLAYERS:
        raise RatingsError(
            f"The match has {len(everyone):,} players; the limit is {MAX_PLAYERS:,}."
        )
    if not all(teams):
        raise RatingsError(f"Side {teams.index([]) + 1} has no players.")
    if not all(everyone) or not "".join(everyone).isprintable():
        for fault in filter(None, (name_fault("A player's name", name) for name in everyone)):
            raise RatingsError(fault)
    if len(set(everyone)) < len(everyone) and (repeat := repeated_player(teams)):
        raise RatingsError(repeat)


def repeated_player(teams: list[list[str]]) -> str | None:
    """One name may be on several sides of a race, as a constructor is with each of its drivers."""
    may_share = len(teams) > 2 and min(map(len, teams)) > 1
    first_side: dict[str | frozenset[str], int] = {}
    for number, players in enumerate(teams, 1):
        for one, other in pairwise(sorted(players)):
            if one == other:
                return f'"{one}" is in side {number} twice.'
        for key in [frozenset(players)] if may_share else players:
            if (first := first_side.setdefault(key, number)) != number:
                return f'"{min(players) if may_share else key}" is in sides {first} and {number}.'
    return None


def _places(sides: list[Side]) -> list[int]:
    places = [float(side.place) for side in sides if side.place is not None]
    behind = [-side.score for side in sides if side.score is not None]
    for field, given in (("place", places), ("score", behind)):
        if 0 < len(given) < len(sides):
            lacking = [getattr(side, field) for side in sides].index(None) + 1
            raise RatingsError(f"Side {lacking} has no {field}, and other sides have one.")
    if not places and not behind:
        raise RatingsError("A result needs a place or a score for each side.")
    # Equal scores may be split by a tie-break, but a higher score never comes behind or level.
    ranked = sorted(zip(places, behind, range(1, len(sides) + 1), strict=False))
    for (place, lead, one), (next_place, next_lead, other) in pairwise(ranked):
        if lead > next_lead or (place == next_place and lead != next_lead):
            raise RatingsError(f"The places of sides {one} and {other} contradict their scores.")
    in_order = sorted(places or behind)
    return [bisect_left(in_order, key) + 1 for key in places or behind]


def ending_of(sides: list[Side]) -> Ending:
    """Of checked sides."""
    home, away = sides[:2]
    if home.place is None or away.place is None:
        return Ending()
    outcome = HOME if home.place < away.place else DRAW if home.place == away.place else AWAY
    scores = [int(s.score) for s in sides if s.score is not None and _is_count(s.score)]
    if len(scores) == len(sides) == 2 and (scores[0] == scores[1]) == (outcome == DRAW):
        return Ending(scores[0], scores[1], outcome)
    return Ending(outcome=outcome)


def _is_count(score: float) -> bool:
    return score % 1 == 0 and 0 <= score <= MAX_SCORE


def is_singles(sides: list[Side]) -> bool:
    return len(sides) == 2 and len(sides[0].players) == len(sides[1].players) == 1


def checked_labels(labels: dict[str, str | float | bool | None]) -> dict[str, str]:
    texts = {clean_name(name): _label_text(value) for name, value in labels.items()}
    return {name: text for name, text in texts.items() if text}


def _label_text(value: str | float | bool | None) -> str:
    if isinstance(value, float) and isfinite(value) and value % 1 == 0:
        return str(int(value))
    return (
        str(value).lower()
        if isinstance(value, bool)
        else ""
        if value is None
        else clean_name(str(value))
    )
