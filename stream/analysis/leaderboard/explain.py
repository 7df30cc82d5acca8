"""Why a team's rating is what it is: its start value, and what each match added."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array, kernel
from stream.analysis.evaluate.inflation import Season, inflation_by_season
from stream.analysis.leaderboard.changes import expected_scores
from stream.columns.matches import AWAY, MISSING
from stream.events.times import format_time
from stream.ledger.history import History
from stream.models.registry import model_of
from stream.models.sides.records import PLAYER_OUTPUT
from stream.models.steps import forecast_pair, new_spares, nth, score

Venue = Literal["home", "away", "neutral"]
Ending = Literal["win", "draw", "loss"]

_RESULTS: tuple[Ending, ...] = ("win", "draw", "loss")
_LEVEL = 1e-9


class MatchChange(Struct, frozen=True, gc=False):
    """One match, from the team's side.

    `change` is `after` − `before`. Of that, `drift` came with the time or the season that passed
    before the match, and not from its result. `expected` is the team's chance, with a draw as a
    half, and `expected_after` its chance in a rematch.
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
    settings, matches = history.settings[model], history.matches
    chosen = model_of(settings)
    own = np.flatnonzero((matches["home"] == number) | (matches["away"] == number))
    pool, teams = chosen.new_pools(settings), chosen.new_teams(settings, history.teams)
    starts = teams["rating"].copy()
    looks, after = np.zeros((len(own), 2), chosen.output), np.empty((len(matches), 2))
    params = chosen.match_params(settings, matches, history)
    _retrace(chosen.pack(settings), pool, teams, matches, params, own, looks, after)

    at_home = matches["home"][own] == number
    ratings = np.concatenate([starts[[number]], after[own, 1 - at_home]])
    at_kick_off = np.where(at_home, looks["home_after"][:, 0], looks["away_after"][:, 0])
    expected = expected_scores({field: looks[field] for field in chosen.output.names or ()})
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


@kernel
def _retrace(
    settings: Array,
    pool: Array,
    teams: Array,
    matches: Array,
    params: Array,
    own: Array,
    looks: Array,
    after: Array,
) -> None:
    """Rate every match. Forecast each of the `own` ones on copies, just before and just after."""
    s, spares = settings[0], new_spares(pool, teams, matches)
    unused, no_players, seen = np.empty(1, looks.dtype), np.empty(0, PLAYER_OUTPUT), 0
    for i in range(len(matches)):
        match, known = matches[i], nth(params, i)
        home, away = teams[match.home], teams[match.away]
        is_own = seen < len(own) and own[seen] == i
        for moment in range(2):
            if is_own:
                forecast_pair(s, pool[0], home, away, match, known, spares, looks[seen, moment])
            if moment == 0:
                score(s, pool[0], teams, match, known, None, unused[0], no_players, i)
        after[i, 0], after[i, 1] = home.rating, away.rating
        seen += is_own
