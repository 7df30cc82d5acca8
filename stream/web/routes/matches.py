"""Results, fixtures and forecasts."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import UNSET, Struct, UnsetType

from stream.accel.compiled import Array
from stream.analysis.forecast.predict import Prediction, States, predict
from stream.analysis.forecast.sides import predict_all
from stream.columns.participants import spans_of
from stream.events.inputs import Fixture, Result
from stream.events.outputs import Forecast, SideForecast
from stream.events.times import format_time
from stream.ledger.events.sides import NO_MODEL
from stream.ledger.history import History
from stream.library.dates import end_of
from stream.web.answers.refits import Refit, Refits
from stream.web.answers.results import MOST_SIDES, Played, involving, played_in, source_of
from stream.web.routes.parameters import (
    AnyTeam,
    AsOf,
    Json,
    Limit,
    MinOffset,
    Pool,
    Shared,
    Start,
    Team,
)
from stream.web.service import Asked, Service


class Results(Struct, frozen=True):
    total: int
    rows: list[Played]


class Upcoming(Struct, frozen=True):
    """Sides of players have no `home` or `away`. `sides` are the likeliest ten of `side_count`."""

    match_id: str
    played_at: str
    home: str | None
    away: str | None
    p_home: float | None
    p_draw: float | None
    p_away: float | None
    model: str
    source: str | None
    sides: list[SideForecast] | UnsetType = UNSET
    side_count: int | UnsetType = UNSET


class Fixtures(Struct, frozen=True):
    total: int
    rows: list[Upcoming]


@get("/api/results", reply=Results)
async def results(
    service: Shared,
    pool: Pool = None,
    team: AnyTeam = None,
    as_of: AsOf = None,
    start: Start = 0,
    limit: Limit = 50,
    min_offset: MinOffset = None,
) -> Json:
    """List results, newest first."""

    def page(pool: str) -> Results:
        with service.view(pool) as view:
            number = None if team is None else view.team(team)
            rows = view.results_of(number, None if as_of is None else end_of(as_of))[::-1]
            return Results(len(rows), played_in(view, rows[start:][:limit], number))

    question = ("results", team, as_of, start, limit)
    return await service.answer(Asked(pool, min_offset), question, page)


@get("/api/fixtures", reply=Fixtures)
async def fixtures(
    service: Shared,
    pool: Pool = None,
    team: AnyTeam = None,
    start: Start = 0,
    limit: Limit = 50,
    min_offset: MinOffset = None,
) -> Json:
    """List upcoming fixtures with their forecasts, soonest first."""

    def page(pool: str) -> Fixtures | Refit:
        with service.view(pool) as view:
            if view.settings.fitted:
                return Refit(refitted)
            rows = view.fixtures_of(None if team is None else view.team(team))
            states, history = view.forecasting((), rows[start:][:limit])
        return described(states, history, np.arange(len(history.fixtures)), len(rows))

    def refitted(refits: Refits, _: int) -> Fixtures:
        found = involving(refits.whole, refits.whole.fixtures, team)
        return described(refits.forecaster(), refits.whole, found[start:][:limit], len(found))

    def described(states: States, history: History, shown: Array, total: int) -> Fixtures:
        rated = shown[(history.fixtures["lineup"][shown] == 0) | history.settings.rates_sides]
        ids = [history.fixture_ids[index] for index in rated]
        forecasts = predict_all(states, history, history.fixtures[rated], ids)
        found = dict(zip(rated.tolist(), forecasts, strict=True))
        rows = [_upcoming(history, at, found.get(at) or _even(history, at)) for at in shown]
        return Fixtures(total, rows)

    return await service.answer(Asked(pool, min_offset), ("fixtures", team, start, limit), page)


@get("/api/voided", reply=list[Result | Fixture])
async def voided(
    service: Shared, pool: Pool = None, limit: Limit = 50, min_offset: MinOffset = None
) -> Json:
    """List voided matches as they last stood, the most recently voided first."""

    def latest(pool: str) -> list[Result | Fixture]:
        with service.view(pool) as view:
            return list(islice(view.voided(), limit))

    return await service.answer(Asked(pool, min_offset), ("voided", limit), latest)


@get("/api/forecast", reply=Prediction)
async def forecast(
    service: Shared,
    home: Team,
    away: Team,
    pool: Pool = None,
    neutral: Annotated[bool, QueryParameter(description="Neither side is at home.")] = False,
    minute: Annotated[
        float | None, QueryParameter(description="The minutes played, of a match in play.")
    ] = None,
    score: Annotated[
        str | None, QueryParameter(description="Its score so far, as in 2-0.", max_length=20)
    ] = None,
    min_offset: MinOffset = None,
) -> Json:
    """Forecast a match between any two teams: before it, with its scorelines, or in play."""

    def prediction(states: States, history: History) -> Prediction:
        return predict(states, history, home, away, neutral=neutral, minute=minute, score=score)

    question = ("forecast", home, away, neutral, minute, score)
    return await service.answer(
        Asked(pool, min_offset), question, _forecasting(service, [home, away], prediction)
    )


def _even(history: History, index: int) -> Forecast:
    """What subscribers are told of a fixture between sides that no model rates."""
    players = history.lineups.participants[
        spans_of(history.lineups, history.fixtures["lineup"][[index]])[0]
    ]
    sides = np.split(players["team"], np.flatnonzero(np.diff(players["side"])) + 1)
    p_win, place, is_pair = 1 / len(sides), (len(sides) + 1) / 2, len(sides) == 2
    return Forecast(
        pool=history.pool,
        offset=history.offset,
        stage="upcoming",
        match_id=history.fixture_ids[index],
        model=NO_MODEL,
        models={},
        sides=[SideForecast([history.teams[t] for t in side], p_win, place) for side in sides],
        p_home=0.5 if is_pair else None,
        p_draw=0.0 if is_pair else None,
        p_away=0.5 if is_pair else None,
    )


def _upcoming(history: History, index: int, f: Forecast) -> Upcoming:
    match_id, fixture = history.fixture_ids[index], history.fixtures[index]
    time, source = format_time(fixture["played_at"]), source_of(history, fixture)
    row = Upcoming(match_id, time, f.home, f.away, f.p_home, f.p_draw, f.p_away, f.model, source)
    if f.sides is None:
        return row
    likeliest = sorted(f.sides, key=lambda side: -side.p_win)[:MOST_SIDES]
    return msgspec.structs.replace(row, sides=likeliest, side_count=len(f.sides))


def _forecasting(
    service: Service, teams: list[str], work: Callable[[States, History], object]
) -> Callable[[str], object]:
    def in_pool(pool: str) -> object:
        with service.view(pool) as view:
            if view.settings.fitted:
                return Refit(lambda refits, _: work(refits.forecaster(), refits.whole))
            states, history = view.forecasting(teams)
        return work(states, history)

    return in_pool


ROUTES = [results, fixtures, voided, forecast]
