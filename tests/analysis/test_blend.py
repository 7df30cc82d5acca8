from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import stream
from stream.analysis.forecast.predict import states_of
from stream.columns.matches import DRAW, outcomes_of
from stream.library.sources import load
from tests.support.events import Run, result
from tests.support.histories import season


def test_the_blend_pools_the_models_by_weights_that_it_learns():
    history = season(2000, mean=3, unit=7)
    found, weights = stream.predict(history, "team 8", "team 5"), states_of(history).weights
    pooled = np.prod([three_way(found.models[m]) ** w for m, w in weights.items()], axis=0)
    assert three_way(found.models["blend"]) == approx(pooled / pooled.sum())
    assert (found.model, found.p_home) == ("blend", found.models["blend"]["p_home"])
    losses = dict(stream.backtest(history, start="2021-01-01").select("model", "log_loss").rows())
    assert losses["blend"] < losses["kalman"] + 0.002 < losses["poisson"]
    assert weights["poisson"] < 0.1 and weights["kalman"] != 1


def three_way(of):
    return np.array([of["p_home"], of["p_draw"], of["p_away"]])


def test_a_model_on_trial_has_no_say():
    history, trial = season(200), {"wild": {"model": "elo", "k": 300, "trial": True}}
    plain, tried = (stream.predict(history, "team 1", "team 2", settings=s) for s in (None, trial))
    assert tried.models == plain.models | {"wild": tried.models["wild"]}
    alone = stream.predict(history, "team 1", "team 2", model=["elo", "wild"], settings=trial)
    assert (alone.model, alone.p_home) == ("elo", plain.models["elo"]["p_home"])


def test_players_known_only_from_doubles_are_forecast_from_those():
    sides = [{"players": ["Ana", "Ben"], "score": 11}, {"players": ["Cy", "Di"], "score": 5}]
    game = {"type": "result", "played_at": "2024-01-01", "sides": sides}
    history = Run([game | {"match_id": n} for n in range(20)]).view().history()
    found = stream.predict(history, "Ana", "Cy")
    assert found.p_home == approx(found.models["skill"]["p_home"], abs=0.01) and found.p_home > 0.7


def test_a_backtest_scores_the_chances_that_were_published():
    games = [result(f"m{n:02}", "ABC"[n % 3], "D", n * n % 4, n % 3) for n in range(40)]
    run = Run(games[:7], games[7:])
    history, published = run.view().history(), run.published["forecasts"]
    given = [
        three_way(event)[o] for event, o in zip(published, history.matches["outcome"], strict=True)
    ]
    losses = dict(stream.backtest(history).select("model", "log_loss").rows())
    assert losses["blend"] == approx(-np.log(given).mean(), abs=1e-12)


@pytest.mark.parametrize("kind", [{}, {"scores": False}, {"mean": 105, "spread": 0.01}])
def test_draws_fade_in_a_pool_that_has_none(kind):
    history = season(80, **kind)
    history = replace(history, matches=history.matches[history.matches["outcome"] != DRAW][:30])
    assert 0 < stream.predict(history, "team 5", "team 6").p_draw < 0.03


def test_one_draw_does_not_bring_back_the_models_belief_in_them():
    history = season(200)
    is_kept = history.matches["outcome"] != DRAW
    is_kept[np.argmin(is_kept)] = True
    found = stream.predict(replace(history, matches=history.matches[is_kept]), "team 5", "team 6")
    assert 0.005 < found.p_draw < 0.04


def best_of_five(count):
    history = season(count)
    matches, losers = history.matches, np.arange(count) % 3
    home_won = matches["home_score"] > matches["away_score"]
    matches["home_score"], matches["away_score"] = np.where(home_won, [[3], [0]], [[0], [3]])
    matches["home_score"] += losers * ~home_won
    matches["away_score"] += losers * home_won
    matches["outcome"] = outcomes_of(matches["home_score"], matches["away_score"])
    return history


def test_a_best_of_five_has_only_its_six_scores():
    found = stream.predict(best_of_five(30), "team 9", "team 2")
    scores = found.scorelines.likeliest
    assert sorted(sorted((s.home, s.away)) for s in scores) == [[n // 2, 3] for n in range(6)]
    assert sum(s.p for s in scores if s.home == 3) == approx(found.p_home)
    assert (found.p_draw, found.fair_odds.draw) == (0, None)


def test_a_race_in_play_goes_by_the_score_and_not_the_clock():
    def p_home(score):
        return stream.predict(best_of_five(30), "team 9", "team 2", minute=89, score=score).p_home

    assert p_home("0-0") == approx(stream.predict(best_of_five(30), "team 9", "team 2").p_home)
    assert p_home("0-2") == approx(p_home("2-2") ** 3)
    assert (p_home("3-1"), p_home("2-3")) == (1, 0)


def test_lines_hold_where_points_come_several_at_a_time():
    lines = stream.backtest(
        season(1500, mean=4, unit=5, spread=0.1), start="2021-01-01", of="lines"
    )
    assert set(lines["market"]) == {"total", "handicap"}
    assert ((lines["observed"] - lines["forecast"]).abs() < 3 * lines["stderr"] + 0.01).all()


def test_the_nfl_gets_true_lines_and_a_likeliest_score_that_the_favourite_wins(shared):
    (history,) = load(shared / "data/nfl/nfl_games.csv", warn=print)
    lines = stream.backtest(history, start="2000-01-01", of="lines")
    lines = lines.filter(lines["stderr"] < 0.01)
    assert len(lines) > 10 and (lines["observed"] - lines["forecast"]).abs().max() < 0.025

    coming = replace(history, fixtures=history.matches[-200:].copy(), fixture_ids=[""] * 200)
    coming.fixtures[["outcome", "home_score", "away_score"]] = (3, -1, -1)
    found = stream.predict_fixtures(coming)
    assert (
        (found["p_home"] > found["p_away"]) == (found["likeliest_home"] > found["likeliest_away"])
    ).all()


@pytest.mark.parametrize(
    ("files", "start", "goal"),
    [
        ("leagues/*", "2015-07-01", 0.9664),
        ("internationals/results.csv", "2018-01-01", 0.8540),
        ("nfl/nfl_games.csv", "2000-01-01", 0.6440),
    ],
)
def test_the_default_forecast_meets_its_goals_on_real_results(shared, files, start, goal):
    paths = [sorted(path.glob("*.csv")) or path for path in (shared / "data").glob(files)]
    scores = [
        stream.backtest(path, start=start, warn=print).filter(model="blend") for path in paths
    ]
    losses, counts = ([score[column][0] for score in scores] for column in ("log_loss", "matches"))
    assert np.average(losses, weights=counts) <= goal
