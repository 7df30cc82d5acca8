"""How good forecasts of real results were, each made before its match.

Each league is rated on its own, and the five are scored together from July 2015 to June 2019.
Internationals are scored from 2018, the NFL from 2000 and the NBA from July 2008. The football
presets, the blend and the shape of scores were tuned on the results before those periods.

A line's error is the largest gap between forecast and observed among the groups that `backtest`
prints, leaving out groups whose standard error is above 1 point. Half-time forecasts are given
each match's real half-time score, and their calibration is drawn in docs/half-time.png.
"""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.figures import DATA, Figure
from stream.analysis.evaluate.backtest import BASE_RATES, backtest, compare
from stream.analysis.evaluate.lines import score_lines
from stream.analysis.evaluate.season_ranges import season_ranges
from stream.library.dates import window
from stream.library.plotting.calibration import plot_calibration
from stream.library.replay import matches_frame
from stream.library.sources import load, only_one
from stream.models.blend.forecaster import BLEND, Forecaster
from stream.models.settings import ModelSelection

LEAGUE_PERIOD = ("2015-07-01", "2019-07-01")
HALF_TIME_PLOT = Path(__file__).parents[1] / "docs" / "half-time.png"
PUBLISHED = {"poisson": 0.9708, "attack-defence": 0.9721, "ordinal": 0.9739}


def leagues(first_season):
    folders = sorted((DATA / "leagues").iterdir())
    seasons = (sorted(p for p in f.iterdir() if p.stem[-4:] >= first_season) for f in folders)
    return [only_one(load(paths)) for paths in seasons]


def log_losses(histories, choice, period):
    report = backtest([history.choosing(choice) for history in histories], *window(*period))
    return {score.model: score.log_loss for score in report.scores}


def figure(job, loss, goal="", met=None):
    return Figure(job, 10_000 * loss, "× 10⁻⁴ log-loss", goal=goal, met=met)


def half_time_scores(history):
    columns = {"played_at": pl.col("Date").str.to_datetime(time_zone="UTC"), "home": "HomeTeam"}
    listed = pl.concat(
        pl.read_csv(path, infer_schema=False).select(pl.col("HTHG", "HTAG").cast(int), **columns)
        for path in DATA.glob("leagues/*/*.csv")
    )
    matches = matches_frame(history, history.matches, [""] * len(history.matches))
    found = matches.join(listed, on=list(columns), how="left", maintain_order="left")
    return found.select("HTHG", "HTAG").fill_null(-1).to_numpy()


def half_time(histories, period):
    """The few matches with no half-time score on record are left out."""
    chances, matches = [], []
    for history in histories:
        scores, (start, until) = half_time_scores(history), window(*period)
        times = history.matches["played_at"]
        scored = (times >= start) & (times < until) & (scores[:, 0] >= 0)
        for part, found in Forecaster.cold(history.settings, history).blocks(
            history.matches, history
        ):
            now = found.in_play(np.full(len(found.chances), 0.5), scores[part])[BLEND]
            chances.append(now[scored[part]])
        matches.append(history.matches[scored])
    outcomes, times = (np.concatenate([m[c] for m in matches]) for c in ("outcome", "played_at"))
    rates = np.tile(np.bincount(outcomes)[:, None] / len(outcomes), len(outcomes))
    return compare({BLEND: np.concatenate(chances).T, BASE_RATES: rates}, outcomes, times)


def line_errors(name, histories, period):
    groups = [group for group in score_lines(histories, *window(*period)) if group.stderr <= 0.01]
    for market in ("total", "handicap"):
        gap = 100 * max(abs(g.observed - g.forecast) for g in groups if g.market == market)
        yield Figure(f"{name}, error of {market}s", gap, "points", goal="≤ 2.5", met=gap <= 2.5)


def outside_ranges(name, histories, period):
    ranges = season_ranges(histories, *window(*period))
    share = 100 * np.mean([not season.inside for season in ranges])
    job = f"{name}, {len(ranges)} team-seasons outside their 95% range"
    return Figure(job, share, "%", goal="3 to 7", met=bool(3 <= share <= 7))


def at_most(goal, loss):
    return (f"≤ {10_000 * goal:,.0f}", loss <= goal) if goal else ()


def run() -> list[Figure]:
    clubs, figures = leagues("0506"), []
    internationals = load(DATA / "internationals/results.csv")
    for name, histories, period, goal, preset, preset_goal in [
        ("Leagues", clubs, LEAGUE_PERIOD, 0.9664, "football-league", 0.9660),
        ("Internationals", internationals, ("2018-01-01", None), 0.8540, "international", 0.8530),
        ("NFL", load(DATA / "nfl/nfl_games.csv"), ("2000-01-01", None), 0.6440, "nfl", None),
        ("NBA", load(DATA / "nba/games.csv"), ("2008-07-01", None), None, None, None),
    ]:
        losses = log_losses(histories, ModelSelection(), period)
        figures.append(figure(f"{name}, default", losses[BLEND], *at_most(goal, losses.pop(BLEND))))
        for model in ("attack-defence", "ordinal"):
            losses |= log_losses(histories, ModelSelection((model,)), period)
        figures += [figure(f"{name}, {model}", loss) for model, loss in losses.items()]
        if preset:
            loss = next(iter(log_losses(histories, ModelSelection(preset=preset), period).values()))
            figures.append(figure(f"{name}, preset {preset}", loss, *at_most(preset_goal, loss)))
        figures += line_errors(name, histories, period)
        if histories is not internationals:
            figures.append(outside_ranges(name, histories, period))

    report = half_time(clubs, LEAGUE_PERIOD)
    plot_calibration(report, HALF_TIME_PLOT, "Calibration at half time")
    loss = report.scores[0].log_loss
    figures.append(figure("Leagues, default, at half time", loss, *at_most(0.7915, loss)))

    found = log_losses(leagues("0910"), ModelSelection(preset="lasek-2021"), LEAGUE_PERIOD)
    for model, published in PUBLISHED.items():
        aim = (f"= {10_000 * published:,.0f}", round(found[model], 4) == published)
        figures.append(figure(f"Leagues, preset lasek-2021, {model}", found[model], *aim))
    return figures
