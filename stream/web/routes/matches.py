"""Results, fixtures and forecasts."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import UNSET, Struct, UnsetType

from stream.accel.compiled import Array
from stream.analysis.forecast.predict import Prediction, States, predict, states_of
from stream.analysis.forecast.sides import SidesPrediction, predict_all
from stream.analysis.simulation.league import as_fixtures
from stream.columns.participants import spans_of
from stream.events.inputs import Fixture, Result, Void
from stream.events.outputs import Change, Forecast, SideForecast
from stream.events.times import format_time
from stream.ledger.appearances import appearances
from stream.ledger.events.sides import NO_MODEL
from stream.ledger.history import History
from stream.ledger.queries.match_history import MatchHistory, Reported
from stream.ledger.view import PoolView
from stream.library.dates import end_of
from stream.library.feeds.match_record import PublishedForecast, record_of
from stream.models.blend.forecaster import Forecaster
from stream.models.registry import model_of
from stream.models.settings import Settings
from stream.web.answers.refits import Refit, Refits
from stream.web.answers.results import MOST_SIDES, Played, index_of, involving, played_in, source_of
from stream.web.problems import Refusal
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
    named,
)
from stream.web.service import Asked, Service

_Forecasted: TypeAlias = tuple[Prediction | SidesPrediction | None, list[Change]]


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


class Effect(Struct, frozen=True):
    model: str
    home_before: float
    home_after: float
    away_before: float
    away_after: float


class SidesForecast(SidesPrediction, frozen=True, kw_only=True, tag="sides-forecast"):
    """In a match's report, its own `type` tells it from the forecast of a pair."""


class MatchReport(Struct, frozen=True):
    """`event` is the version that counts; `last` is the same or, for a void, what it withdrew.

    To change the match, post it with `by_hand`, `next_revision`, and `version` as `if_version`.
    `forecast` of a played match is from the results now before it. `before_start` and
    `with_result` are the forecasts that were published, which nothing later changes. They are
    null while the log is out of reach.
    `changes` has what it did to each rating, and `effects` the same for one team against another.
    """

    event: Result | Fixture | Void
    last: Result | Fixture | None
    version: int
    next_revision: int
    decided_by: str
    reports: list[Reported]
    forecast: Prediction | SidesForecast | None
    effects: list[Effect]
    changes: list[Change]
    before_start: PublishedForecast | None
    with_result: PublishedForecast | None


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
        rated = shown[(history.fixtures["lineup"][shown] == 0) | _rates_sides(history.settings)]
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


@get("/api/match", reply=MatchReport)
async def match(
    service: Shared,
    match_id: Annotated[str, named("As in the match's events.")],
    pool: Pool = None,
    source: Annotated[str | None, named("Where two use the id for different matches.")] = None,
    min_offset: MinOffset = None,
) -> Json:
    """Get one match: the version that counts, its forecast and what it moved."""

    def report(pool: str) -> MatchReport | Refit:
        with service.view(pool) as view:
            if not (found := view.match(match_id, source)):
                raise Refusal(404, f'There is no match "{match_id}" in pool "{pool}".')
            forecasting, is_fitted = _forecast_of(service, view, found), view.settings.fitted
        event, (prediction, changes) = found.event, forecasting()
        effects = [
            Effect(home.model, home.before, home.after, away.before, away.after)
            for home, away in zip(changes[::2], changes[1::2], strict=False)
            if isinstance(prediction, Prediction)
        ]
        fields = msgspec.structs.asdict(record_of(found, service.follower, forecasts=has_log))
        made = MatchReport(
            **fields,
            last=found.last,
            forecast=_tagged(prediction),
            effects=effects,
            changes=changes,
        )
        if isinstance(event, Fixture) and prediction and is_fitted:
            return Refit(lambda refits, _: _with_refitted_forecast(made, event, refits))
        return made

    has_log = service.trouble is None
    return await service.answer(
        Asked(pool, min_offset), ("match", match_id, source, has_log), report, slow=True
    )


def _forecast_of(
    service: Service, view: PoolView, found: MatchHistory
) -> Callable[[], _Forecasted]:
    """It takes what it needs of the view now, and leaves the work until that is released."""
    event, rows = found.event, np.array([found.row], "i4")
    if isinstance(event, Void) or not _can_rate(view.settings, event):
        return lambda: (None, [])
    if isinstance(event, Fixture):
        states, history = view.forecasting((), rows[view.ledger.store.entries["counts"][rows]])
        return lambda: (_of_fixture(states, history, event), [])
    if recent := view.before(found.row):
        return lambda: _as_played(*recent, 0, event)
    whole, index = service.history(view.name), view.index_of(found.row)
    earlier = replace(whole, matches=whole.matches[:index])
    return lambda: _as_played(states_of(earlier), whole, index, event)


def _can_rate(settings: Settings, match: Result | Fixture) -> bool:
    """Two sides of one player are an ordinary match."""
    players = sum(len(side.players) for side in match.sides or ())
    return players <= 2 or _rates_sides(settings)


def _rates_sides(settings: Settings) -> bool:
    return any(model_of(values).rates_sides for values in settings.values())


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


def _tagged(forecast: Prediction | SidesPrediction | None) -> Prediction | SidesForecast | None:
    if isinstance(forecast, SidesPrediction):
        return SidesForecast(**msgspec.structs.asdict(forecast))
    return forecast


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


def _of_fixture(
    states: States, history: History, fixture: Fixture
) -> Prediction | SidesPrediction | None:
    if (index := index_of(history, fixture)) is None:
        return None
    return predict_all(states, history, history.fixtures[[index]], [str(fixture.match_id)])[0]


def _with_refitted_forecast(report: MatchReport, fixture: Fixture, refits: Refits) -> MatchReport:
    """Unchanged if the fixture has just been played."""
    prediction = _of_fixture(refits.forecaster(), refits.whole, fixture)
    return msgspec.structs.replace(report, forecast=_tagged(prediction) or report.forecast)


def _as_played(states: Forecaster, history: History, index: int, result: Result) -> _Forecasted:
    """`states` are from before one of the history's results, and learn it."""
    row = history.matches[index : index + 1]
    fixture = as_fixtures(row)
    fixture["lineup"] = row["lineup"]
    prediction = predict_all(states, history, fixture, [str(result.match_id)])[0]
    teams, changes = list(dict.fromkeys(appearances(row, history.lineups)[0].tolist())), []
    for model, rated in states.models.items():
        if rated.model.rates_sides or not row["lineup"][0]:
            before = rated.teams["rating"][teams].tolist()
            rated.score(row, history)
            moves = zip(teams, before, rated.teams["rating"][teams].tolist(), strict=True)
            changes += [Change(history.teams[team], model, old, new) for team, old, new in moves]
    return msgspec.structs.replace(prediction, stage="played"), changes


ROUTES = [results, fixtures, voided, forecast, match]
