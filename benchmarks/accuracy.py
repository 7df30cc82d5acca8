"""Log-loss on real results, from forecasts that were each made before their match.

Each league is rated on its own, and the five are scored together from July 2015 to June 2019.
Internationals are scored from 2018, and the NFL from 2000. The football presets were tuned on
the results before those periods.
"""

from benchmarks.figures import DATA, Figure
from stream.analysis.evaluate.backtest import backtest
from stream.library.dates import window
from stream.library.sources import load, only_one
from stream.models.registry import MODELS
from stream.models.settings import ModelSelection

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


def run() -> list[Figure]:
    league_period = ("2015-07-01", "2019-07-01")
    internationals = load(DATA / "internationals/results.csv")
    figures = []
    for name, histories, period, preset, goal in [
        ("Leagues", leagues("0506"), league_period, "football-league", 0.9660),
        ("Internationals", internationals, ("2018-01-01", None), "international", 0.8530),
        ("NFL", load(DATA / "nfl/nfl_games.csv"), ("2000-01-01", None), "nfl", None),
    ]:
        loss = next(iter(log_losses(histories, ModelSelection(preset=preset), period).values()))
        aim = (f"≤ {10_000 * goal:,.0f}", loss <= goal) if goal else ()
        figures.append(figure(f"{name}, preset {preset}", loss, *aim))
        for model, loss in log_losses(histories, ModelSelection(tuple(MODELS)), period).items():
            figures.append(figure(f"{name}, {model}", loss))

    found = log_losses(leagues("0910"), ModelSelection(preset="lasek-2021"), league_period)
    for model, published in PUBLISHED.items():
        aim = (f"= {10_000 * published:,.0f}", round(found[model], 4) == published)
        figures.append(figure(f"Leagues, preset lasek-2021, {model}", found[model], *aim))
    return figures
