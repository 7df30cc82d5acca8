"""Forecasts of matches still to be played, from the models' states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.forecast.markets import Scorelines, scorelines_of
from stream.analysis.forecast.scorelines import CHANCES, grid_of
from stream.analysis.seasons import OFF_SEASON
from stream.columns.matches import blank_matches
from stream.errors import RatingsError, UnknownNameError
from stream.events.inputs import clean_name
from stream.events.outputs import Forecast
from stream.events.times import DAY, format_time
from stream.ledger.history import History
from stream.models.contract import PROBABILITIES
from stream.models.loops import Rated
from stream.models.settings import voting

States: TypeAlias = Mapping[str, Rated]
"""Each of a pool's models after its results, in the order of its settings."""

SCORE_FIELDS = ("home_goals", "away_goals", "rho")


class FairOdds(Struct, frozen=True, gc=False):
    """Decimal odds with no margin. An outcome with no chance has none."""

    home: float | None
    draw: float | None
    away: float | None


class Prediction(Forecast, frozen=True, kw_only=True, tag="forecast"):
    """A forecast event, and more. `scorelines` is null unless a model has seen scores."""

    neutral: bool
    fair_odds: FairOdds
    scorelines: Scorelines | None


@dataclass(frozen=True)
class Forecasts:
    """Many matches at once, in columns."""

    model: str
    score_model: str | None
    chances: Array
    """CHANCES records."""
    outputs: dict[str, Array]


def states_of(history: History) -> dict[str, Rated]:
    return {model: history.rate(model) for model in history.settings}


def knows_scores(rated: Rated) -> bool:
    """Whether this is a model of scores that has seen some."""
    return bool(rated.model.scores) and rated.model.has_seen_scores(rated.pool[0], rated.teams)


def best_model(states: States) -> str:
    """The one with the lowest recent log-loss."""
    voters = voting({model: rated.settings for model, rated in states.items()})
    return min(voters, key=lambda model: states[model].pool["recent_loss"][0])


def best_score_model(states: States) -> str | None:
    scoring = {model: rated for model, rated in states.items() if knows_scores(rated)}
    return best_model(scoring) if scoring else None


def new_fixtures(
    history: History,
    home: Array | Sequence[int],
    away: Array | Sequence[int],
    *,
    neutral: Array | bool = False,
    played_at: Array | int | None = None,
    competition: Array | int = 0,
) -> Array:
    """Matches between numbered teams. Without a time, they come straight after the last result."""
    fixtures = blank_matches(len(home))
    fixtures["home"], fixtures["away"] = home, away
    fixtures["neutral"], fixtures["competition"] = neutral, competition
    latest = history.matches[-1:] if history.latest is None else history.latest
    last_time, season = latest[["played_at", "season"]][0].item() if len(latest) else (0, 0)
    when = last_time if played_at is None else np.maximum(played_at, last_time)
    fixtures["played_at"] = when
    # With no season of their own they would start a new one, and be pulled to its mean.
    fixtures["season"] = np.where(when - last_time < OFF_SEASON, season, 0)
    return fixtures


def competition_named(history: History, name: str | None) -> int:
    if not name:
        return 0
    if clean_name(name) not in history.labels:
        raise UnknownNameError("competition", name, history.labels[1:])
    return history.labels.index(clean_name(name))


def forecast(states: States, history: History, fixtures: Array) -> Forecasts:
    """Needs only the teams and labels of the history, not its results."""
    outputs = {model: rated.forecast(fixtures, history).matches for model, rated in states.items()}
    model, score_model = best_model(states), best_score_model(states)
    chances = np.zeros(len(fixtures), CHANCES)
    for field in PROBABILITIES:
        chances[field] = outputs[model][field]
    if score_model:
        for field in states[score_model].model.score_fields:
            chances[field] = outputs[score_model][field]
    return Forecasts(model, score_model, chances, outputs)


def predict(
    states: States,
    history: History,
    home: str,
    away: str,
    *,
    neutral: bool = False,
    played_at: int | None = None,
    competition: str | None = None,
) -> Prediction:
    """One match between named teams."""
    fixture = fixture_between(history, home, away, neutral, played_at, competition)
    return predict_each(states, history, fixture, [None])[0]


def fixture_between(
    history: History,
    home: str,
    away: str,
    neutral: bool,
    played_at: int | None,
    competition: str | None,
) -> Array:
    first, second = history.team(home), history.team(away)
    if first == second:
        raise RatingsError(f'"{history.teams[first]}" cannot play itself. Name two teams.')
    label = competition_named(history, competition)
    fixture = new_fixtures(
        history, [first], [second], neutral=neutral, played_at=played_at, competition=label
    )
    if played_at is not None and played_at + DAY <= fixture["played_at"][0]:
        raise RatingsError(
            f"There are results up to {format_time(fixture['played_at'][0])}, which is after the "
            "match. To forecast from an earlier day, pass --as-of."
        )
    return fixture


def predict_each(
    states: States, history: History, fixtures: Array, match_ids: Sequence[str | None]
) -> list[Prediction]:
    """Some fixtures in full, such as `history.fixtures` with `history.fixture_ids`."""
    found = forecast(states, history, fixtures)
    by_model = {}
    for model, output in found.outputs.items():
        hidden = () if knows_scores(states[model]) else SCORE_FIELDS
        fields = [
            field for field in states[model].model.published(played=False) if field not in hidden
        ]
        by_model[model] = [dict(zip(fields, row, strict=True)) for row in output[fields].tolist()]

    predictions = []
    for i, (home, away, neutral) in enumerate(fixtures[["home", "away", "neutral"]].tolist()):
        p_home, p_draw, p_away = three_way = found.chances[i].item()[:3]
        grid = grid_of(found.chances[i : i + 1])
        prediction = Prediction(
            pool=history.pool,
            offset=history.offset,
            stage="upcoming",
            match_id=match_ids[i],
            home=history.teams[home],
            away=history.teams[away],
            p_home=p_home,
            p_draw=p_draw,
            p_away=p_away,
            model=found.model,
            models={model: rows[i] for model, rows in by_model.items()},
            neutral=neutral,
            fair_odds=FairOdds(*(1.0 / p if p > 1e-300 else None for p in three_way)),
            scorelines=scorelines_of(found.score_model or "", *grid) if grid else None,
        )
        predictions.append(prediction)
    return predictions
