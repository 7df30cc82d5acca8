"""Forecasts of matches still to be played or in play, from a pool's state."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import msgspec
import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.arena.fit import fit
from stream.analysis.arena.forecasts import FIT_FIELDS, FitForecaster
from stream.analysis.forecast.fixtures import fixture_between
from stream.analysis.forecast.markets import Scorelines, scorelines_of
from stream.analysis.notebook import as_html
from stream.errors import RatingsError, option
from stream.events.limits import MAX_SCORE
from stream.events.outputs import Forecast
from stream.ledger.history import History
from stream.ledger.indexes.links import NO_RESULTS
from stream.models.blend.forecaster import BLEND, Forecaster
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.contract import PROBABILITIES

if TYPE_CHECKING:
    import polars as pl

States: TypeAlias = Forecaster | FitForecaster

_MAX_MINUTE = 10_000
_SCORE = re.compile(r"\s*([0-9]{1,6})\s*[-–:]\s*([0-9]{1,6})\s*")


class Odds(Struct, frozen=True, gc=False):
    """Decimal odds. An outcome with no chance has none."""

    home: float | None
    draw: float | None
    away: float | None


class Bookmakers(Struct, frozen=True, gc=False):
    """The odds that came with a fixture, and their chances once the margin is taken out."""

    odds: Odds
    p_home: float
    p_draw: float
    p_away: float


class Prediction(Forecast, frozen=True, kw_only=True, omit_defaults=True, tag="forecast"):
    """A forecast event, and more. `scorelines` is null in play, and until there are scores."""

    home: str
    away: str
    p_home: float
    p_draw: float
    p_away: float
    neutral: bool
    fair_odds: Odds
    scorelines: Scorelines | None
    newcomers: list[str]
    """The teams that have no results, and are forecast as any new team would be."""
    linked: bool
    """False if both have results, but no chain of them leads from one to the other."""
    notes: list[str]
    bookmakers: Bookmakers | None = None

    @property
    def heading(self) -> str:
        venue = ", at a neutral venue" if self.neutral else ""
        if self.home_score is None:
            return f"{self.home} v {self.away}{venue}"
        time = "" if self.minute is None else f", in minute {self.minute:g}"
        return f"{self.home} {self.home_score}–{self.away_score} {self.away}{venue}{time}"

    def outcomes(self) -> list[dict[str, str | float | None]]:
        """A row for each: its chance and fair odds, the bookmakers', then each model's chance."""
        rows = []
        names = (f"{self.home} win", "Draw", f"{self.away} win")
        for name, field, side in zip(names, PROBABILITIES, Odds.__struct_fields__, strict=True):
            row = {"outcome": name, "chance": getattr(self, field)}
            row["fair_odds"] = getattr(self.fair_odds, side)
            if self.bookmakers:
                row["bookmaker_odds"] = getattr(self.bookmakers.odds, side)
                row["bookmakers"] = getattr(self.bookmakers, field)
            rows.append(row | {m: of[field] for m, of in self.models.items() if m != self.model})
        return rows

    def to_frame(self) -> "pl.DataFrame":
        """The rows of `outcomes`."""
        import polars as pl

        return pl.DataFrame(self.outcomes())

    def _repr_html_(self) -> str:
        notes = [f"Forecast by {self.model}.", *self.notes]
        if self.scorelines:
            notes.append(f"Likeliest scores: {self.scorelines.summary}.")
        formats = dict.fromkeys(("fair_odds", "bookmaker_odds"), ",.2f")
        return as_html(self.heading, self.outcomes(), formats, notes)


def states_of(history: History) -> Forecaster:
    return Forecaster.after(history.settings, history.matches, history)


def forecaster_of(history: History) -> States:
    """`states_of`, and the pool's `bradley-terry` if it has that."""
    streamed = states_of(history) if history.settings else None
    if streamed and not (history.settings.fitted and (history.matches["lineup"] == 0).any()):
        return streamed
    assert history.settings.fitted
    return FitForecaster(fit(history, history.settings.fitted), streamed)


def predict(
    states: States,
    history: History,
    home: str,
    away: str,
    *,
    neutral: bool = False,
    played_at: int | None = None,
    competition: str | None = None,
    minute: float | None = None,
    score: str | Sequence[int] | None = None,
) -> Prediction:
    """One match between named teams. With a minute and a score, it is in play."""
    fixture = fixture_between(history, home, away, neutral, played_at, competition)
    before = predict_each(states, history, fixture, [None])[0]
    if minute is None and score is None:
        return before

    minute, scores = _checked_play(minute, score)
    elapsed = np.array([minute / history.match_minutes])
    found = states.forecast(fixture, history).in_play(elapsed, np.array([scores]))
    models = {m: dict(zip(PROBABILITIES, found[m][0].tolist(), strict=True)) for m in before.models}
    return msgspec.structs.replace(
        before,
        **models[before.model],
        stage="live",
        models=models,
        fair_odds=_fair_odds(found[before.model][0].tolist()),
        scorelines=None,
        minute=minute,
        home_score=scores[0],
        away_score=scores[1],
    )


def _checked_play(
    minute: float | None, score: str | Sequence[int] | None
) -> tuple[float, list[int]]:
    if minute is None or score is None:
        raise RatingsError(
            f"A match in play needs both {option('minute', 70)} and {option('score', '2-0')}."
        )
    if not 0 <= minute <= _MAX_MINUTE:
        raise RatingsError(f"{option('minute')} must be from 0 to {_MAX_MINUTE:,}, not {minute}.")
    found = _SCORE.fullmatch(score if isinstance(score, str) else "-".join(map(str, score)))
    if not found or max(scores := list(map(int, found.groups()))) > MAX_SCORE:
        raise RatingsError(
            f"{option('score')} cannot be {score!r:.40}. Give the home side's score and then the "
            f"away side's, each up to {MAX_SCORE:,}, as in {option('score', '2-0')}."
        )
    return float(minute), scores


def predict_each(
    states: States,
    history: History,
    fixtures: Array,
    match_ids: Sequence[str | None],
    odds: Array | None = None,
) -> list[Prediction]:
    """Some fixtures in full, such as `history.fixtures` with their ids and bookmakers' odds."""
    found, by_model = states.forecast(fixtures, history), {}
    if fitted := found.outputs.get(BRADLEY_TERRY):
        by_model[BRADLEY_TERRY] = _as_dicts(fitted.matches, list(FIT_FIELDS))
    for name, rated in states.models.items():
        model = rated.model
        hidden = () if model.has_seen_scores(rated.pool[0], rated.teams) else model.score_fields
        fields = [field for field in model.published(played=False) if field not in hidden]
        by_model[name] = _as_dicts(found.outputs[name].matches, fields)
    if states.name == BLEND:
        by_model[BLEND] = _as_dicts(found.chances, list(PROBABILITIES))

    predictions = []
    for i, (home, away, neutral) in enumerate(fixtures[["home", "away", "neutral"]].tolist()):
        p_home, p_draw, p_away = three_way = found.chances[i].item()[:3]
        names, groups = (history.teams[home], history.teams[away]), history.groups[[home, away]]
        newcomers = [name for name, g in zip(names, groups, strict=True) if g == NO_RESULTS]
        linked = bool(newcomers or groups[0] == groups[1])
        prediction = Prediction(
            pool=history.pool,
            offset=history.offset,
            stage="upcoming",
            match_id=match_ids[i],
            home=names[0],
            away=names[1],
            p_home=p_home,
            p_draw=p_draw,
            p_away=p_away,
            model=states.name,
            models={model: rows[i] for model, rows in by_model.items()},
            neutral=neutral,
            fair_odds=_fair_odds(three_way),
            scorelines=scorelines_of(states.score_model or "", found.chances[i:], found.shapes),
            newcomers=newcomers,
            linked=linked,
            notes=[*map(newcomer_note, newcomers), *[unlinked_note(*names)] * (not linked)],
            bookmakers=None if odds is None else _bookmakers(odds[i]),
        )
        predictions.append(prediction)
    return predictions


def newcomer_note(team: str) -> str:
    return f'"{team}" has no results, so it is forecast as a newcomer.'


def unlinked_note(one: str, other: str) -> str:
    return (
        f'No chain of results links "{one}" to "{other}", so their ratings cannot be compared, '
        "and the chances between them rest on nothing."
    )


def implied_chances(odds: Array) -> Array:
    """For rows of decimal odds, with the margin taken out in proportion; NaN where unknown."""
    implied = 1.0 / np.where(odds >= 1.0, odds, np.nan)
    chances: Array = implied / implied.sum(axis=-1, keepdims=True)
    return chances


def _as_dicts(records: Array, fields: list[str]) -> list[dict[str, float]]:
    return [dict(zip(fields, row, strict=True)) for row in records[fields].tolist()]


def _fair_odds(chances: Sequence[float]) -> Odds:
    return Odds(*(1.0 / p if p > 1e-300 else None for p in chances))


def _bookmakers(odds: Array) -> Bookmakers | None:
    if np.isnan(odds).any():
        return None
    return Bookmakers(Odds(*odds.tolist()), *implied_chances(odds).tolist())
