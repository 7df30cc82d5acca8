"""Why a team's rating is what it is: its start value, and what each match added."""

import math
from typing import Literal

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from stream.accel.compiled import Array, kernel
from stream.analysis.evaluate.inflation import Season, inflation_by_season
from stream.analysis.leaderboard.changes import expected_scores
from stream.columns.matches import AWAY, MISSING
from stream.columns.participants import Lineups
from stream.events.times import format_time
from stream.ledger.appearances import Seat, appearances, seat_of
from stream.ledger.history import History
from stream.models.loops import Rated
from stream.models.sides.records import PLAYER_OUTPUT
from stream.models.steps import forecast_any, lineups_for, new_spares, nth, score

Venue = Literal["home", "away", "neutral"]
Ending = Literal["win", "draw", "loss"]

_RESULTS: tuple[Ending, ...] = ("win", "draw", "loss")
_LEVEL = 1e-9
_MOST_NAMES = 11


class MatchChange(Struct, frozen=True, gc=False):
    """One match, from the team's side.

    `change` is `after` − `before`. Of that, `drift` came with the time or the season that passed
    before the match, and not from its result. `expected` is the team's chance, with a draw as a
    half, and `expected_after` its chance in a rematch. Among more than two sides, those are the
    share of the others that it should beat, and any place but first is a loss. The last three
    fields are only in a match between sides of players.
    """

    match_id: str
    played_at: str
    opponent: str
    venue: Venue
    result: Ending
    scored: int | None
    conceded: int | None
    before: float
    change: float
    drift: float
    after: float
    expected: float
    expected_after: float
    beta: float | None
    teammates: str | UnsetType = UNSET
    place: int | UnsetType = UNSET
    sides: int | UnsetType = UNSET


class Influence(Struct, frozen=True, gc=False):
    """About how much lower the rating would be now without a match, whoever played it."""

    match_id: str
    played_at: str
    home: str
    away: str
    outcome: str
    influence: float


class Explanation(Struct, frozen=True, kw_only=True):
    """`rating` is `start` plus the `change` of every match. A team with none has no rank."""

    pool: str
    offset: int
    model: str
    team: str
    rank: int | None
    start: float
    rating: float
    matches: list[MatchChange]
    seasons: list[Season]
    influences: list[Influence] = []


def explain(history: History, team: str, model: str | None = None) -> Explanation:
    """By default, in the first of the pool's models."""
    number, model = history.team(team), model or next(iter(history.settings))
    rated = Rated.cold(history.settings[model], history)
    if not rated.model.rates_sides and history.matches["lineup"].any():
        history = history.take(np.flatnonzero(history.matches["lineup"] == 0))
    matches, teams, starts = history.matches, rated.teams, rated.teams["rating"].copy()
    appearing, owners = appearances(matches, history.lineups)
    own, firsts = np.unique(owners[appearing == number], return_index=True)
    places = np.flatnonzero(appearing == number)[firsts]
    looks, seat_looks, after = _retraced(rated, history, own, places, owners)

    at_home = matches["home"][own] == number
    ratings = np.concatenate([starts[[number]], after[places]])
    at_kick_off = np.where(at_home, looks["home_after"][:, 0], looks["away_after"][:, 0])
    expected = expected_scores({field: looks[field] for field in rated.model.output.names or ()})
    seats = {
        i: seat_of(number, matches["lineup"][own[i]], history.lineups)
        for i in np.flatnonzero(matches["lineup"][own]).tolist()
    }
    for i, seat in seats.items():
        at_home[i], at_kick_off[i] = seat.side == 0 or seat.sides > 2, seat_looks["after"][i, 0]
        if seat.sides > 2:
            expected[i] = (seat.sides - seat_looks["expected_place"][i]) / (seat.sides - 1)
    expected = np.where(at_home[:, None], expected, 1.0 - expected)
    rows = zip(
        history.match_ids(own),
        _described(history, matches[own], at_home),
        np.column_stack([ratings[:-1], at_kick_off, ratings[1:], expected]).tolist(),
        strict=True,
    )
    changes = [
        MatchChange(
            match_id,
            *match,
            before=before,
            change=later - before,
            drift=aged - before,
            after=later,
            expected=chance,
            expected_after=next_chance,
            beta=bayesian_weight(chance, next_chance, 1.0 - _RESULTS.index(match[3]) / 2),
        )
        for match_id, match, (before, aged, later, chance, next_chance) in rows
    ]
    for i, seat in seats.items():
        changes[i] = _among_sides(changes[i], seat, history.teams)
    above = int((teams["rating"][history.played > 0] > ratings[-1]).sum())
    return Explanation(
        pool=history.pool,
        offset=history.offset,
        model=model,
        team=history.teams[number],
        rank=above + 1 if changes else None,
        start=float(ratings[0]),
        rating=float(ratings[-1]),
        matches=changes,
        seasons=inflation_by_season(history, starts, after),
    )


def bayesian_weight(before: float, after: float, score: float) -> float | None:
    """How many games' worth of evidence moves an expected score from `before` to `after`.

    The side that the result favours, which is the winner or the underdog in a draw, has the
    prior Beta(1, b) that predicts its expected score. The result is counted β times, a draw as
    half a win to each, so that after = (1 + β·score) / (1 + b + β). There is no such β when
    equals draw, or when a step goes past the result itself.
    """
    if score < before or (score == before == 0.0):
        before, after, score = 1.0 - before, 1.0 - after, 1.0 - score
    if before <= 0.0 or score - max(before, after) < _LEVEL:
        return None
    weight = (after - before) / (before * (score - after))
    return weight if math.isfinite(weight) else None


_Described = tuple[str, str, Venue, Ending, int | None, int | None]


def _described(history: History, matches: Array, at_home: Array) -> list[_Described]:
    fields = ["played_at", "home", "away", "neutral", "outcome", "home_score", "away_score"]
    described: list[_Described] = []
    for is_home, row in zip(at_home.tolist(), matches[fields].tolist(), strict=True):
        time, home, away, neutral, outcome, *scores = row
        if not is_home:
            away, outcome, scores = home, AWAY - outcome, scores[::-1]
        scored, conceded = (None, None) if MISSING in scores else scores
        venue: Venue = "neutral" if neutral else ("home" if is_home else "away")
        described.append(
            (format_time(time), history.teams[away], venue, _RESULTS[outcome], scored, conceded)
        )
    return described


def _among_sides(change: MatchChange, seat: Seat, names: list[str]) -> MatchChange:
    def listed(players: list[int]) -> str:
        more = [f"{len(players) - _MOST_NAMES:,} more"] * (len(players) > _MOST_NAMES)
        return " / ".join([names[player] for player in players[:_MOST_NAMES]] + more)

    change = replace(change, teammates=listed(seat.teammates), place=seat.place, sides=seat.sides)
    if seat.sides == 2:
        return replace(change, opponent=listed(seat.opponents))
    others = f"{seat.sides - 1:,} others"
    return replace(change, opponent=others, result=_RESULTS[seat.outcome], beta=None)


def _retraced(
    rated: Rated, history: History, own: Array, places: Array, owners: Array
) -> tuple[Array, Array, Array]:
    """Rate every match, and forecast each of the `own` ones just before and just after.

    Returns those forecasts, the same for the player at each of `places` among the appearances, and
    the rating after every appearance.
    """
    model, matches = rated.model, history.matches
    looks, seat_looks = (
        np.zeros((len(own), 2), model.output),
        np.zeros((len(own), 2), PLAYER_OUTPUT),
    )
    room = np.zeros(np.diff(history.lineups.bounds).max(), PLAYER_OUTPUT)
    after, seats = np.empty(len(owners)), places - np.searchsorted(owners, own)
    params = model.match_params(rated.settings, matches, history)
    state = model.pack(rated.settings), rated.pool, rated.teams
    lineups = lineups_for(model, history.lineups)
    _retrace(*state, matches, params, lineups, own, seats, room, looks, seat_looks, after)
    return looks, seat_looks, after


@kernel
def _retrace(
    settings: Array,
    pool: Array,
    teams: Array,
    matches: Array,
    params: Array,
    lineups: Lineups | None,
    own: Array,
    seats: Array,
    room: Array,
    looks: Array,
    seat_looks: Array,
    after: Array,
) -> None:
    s, spares = settings[0], new_spares(pool, teams, matches)
    outputs, seen, done, start = np.empty(1, looks.dtype), 0, 0, len(room[:0])
    for i in range(len(matches)):
        match, known, output = matches[i], nth(params, i), outputs[0]
        is_own = seen < len(own) and own[seen] == i
        for moment in range(2):
            if is_own:
                look = looks[seen, moment]
                if forecast_any(
                    s, pool[0], teams, match, known, lineups, spares, look, room, start
                ):
                    seat_looks[seen, moment] = room[seats[seen]]
            if moment == 0:
                players = score(s, pool[0], teams, match, known, lineups, output, room, start)
                after[done], after[done + 1] = output.home_after, output.away_after
                for player in range(players):
                    after[done + player] = room[player].after
                done += players or 2
        seen += is_own
