"""A 20-team season of 380 fixtures, played 50,000 times, beside vectorised numpy.

numpy is given each fixture's mean scores. It draws Poisson scores for 1,000 runs at a time, adds up
the tables by matrix products, and ranks by points, goal difference, goals and lots. Our time is the
whole library call from a frame, with reading and rating. With `poisson` alone, ratings are fixed,
as numpy's are, and every team's chance of every place must agree within five standard errors. The
default also rates three models and draws each run's errors in the ratings, which numpy does not.
"""

from datetime import date, timedelta
from itertools import permutations

import numpy as np
import polars as pl

import stream
from benchmarks.figures import Figure, median_seconds, versus

TEAMS, RUNS, RUNS_AT_A_TIME = 20, 50_000, 1_000


def two_seasons() -> pl.DataFrame:
    """One played, and one to play."""
    random = np.random.default_rng(1)
    strength = random.normal(0, 0.25, TEAMS)
    home, away = np.tile(random.permutation(list(permutations(range(TEAMS), 2))), (2, 1)).T
    season, gap = np.arange(len(home)) // (len(home) // 2), strength[home] - strength[away]
    return pl.DataFrame(
        {
            "date": [date(2024 + s, 8, 1) + timedelta(i % 380 // 2) for i, s in enumerate(season)],
            "home": [f"Team {team:02}" for team in home],
            "away": [f"Team {team:02}" for team in away],
            "home_score": random.poisson(np.exp(0.35 + gap)),
            "away_score": random.poisson(np.exp(0.1 - gap)),
        }
    ).with_columns(pl.when(pl.Series(season == 0)).then(pl.col("home_score", "away_score")))


def with_numpy(fixtures: pl.DataFrame) -> np.ndarray:
    random, places = np.random.default_rng(2), np.zeros(TEAMS * TEAMS)
    at_home, visiting = (
        np.eye(TEAMS, dtype="f4")[fixtures[side].str.tail(2).cast(int)] for side in ("home", "away")
    )
    means = fixtures.select("home_goals", "away_goals").to_numpy().T[:, None]
    for _ in range(RUNS // RUNS_AT_A_TIME):
        home, away = random.poisson(means, (2, RUNS_AT_A_TIME, len(fixtures))).astype("f4")
        draws, three = home == away, np.float32(3)
        points = (three * (home > away) + draws) @ at_home + (
            three * (away > home) + draws
        ) @ visiting
        difference = (home - away) @ (at_home - visiting)
        goals = home @ at_home + away @ visiting
        order = np.lexsort((random.random(goals.shape), -goals, -difference, -points))
        places += np.bincount((order * TEAMS + np.arange(TEAMS)).ravel(), minlength=len(places))
    return places.reshape(TEAMS, TEAMS) / RUNS


def run() -> list[Figure]:
    frame = two_seasons()
    fixtures = stream.predict_fixtures(frame, model="poisson")

    def ours(**options):
        rules = ["goal-difference", "goals-for"]
        return stream.simulate(frame, runs=RUNS, tie_breaks=rules, **options)

    fixed = sorted(ours(model="poisson").teams, key=lambda team: team.team)
    places = np.array([team.places for team in fixed])
    assert (np.abs(places - with_numpy(fixtures)) < 5 * np.sqrt(2 * (places + 1e-4) / RUNS)).all()
    ours(update=True)
    peer, one, every, fixed_one, updating = median_seconds(
        lambda: with_numpy(fixtures),
        lambda: ours(threads=1),
        ours,
        lambda: ours(model="poisson", threads=1),
        lambda: ours(update=True),
    )
    job = "50,000 seasons of 20 teams"
    return [
        versus(f"{job}, one thread", one, "s", "numpy", peer, 3),
        versus(f"{job}, every core", every, "s", "numpy", peer, 3),
        versus(f"{job}, fixed ratings, one thread", fixed_one, "s", "numpy", peer, 5),
        Figure(f"{job}, with ratings updating", updating, "s"),
    ]
