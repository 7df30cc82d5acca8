"""Which teams or players appear in which matches, whether as a pair or in a lineup."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import places_in
from stream.columns.matches import AWAY, DRAW, HOME
from stream.columns.participants import Lineups

NEVER = -1


class Seat(NamedTuple):
    """A match with a lineup, as one of its players had it."""

    side: int
    sides: int
    place: int
    outcome: int
    """HOME for an outright win, DRAW for a shared one, and AWAY for any other place."""
    teammates: list[int]
    opponents: list[int]


def seat_of(team: int, lineup: int, lineups: Lineups) -> Seat:
    players = lineups.participants[lineups.bounds[lineup] : lineups.bounds[lineup + 1]]
    side, place = players[["side", "place"]][np.argmax(players["team"] == team)].item()
    ours = players["side"] == side
    outcome = AWAY if place != 1 else DRAW if (players["place"][~ours] == 1).any() else HOME
    teammates = [other for other in players["team"][ours].tolist() if other != team]
    sides = int(players["side"][-1]) + 1
    return Seat(side, sides, place, outcome, teammates, players["team"][~ours].tolist())


def appearances(matches: Array, lineups: Lineups) -> tuple[Array, Array]:
    """The teams of each match in turn, and the index of each one's match."""
    pairs = matches["home"], matches["away"]
    return spread(*pairs, matches["lineup"], lineups.participants["team"], lineups.bounds)


def spread(
    home: Array, away: Array, lineups: Array, players: Array, bounds: Array
) -> tuple[Array, Array]:
    """As `appearances`, from the matches' columns and one of the participants'."""
    if not len(players) or not lineups.any():
        teams = np.column_stack([home, away]).ravel()
        return teams, np.arange(len(teams)) // 2
    starts = bounds[lineups]
    sizes = np.where(lineups > 0, bounds[lineups + 1] - starts, 2)
    owners, places = places_in(starts, starts + sizes)
    of_pairs = np.where(places == starts[owners], home[owners], away[owners])
    return np.where(lineups[owners] > 0, players[places], of_pairs), owners


def tally(matches: Array, lineups: Lineups, teams: int) -> tuple[Array, Array]:
    """How many matches each team has, and the index of its last, or NEVER."""
    played, last = np.zeros(teams, "i8"), np.full(teams, NEVER)
    _tally(matches, *lineups, played, last)
    return played, last


@kernel
def _tally(matches: Array, participants: Array, bounds: Array, played: Array, last: Array) -> None:
    for i in range(len(matches)):
        match = matches[i]
        if not match.lineup:
            played[match.home] += 1
            played[match.away] += 1
            last[match.home] = last[match.away] = i
            continue
        for at in range(bounds[match.lineup], bounds[match.lineup + 1]):
            played[participants[at].team] += 1
            last[participants[at].team] = i
