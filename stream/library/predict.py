"""Forecasts of one match, or of many at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from stream.analysis.forecast import predict as analysis
from stream.analysis.forecast import sides as of_sides
from stream.analysis.forecast.fixtures import new_fixtures, with_newcomers
from stream.analysis.forecast.markets import markets_of
from stream.analysis.forecast.predict import Prediction, forecaster_of, implied_chances, states_of
from stream.analysis.forecast.sides import SidesPrediction
from stream.columns.matches import MISSING, OUTCOMES
from stream.columns.participants import Lineups
from stream.errors import RatingsError, option
from stream.files.options import ReadOptions
from stream.ledger.history import History
from stream.ledger.indexes.links import NO_RESULTS
from stream.library.dates import When, time_of
from stream.library.names import one_or_more
from stream.library.replay import history_as_of, matches_frame
from stream.library.sources import Results, choose, load, load_for, only_one
from stream.models.blend.forecaster import Forecasts
from stream.models.settings import Overrides

if TYPE_CHECKING:
    import polars as pl

_LOW_SCORING = 5.0
_OF_ANY_FILE = ("date_order", "encoding", "skip_invalid", "warn", "progress")


def predict(
    results: Results,
    home: str,
    away: str,
    *,
    neutral: bool = False,
    on: When | None = None,
    competition: str | None = None,
    minute: float | None = None,
    score: str | Sequence[int] | None = None,
    match_minutes: float | None = None,
    newcomers: str | Sequence[str] = (),
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    control: str | Sequence[str] | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> Prediction:
    """One match, played `on` a date or else straight after the last result.

    With a `minute` and a `score`, such as "2-0" or (2, 0), it is in play. `match_minutes` is its
    length, in place of the pool's. A team that the pool lacks must be one of the `newcomers`.
    """
    history = only_one(load_for(settings, results, pool=pool, **reading))
    history = history_as_of(
        history, choose(model, preset, settings).controlling(control, None), as_of, fits=True
    )
    history = with_newcomers(lasting(history, match_minutes), (), one_or_more(newcomers))
    return analysis.predict(
        forecaster_of(history),
        history,
        home,
        away,
        neutral=neutral,
        played_at=None if on is None else time_of(on, option("on")),
        competition=competition,
        minute=minute,
        score=score,
    )


def predict_sides(
    results: Results,
    sides: Sequence[Sequence[str] | str],
    *,
    on: When | None = None,
    competition: str | None = None,
    newcomers: str | Sequence[str] = (),
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> SidesPrediction:
    """Each side's chance to win and expected place. A side is a list of players, or one name."""
    history = only_one(load_for(settings, results, pool=pool, **reading))
    history = history_as_of(history, choose(model, preset, settings), as_of)
    history = with_newcomers(history, (), one_or_more(newcomers))
    played_at = None if on is None else time_of(on, option("on"))
    return of_sides.predict_sides(
        states_of(history), history, sides, played_at=played_at, competition=competition
    )


def lasting(history: History, match_minutes: float | None) -> History:
    if match_minutes is None:
        return history
    if not 0 < match_minutes < np.inf:
        raise RatingsError(f"{option('match_minutes')} must be above 0, not {match_minutes}.")
    return replace(history, match_minutes=match_minutes)


def predict_fixtures(
    results: Results,
    fixtures: Results | None = None,
    *,
    neutral: bool = False,
    line: float | None = None,
    newcomers: str | Sequence[str] = (),
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    control: str | Sequence[str] | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> "pl.DataFrame":
    """A row for each match of a file or frame, or else for each of the pool's own fixtures.

    `p_over` is the chance that the two scores add up to more than `line`, which by default is
    2.5, or in a high-scoring sport the half nearest to the mean total. A team that the pool lacks
    is forecast as a newcomer, unless its name looks misspelt and is not one of the `newcomers`.
    """
    history = only_one(load_for(settings, results, pool=pool, **reading))
    history = history_as_of(
        history, choose(model, preset, settings).controlling(control, None), as_of, fits=True
    )
    history = with_fixtures(history, fixtures, one_or_more(newcomers), neutral=neutral, **reading)
    return forecasts_frame(history, line)


def with_fixtures(
    history: History,
    fixtures: Results | None,
    newcomers: Sequence[str],
    *,
    neutral: bool,
    **reading: Any,
) -> History:
    """The history with every match of a file as its fixtures, whether or not it has a result."""
    if fixtures is not None:
        shared = {key: reading[key] for key in _OF_ANY_FILE if key in reading}
        sides = {f: c for f, c in reading.get("columns", {}).items() if f in ("home", "away")}
        try:
            listed = load(fixtures, pool=history.pool, **shared)
        except RatingsError:
            if not sides:
                raise
            listed = load(fixtures, pool=history.pool, columns=sides, **shared)
        if not listed:
            raise RatingsError("The list of fixtures is empty.")
        history = _taking_fixtures(with_newcomers(history, listed[0].teams, newcomers), listed[0])
        times = history.fixtures["played_at"]
        if len(history.matches) and (early := (times < history.matches["played_at"][-1]).sum()):
            ReadOptions(**shared).warn(
                f"{early:,} of the fixtures are dated before the last result, so their forecasts "
                f"know later results. To forecast from an earlier day, pass {option('as_of')}."
            )
    if neutral:
        history = replace(history, fixtures=history.fixtures.copy())
        history.fixtures["neutral"] = True
    return history


def _taking_fixtures(history: History, listed: History) -> History:
    matches, ids = listed.fixtures, listed.fixture_ids
    if len(listed.matches):
        matches = np.concatenate([listed.matches, matches])
        ids = listed.match_ids(np.arange(len(listed.matches))) + ids
    odds = None
    if listed.odds is not None and listed.fixture_odds is not None:
        odds = np.concatenate([listed.odds, listed.fixture_odds])
    teams = np.array([history.team(name) for name in listed.teams], "i4")
    numbers = {label: number for number, label in enumerate(history.labels)}
    labels = np.array([numbers.setdefault(label, len(numbers)) for label in listed.labels], "i4")
    fixtures = new_fixtures(
        history,
        teams[matches["home"]],
        teams[matches["away"]],
        neutral=matches["neutral"],
        played_at=matches["played_at"],
        competition=labels[matches["competition"]],
    )
    np.copyto(fixtures["season"], labels[matches["season"]], where=matches["season"] > 0)
    np.copyto(fixtures["played_at"], matches["played_at"], where=matches["played_at"] != 0)
    for team in fixtures["home"][fixtures["home"] == fixtures["away"]][:1]:
        raise RatingsError(f'A fixture has "{history.teams[team]}" play itself, under an alias.')
    ours, theirs = history.lineups, listed.lineups.participants.copy()
    theirs["team"] = theirs["named"] = teams[theirs["team"]]
    theirs["place"], theirs["score"] = MISSING, np.nan
    bounds = np.append(ours.bounds, ours.bounds[-1] + listed.lineups.bounds[2:])
    lineups = Lineups(np.concatenate([ours.participants[: ours.bounds[-1]], theirs]), bounds)
    fixtures["lineup"] = np.where(matches["lineup"], matches["lineup"] + len(ours.bounds) - 2, 0)
    return replace(
        history,
        fixtures=fixtures,
        fixture_ids=ids,
        fixture_odds=odds,
        labels=list(numbers),
        lineups=lineups,
    )


def forecasts_frame(history: History, line: float | None = None) -> "pl.DataFrame":
    """The columns about scores are there only if a model has seen some, and so with odds."""
    import polars as pl

    if history.fixtures["lineup"].any():
        return _sides_frame(history)
    states = forecaster_of(history)
    found = states.forecast(history.fixtures, history)
    columns = {f"p_{outcome}": found.chances[f"p_{outcome}"] for outcome in OUTCOMES}
    with np.errstate(divide="ignore"):
        columns |= {
            f"fair_odds_{name[2:]}": np.where(p > 0, 1 / p, np.nan) for name, p in columns.items()
        }
    if (odds := history.fixture_odds) is not None and not np.isnan(odds).all():
        for name, values in (("odds", odds), ("p", implied_chances(odds))):
            columns |= {f"bookmaker_{name}_{o}": values[:, i] for i, o in enumerate(OUTCOMES)}
    frame = matches_frame(history, history.fixtures, history.fixture_ids).with_columns(
        pl.lit(states.name).alias("model"),
        *(pl.Series(name, values, nan_to_null=True) for name, values in columns.items()),
    )
    if states.score_model:
        frame = _with_markets(frame, found, line)
    home, away = (history.groups[history.fixtures[side]] for side in ("home", "away"))
    return frame.with_columns(
        home_is_new=pl.Series(home == NO_RESULTS),
        away_is_new=pl.Series(away == NO_RESULTS),
        linked=pl.Series((home == away) | (home == NO_RESULTS) | (away == NO_RESULTS)),
    )


def _sides_frame(history: History) -> "pl.DataFrame":
    """A row for each side of each fixture."""
    import polars as pl

    each = of_sides.predict_all(states_of(history), history, history.fixtures, history.fixture_ids)
    sides = [[{"model": p.model} | row for row in of_sides.side_rows(p)] for p in each]
    counts, rows = list(map(len, sides)), [row for of_match in sides for row in of_match]
    matches = matches_frame(history, history.fixtures, history.fixture_ids).drop("home", "away")
    return matches[np.arange(len(each)).repeat(counts)].hstack(pl.DataFrame(rows))


def _with_markets(frame: "pl.DataFrame", found: Forecasts, line: float | None) -> "pl.DataFrame":
    import polars as pl

    if line is None:
        totals = found.chances["home_goals"] + found.chances["away_goals"]
        is_high = len(totals) and totals.mean() > _LOW_SCORING
        line = float(np.floor(totals.mean()) + 0.5) if is_high else 2.5
    markets = markets_of(found.chances, found.shapes, line)
    scores = [
        pl.Series(name, markets[name], nan_to_null=True) for name in markets.dtype.names or ()
    ]
    frame = frame.hstack(scores).cast({"likeliest_home": pl.Int64, "likeliest_away": pl.Int64})
    return frame.insert_column(frame.columns.index("p_over"), pl.lit(float(line)).alias("line"))
