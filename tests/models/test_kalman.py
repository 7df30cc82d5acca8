from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import poisson

from stream.analysis.evaluate.backtest import backtest
from stream.columns.matches import DRAW, MISSING, SHOT_COUNTS
from stream.models.settings import check_settings
from tests.support.events import Run, result, settings
from tests.support.histories import played, rated, season


def on(day, home="A", away="B", x=1, y=1, **more):
    return home, away, x, y, {"played_at": str(np.datetime64("2020-01-01") + day), **more}


def log_losses(history, *models):
    chosen = replace(history, settings=check_settings({model: {} for model in models}))
    return {score.model: score.log_loss for score in backtest(chosen).scores}


def test_one_update_follows_the_filters_equations():
    state = rated(played(("A", "B", 3, 0)), "kalman", "football-league", match_drift=0)
    home, away = np.exp(0.25 + 0.15), np.exp(0.25 - 0.15)
    damping = 1 + (home + away) * 0.08
    step = 0.04 * (3 - home + away) / damping
    assert state.teams["rating"] == approx([step, -step])
    assert state.teams["uncertainty"] ** 2 == approx(0.04 * (1 - 0.04 * (home + away) / damping))


@pytest.mark.parametrize("rho", [-1, -0.1, 0, 1])
def test_the_published_goals_and_rho_rebuild_the_chances(rho):
    outputs = rated(season(300, spread=0.6), "kalman", "international", rho=rho).outputs
    for row in outputs[::20]:
        x, y, applied = row["home_goals"], row["away_goals"], row["rho"]
        grid = np.outer(poisson.pmf(range(120), x), poisson.pmf(range(120), y))
        grid[:2, :2] *= 1 + applied * np.array([[-x * y, x], [y, -1]])
        assert grid.min() >= 0
        chances = np.tril(grid, -1).sum(), np.trace(grid), np.triu(grid, 1).sum()
        assert chances == approx((row["p_home"], row["p_draw"], row["p_away"]), abs=1e-8)


def test_uncertainty_falls_with_results_and_grows_with_time():
    def after(*rows):
        return rated(played(*rows), "kalman").teams["uncertainty"][0]

    ten = [on(day) for day in range(10)]
    assert after(*ten) < after(*ten[:3]) < after(*ten[:1])
    assert after(*ten, on(3000)) > 1.2 * after(*ten, on(10))


def test_uncertainty_is_as_large_as_the_errors():
    errors = []
    for seed in range(30):
        teams = rated(season(150, dated=False, seed=seed), "kalman").teams["goals"]
        truth = np.linspace(-1.7, 1.7, 12) * 0.25
        errors += list((teams["strength"] - truth) / np.sqrt(teams["variance"]))
    assert 0.75 < np.std(errors) < 1.25


def test_the_live_table_carries_uncertainty():
    run = Run([settings({"kalman": {}}), result("m", "A", "B")])
    assert 0 < run.table["default", "A"]["uncertainty"]["kalman"] < 0.1**0.5


def test_a_team_that_misses_a_season_starts_again_but_not_if_the_whole_pool_did():
    wins = [on(day, x=3, y=0) for day in range(0, 140, 7)]
    others = [on(day, "B", "C") for day in range(150, 600, 30)]
    missed, paused = (
        rated(played(*wins, *between, on(600, weight=0)), "kalman", "football-league").outputs[-1]
        for between in (others, [])
    )
    assert missed["home_after"] == approx(-0.155 + 0.4 * (missed["home_before"] + 0.155))
    assert paused["home_after"] == paused["home_before"]


def test_shots_count_where_they_are_known():
    more_shots = dict(zip(SHOT_COUNTS, (25, 5, 10, 1), strict=True))
    for stats, leads in ((more_shots, True), ({"home_shots": 25}, False), (None, False)):
        history = played(on(0, neutral=True, stats=stats))
        assert (rated(history, "kalman").teams["rating"][0] > 0) == leads

    history = season(1000, teams=100)
    with_shots = log_losses(history, "kalman")["kalman"]
    history.matches[list(SHOT_COUNTS)] = MISSING
    assert with_shots < log_losses(history, "kalman")["kalman"]


def test_friendlies_are_forecast_to_have_fewer_goals():
    friendly, final = (
        rated(played(on(0, competition=name)), "kalman", "international").outputs["home_goals"][0]
        for name in ("Friendly", "FIFA World Cup")
    )
    assert friendly / final == approx(np.exp(-0.19))


@pytest.mark.parametrize(
    "sport",
    [{"scores": False}, {"scores": False, "dated": False}, {"mean": 3, "unit": 7}, {"mean": 100}],
    ids=["no scores", "no scores or dates", "scores in sevens", "basketball"],
)
def test_with_no_preset_it_forecasts_other_sports_as_well_as_elo(sport):
    history = season(3000, spread=0.3 / sport.get("mean", 1) ** 0.5, **sport)
    history.matches[list(SHOT_COUNTS)] = MISSING
    losses = log_losses(history, "elo", "kalman")
    assert losses["kalman"] < losses["elo"] + 0.002


def test_a_pool_that_has_scores_but_no_draws_learns_that():
    history = season(3000, mean=4)
    history = replace(history, matches=history.matches[history.matches["outcome"] != DRAW])
    assert rated(history, "kalman").outputs["p_draw"][-500:].mean() < 0.04
