"""How good forecasts were, each made from earlier results only."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from stream.accel.compiled import Array
from stream.analysis.arena.cross_validation import held_out_chances, in_fair_order
from stream.analysis.evaluate.lines import LineScore
from stream.analysis.evaluate.season_ranges import SeasonRange
from stream.analysis.evaluate.sides import SIDE_MEASURES, Field, SideScores
from stream.analysis.forecast.predict import implied_chances
from stream.columns.matches import AWAY, HOME, OUTCOMES
from stream.errors import RatingsError, option
from stream.events.times import EARLIEST, LATEST, format_time
from stream.ledger.history import History
from stream.models.blend.forecaster import BLEND, Forecaster
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.contract import PROBABILITIES, SMALLEST_PROBABILITY
from stream.models.sides.records import PLAYER_OUTPUT

BASE_RATES, BOOKMAKERS = "base-rates", "bookmakers"
MEASURES = ("log_loss", "rps", "brier", "accuracy")
BINS = 10
_NO_PLAYERS = np.zeros(0, PLAYER_OUTPUT)


class Score(Struct, frozen=True):
    """Means over matches. A difference pairs the matches that both forecasters have.

    `*_diff` is this forecaster's mean less that of base rates, and `*_stderr` its standard error.
    `behind_best` is the same for log-loss, against the model with the lowest.

    A pool with sides of players adds the last six. The others then cover only matches of two sides,
    and are null if there are none.
    """

    model: str
    matches: int
    log_loss: float | None
    rps: float | None
    brier: float | None
    accuracy: float | None
    log_loss_diff: float | None
    log_loss_stderr: float | None
    rps_diff: float | None
    rps_stderr: float | None
    brier_diff: float | None
    brier_stderr: float | None
    accuracy_diff: float | None
    accuracy_stderr: float | None
    behind_best: float | None
    behind_best_stderr: float | None
    pair_log_loss: float | UnsetType | None = UNSET
    winner_log_loss: float | UnsetType | None = UNSET
    pair_log_loss_diff: float | UnsetType | None = UNSET
    winner_log_loss_diff: float | UnsetType | None = UNSET
    pair_log_loss_stderr: float | UnsetType | None = UNSET
    winner_log_loss_stderr: float | UnsetType | None = UNSET


class CalibrationBin(Struct, frozen=True):
    """The forecasts of one outcome that fell in one tenth of the range, and how many came true.

    The outcome "win" is that of each side in a match of more than two.
    """

    model: str
    outcome: str
    matches: int
    forecast: float
    observed: float


class Backtest(Struct, frozen=True):
    first_match: str
    last_match: str
    scores: list[Score]
    """The models, then bookmakers if there are odds, then base rates."""
    calibration: list[CalibrationBin]
    lines: list[LineScore] = []
    seasons: list[SeasonRange] = []
    """These two are of the pool's own forecast, and are empty unless asked for."""


def backtest(
    histories: History | Sequence[History], start: int = EARLIEST, until: int = LATEST + 1
) -> Backtest:
    """Score every pool's results from `start` to before `until`, all together."""
    histories = [histories] if isinstance(histories, History) else histories
    spans = [(history.until(until), history.index_at(start)) for history in histories]
    spans = [
        (in_fair_order(history), first) for history, first in spans if first < len(history.matches)
    ]
    if not spans:
        raise nothing_in_window("score", histories)

    outcomes = np.concatenate([history.matches["outcome"][first:] for history, first in spans])
    chances: dict[str, Array] = {}
    is_sided = any(history.matches["lineup"][first:].any() for history, first in spans)
    end, sides = 0, SideScores(len(outcomes) * is_sided)
    for history, first in spans:
        begin, end = end, end + len(history.matches) - first
        field = Field.of(history.matches, history.lineups)
        for name, forecasts, players in _forecasts(history, field):
            if name not in chances:
                chances[name] = np.full((3, len(outcomes)), np.nan)
            chances[name][:, begin:end] = forecasts[:, first:]
            if is_sided:
                sides.add(name, slice(begin, end), history.matches, field, forecasts, players)
    times = [history.matches["played_at"][[first, -1]] for history, first in spans]
    report = compare(chances, outcomes, np.concatenate(times))
    return _with_sides(report, sides) if is_sided else report


def _with_sides(report: Backtest, sides: SideScores) -> Backtest:
    scores, bins = [], list(report.calibration)
    for score in report.scores:
        losses = sides.even if score.model == BASE_RATES else sides.losses[score.model]
        known, numbers = ~np.isnan(losses[0]), dict[str, float | None]()
        for measure, own, even in zip(SIDE_MEASURES, losses, sides.even, strict=True):
            numbers |= _against(measure, own[known], even[known])
        if known.any():
            scores.append(replace(score, matches=int(known.sum()), **numbers))
        if wins := sides.wins.get(score.model):
            bins += _bins_of(score.model, "win", *np.concatenate(wins, axis=1))
    if scores[0].model in (BOOKMAKERS, BASE_RATES):
        raise no_model_for_sides()
    return replace(report, scores=scores, calibration=bins)


def compare(chances: dict[str, Array], outcomes: Array, times: Array) -> Backtest:
    """Each forecaster, BASE_RATES among them, has three rows of chances: NaN where it has none."""
    models = [name for name in chances if name not in (BOOKMAKERS, BASE_RATES)]
    has_odds = BOOKMAKERS in chances and not np.isnan(chances[BOOKMAKERS]).all()
    forecasters = [*models, BOOKMAKERS] if has_odds else models
    losses = {model: _log_losses(chances[model], outcomes) for model in models}
    scored = [loss for loss in losses.values() if not np.isnan(loss).all()] or [*losses.values()][
        :1
    ]
    best = min(scored, key=lambda loss: float(np.nanmean(loss))) if scored[1:] else scored[0]
    base = _measures(chances[BASE_RATES], outcomes)
    return Backtest(
        first_match=format_time(np.min(times)),
        last_match=format_time(np.max(times)),
        scores=[
            *(_score(name, _measures(chances[name], outcomes), base, best) for name in forecasters),
            _score(BASE_RATES, base, base, best),
        ],
        calibration=[b for name in forecasters for b in _bins(name, chances[name], outcomes)],
    )


def nothing_in_window(job: str, histories: Sequence[History]) -> RatingsError:
    times = [history.matches["played_at"][[0, -1]] for history in histories if len(history.matches)]
    if not times:
        return RatingsError("There are no results yet.")
    first, last = format_time(np.min(times)), format_time(np.max(times))
    span = "all have one time" if first == last else f"run from {first} to {last}"
    return RatingsError(
        f"There are no results to {job} between {option('start')} and {option('until')}. "
        f"The results {span}; change those options or leave them out."
    )


def no_model_for_sides() -> RatingsError:
    return RatingsError(
        "The results are all between sides of players, which the chosen models do not rate. "
        f"Choose one that does, as in {option('model', 'skill')}."
    )


def mean_and_stderr(differences: Array) -> tuple[float, float | None]:
    count = len(differences)
    stderr = float(differences.std(ddof=1) / np.sqrt(count)) if count > 1 else None
    return float(differences.mean()), stderr


def _forecasts(history: History, field: Field) -> Iterator[tuple[str, Array, Array]]:
    """Each forecaster's three rows of chances, and its outputs for the players in lineups."""
    if history.settings.fitted:
        chances = np.asarray(held_out_chances(history, history.settings.fitted))
        yield BRADLEY_TERRY, chances, _NO_PLAYERS
    if history.settings:
        forecaster = Forecaster.cold(history.settings, history)
        names = [*history.settings, *[BLEND] * (forecaster.blend.name == BLEND)]
        chances = np.empty((len(names), 3, len(history.matches)))
        players = {name: [_NO_PLAYERS] for name in history.settings}
        for part, found in forecaster.blocks(history.matches, history):
            for name, columns in zip(names, chances, strict=True):
                records = found.chances if name == BLEND else found.outputs[name].matches
                columns[:, part] = [records[p] for p in PROBABILITIES]
            for name, parts in players.items():
                parts.append(found.outputs[name].players)
        for name, columns in zip(names, chances, strict=True):
            own = players[forecaster.blend.for_sides if name == BLEND else name]
            yield name, columns, np.concatenate(own)
    if history.odds is not None:
        yield BOOKMAKERS, implied_chances(history.odds).T, _NO_PLAYERS
    has_two = np.ones(len(history.matches), bool)
    has_two[field.rows] = field.counts == 2
    yield BASE_RATES, _base_rates(history.matches, has_two), _NO_PLAYERS


def _base_rates(matches: Array, has_two: Array) -> Array:
    """How often each outcome has happened so far at that kind of venue, from one of each."""
    rates = np.full((3, len(matches)), np.nan)
    for venue in (has_two & matches["neutral"], has_two & ~matches["neutral"]):
        happened = matches["outcome"][venue] == np.arange(3)[:, None]
        rates[:, venue] = (happened.cumsum(axis=1) - happened + 1) / (np.arange(venue.sum()) + 3)
    return rates


def _log_losses(chances: Array, outcomes: Array) -> Array:
    losses: Array = -np.log(np.maximum(np.choose(outcomes, chances), SMALLEST_PROBABILITY))
    return losses


def _measures(chances: Array, outcomes: Array) -> list[Array]:
    """Each of MEASURES for each match; NaN where there is no forecast."""
    squares = (chances - (outcomes == np.arange(3)[:, None])) ** 2
    favourites = chances == chances.max(axis=0)
    with np.errstate(invalid="ignore"):
        hits = np.choose(outcomes, favourites) / favourites.sum(axis=0)  # Joint ones share it.
    rps = 0.5 * (squares[HOME] + squares[AWAY])
    return [_log_losses(chances, outcomes), rps, squares.sum(axis=0), hits]


def _score(name: str, measures: list[Array], base: list[Array], best: Array) -> Score:
    known = ~np.isnan(measures[0])
    numbers: dict[str, float | None] = {}
    for measure, own, baseline in zip(MEASURES, measures, base, strict=True):
        numbers |= _against(measure, own[known], baseline[known])
    behind = (measures[0] - best)[known & ~np.isnan(best)]
    gap, stderr = mean_and_stderr(behind) if len(behind) else (None, None)
    return Score(name, int(known.sum()), **numbers, behind_best=gap, behind_best_stderr=stderr)


def _against(measure: str, own: Array, baseline: Array) -> dict[str, float | None]:
    found = (float(own.mean()), *mean_and_stderr(own - baseline)) if len(own) else (None,) * 3
    return dict(zip((measure, f"{measure}_diff", f"{measure}_stderr"), found, strict=True))


def _bins(name: str, chances: Array, outcomes: Array) -> Iterator[CalibrationBin]:
    known = ~np.isnan(chances[0])
    for outcome, label in enumerate(OUTCOMES):
        yield from _bins_of(name, label, chances[outcome][known], outcomes[known] == outcome)


def _bins_of(name: str, label: str, forecasts: Array, happened: Array) -> Iterator[CalibrationBin]:
    bins = np.minimum((forecasts * BINS).astype(int), BINS - 1)
    sums = (np.bincount(bins, weights).tolist() for weights in (None, forecasts, happened))
    for count, forecast, observed in zip(*sums, strict=True):
        if count:
            yield CalibrationBin(name, label, count, forecast / count, observed / count)
