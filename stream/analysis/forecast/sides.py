"""Forecasts of matches between sides of players."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.forecasts import FitForecaster
from stream.analysis.forecast.fixtures import check_distinct, competition_named, new_fixtures
from stream.analysis.forecast.predict import Prediction, predict_each
from stream.analysis.notebook import as_html
from stream.columns.matches import MISSING
from stream.columns.participants import PARTICIPANT, Lineups, bounds_of, spans_of
from stream.errors import RatingsError, option
from stream.events.limits import MAX_PLAYERS
from stream.events.outputs import Forecast, SideForecast
from stream.ledger.history import History
from stream.ledger.indexes.links import NO_RESULTS
from stream.models.blend.forecaster import Forecaster
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.loops import Rated
from stream.models.registry import model_of
from stream.models.settings import voting

if TYPE_CHECKING:
    import polars as pl


class SidesPrediction(Forecast, frozen=True, kw_only=True, omit_defaults=True, tag="forecast"):
    """A forecast event, and the players who have no results and are forecast as newcomers."""

    sides: list[SideForecast]
    newcomers: list[str]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each side."""
        import polars as pl

        return pl.DataFrame(side_rows(self))

    def _repr_html_(self) -> str:
        heading = f"Forecast by {self.model}"
        return as_html(heading, side_rows(self), {"expected_place": ".2f"}, [])


def side_name(players: Sequence[str]) -> str:
    return " / ".join(players)


def model_for_sides(history: History) -> str:
    """The first of the pool's models that rates sides, of those with a say if there is one."""
    for name in (*voting(history.settings), *history.settings):
        if model_of(history.settings[name]).rates_sides:
            return name
    chosen = ", ".join(history.settings) or BRADLEY_TERRY
    raise RatingsError(
        f"{chosen} can rate only one team against another. For sides of players, "
        f"choose another model, as in {option('model', 'skill')}."
    )


def predict_sides(
    states: Forecaster,
    history: History,
    sides: Sequence[Sequence[str] | str],
    *,
    played_at: int | None = None,
    competition: str | None = None,
) -> SidesPrediction:
    """One match at a neutral venue. A side is a list of players, or the name of one."""
    numbers = _numbered(history, [[side] if isinstance(side, str) else side for side in sides])
    players = np.zeros(sum(map(len, numbers)), PARTICIPANT)
    players["team"] = players["named"] = np.concatenate(numbers)
    players["side"] = np.arange(len(numbers)).repeat(list(map(len, numbers)))
    players["place"], players["score"], players["share"] = MISSING, np.nan, 1.0
    label = competition_named(history, competition)
    fixture = new_fixtures(
        history,
        numbers[0][:1],
        numbers[1][:1],
        neutral=True,
        played_at=played_at,
        competition=label,
    )
    fixture["lineup"] = 1
    lineups = Lineups(players, np.array([0, 0, len(players)]))
    return _predict_lineups(states, history, fixture, lineups, [None])[0]


def predict_all(
    states: Forecaster | FitForecaster,
    history: History,
    fixtures: Array,
    match_ids: Sequence[str | None],
    odds: Array | None = None,
) -> list[Prediction | SidesPrediction]:
    """As `predict_each`, for fixtures of which some may have lineups."""
    pairs, sided = (np.flatnonzero((fixtures["lineup"] > 0) == kind) for kind in (False, True))
    ids, found = np.array(match_ids, object), dict[int, Prediction | SidesPrediction]()
    if len(pairs):
        known = None if odds is None else odds[pairs]
        each = predict_each(states, history, fixtures[pairs], ids[pairs].tolist(), known)
        found.update(zip(pairs.tolist(), each, strict=True))
    if len(sided):
        many = _predict_lineups(
            states, history, fixtures[sided], history.lineups, ids[sided].tolist()
        )
        found.update(zip(sided.tolist(), many, strict=True))
    return [found[i] for i in range(len(fixtures))]


def side_rows(prediction: Prediction | SidesPrediction) -> list[dict[str, Any]]:
    """Each side's name, chance to win and expected place."""
    if isinstance(prediction, SidesPrediction):
        sides = prediction.sides
    else:
        wins = prediction.p_home, prediction.p_away
        names = prediction.home, prediction.away
        sides = [SideForecast([names[i]], wins[i], 1.0 + wins[1 - i]) for i in range(2)]
    return [
        {"side": side_name(s.players), "p_win": s.p_win, "expected_place": s.expected_place}
        for s in sides
    ]


def _predict_lineups(
    states: Forecaster | FitForecaster,
    history: History,
    fixtures: Array,
    lineups: Lineups,
    match_ids: Sequence[str | None],
) -> list[SidesPrediction]:
    """Fixtures that all have a lineup among `lineups`."""
    model, roster = model_for_sides(history), replace(history, lineups=lineups)
    outputs = {
        name: with_every_team(rated, history).forecast(fixtures, roster)
        for name, rated in states.models.items()
        if rated.model.rates_sides
    }
    indices, sizes = spans_of(lineups, fixtures["lineup"])
    bounds = bounds_of(sizes)
    groups = np.full(len(history.teams), NO_RESULTS)
    groups[: len(history.groups)] = history.groups
    players, predictions = lineups.participants[indices], []
    for i, match_id in enumerate(match_ids):
        own, found = (a[bounds[i] : bounds[i + 1]] for a in (players, outputs[model].players))
        names = [history.teams[team] for team in own["team"].tolist()]
        starts = np.flatnonzero(np.diff(own["side"], prepend=-1)).tolist()
        by_model = {
            name: {
                f: float(of.matches[f][i])
                for f in states.models[name].model.published(played=False)
            }
            for name, of in outputs.items()
            if len(starts) == 2
        }
        top = by_model.get(model, {})
        is_new = groups[own["team"]] == NO_RESULTS
        prediction = SidesPrediction(
            pool=history.pool,
            offset=history.offset,
            stage="upcoming",
            match_id=match_id,
            model=model,
            models=by_model,
            sides=[
                SideForecast(
                    names[a:b], float(found["p_win"][a]), float(found["expected_place"][a])
                )
                for a, b in zip(starts, [*starts[1:], len(own)], strict=True)
            ],
            newcomers=[name for name, new in zip(names, is_new, strict=True) if new],
            p_home=top.get("p_home"),
            p_draw=top.get("p_draw"),
            p_away=top.get("p_away"),
        )
        predictions.append(prediction)
    return predictions


def with_every_team(rated: Rated, history: History) -> Rated:
    """Newcomers may have been added to the history since."""
    new = rated.model.new_teams(rated.settings, history.teams[len(rated.teams) :])
    return replace(rated, teams=np.concatenate([rated.teams, new])) if len(new) else rated


def _numbered(history: History, sides: Sequence[Sequence[str]]) -> list[list[int]]:
    if len(sides) < 2 or not all(sides):
        raise RatingsError("A match needs at least two sides, each with at least one player.")
    if (count := sum(map(len, sides))) > MAX_PLAYERS:
        raise RatingsError(f"A match can have {MAX_PLAYERS:,} players, and this has {count:,}.")
    numbers = [[history.team(name) for name in side] for side in sides]
    # As in a result, one may be on several sides of a race, like a car's maker.
    may_share = len(numbers) > 2 and min(map(len, numbers)) > 1
    for group in numbers if may_share else [np.concatenate(numbers).tolist()]:
        check_distinct(history, group)
    return numbers
