"""All that is known of one match."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from litestar import get
from msgspec import Struct

from stream.analysis.forecast.predict import Prediction, States, states_of
from stream.analysis.forecast.sides import SidesPrediction, predict_all
from stream.analysis.simulation.league import as_fixtures
from stream.events.inputs import Fixture, Result, Void
from stream.events.outputs import Change
from stream.ledger.appearances import appearances
from stream.ledger.history import History
from stream.ledger.queries.match_history import MatchHistory, Reported
from stream.ledger.view import PoolView
from stream.library.feeds.match_record import PublishedForecast, record_of
from stream.models.blend.forecaster import Forecaster
from stream.models.settings import Settings
from stream.web.answers.refits import Refit, Refits
from stream.web.answers.results import index_of
from stream.web.problems import Refusal
from stream.web.routes.parameters import Json, MinOffset, Pool, Shared, named
from stream.web.service import Asked, Service

_Forecasted: TypeAlias = tuple[Prediction | SidesPrediction | None, list[Change]]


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
    return players <= 2 or settings.rates_sides


def _tagged(forecast: Prediction | SidesPrediction | None) -> Prediction | SidesForecast | None:
    if isinstance(forecast, SidesPrediction):
        return SidesForecast(**msgspec.structs.asdict(forecast))
    return forecast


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


ROUTES = [match]
