import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import stream
from stream.analysis.evaluate.backtest import backtest
from stream.library.dates import window
from stream.models.contract import PROBABILITIES
from stream.models.settings import check_settings
from tests.support.commands import invoke
from tests.support.histories import played, season


def by_model(*arguments):
    return {score.model: score for score in backtest(*arguments).scores}


def test_the_measures_and_their_errors_follow_their_definitions():
    history = season(200)
    outcomes, own, base = history.matches["outcome"].tolist(), [], []
    forecasts = history.outputs("poisson").matches[list(PROBABILITIES)].tolist()
    for n in range(31, 60):  # February 2020.
        truth = np.eye(3)[outcomes[n]]
        rates = np.array([(outcomes[:n].count(k) + 1) / (n + 3) for k in range(3)])
        for measures, p in ((own, np.array(forecasts[n])), (base, rates)):
            rps = ((p.cumsum() - truth.cumsum()) ** 2).sum() / 2
            hit = truth[p == p.max()].mean()
            measures.append([-np.log(p @ truth), rps, ((p - truth) ** 2).sum(), hit])

    score = by_model(history, *window("2020-02-01", "2020-03-01"))["poisson"]
    assert score.matches == 29
    names, differences = ("log_loss", "rps", "brier", "accuracy"), np.subtract(own, base)
    for suffix, expected in {
        "": np.mean(own, axis=0),
        "_diff": differences.mean(axis=0),
        "_stderr": differences.std(axis=0, ddof=1) / 29**0.5,
    }.items():
        assert [getattr(score, name + suffix) for name in names] == approx(expected)


def test_pools_are_scored_together_each_with_its_own_models():
    one, other = season(100), replace(season(300, seed=1), settings=check_settings({"elo": {}}))
    together = by_model([one, other])
    assert {name: s.matches for name, s in together.items()} == {
        "elo": 400,
        "poisson": 100,
        "kalman": 100,
        "blend": 100,
        "base-rates": 400,
    }
    apart = [by_model(history)["elo"].log_loss for history in (one, other)]
    assert together["elo"].log_loss == approx(np.average(apart, weights=[1, 3]))


def test_odds_are_scored_without_their_margin_on_the_matches_that_have_them():
    history = played(("A", "B", 1, 0), ("A", "B", 0, 0), ("A", "B", 0, 1), ("A", "B", 0, 1))
    odds = np.array([[1.8, 3.6, 3.6], [2, np.nan, 3], [1.8, 3.6, 3.6], [0, 0, 0]])
    score = by_model(replace(history, odds=odds))["bookmakers"]
    assert (score.matches, score.log_loss) == (2, approx(np.log(2 * 4) / 2))
    assert score.log_loss_diff == approx(np.log(2 * 4 / (3 * 5)) / 2)
    assert "bookmakers" not in by_model(replace(history, odds=odds * np.nan))


def test_calibration_bins_hold_every_forecast_and_show_a_true_model_as_true():
    bins = [b for b in backtest(season(5000)).calibration if b.model == "poisson"]
    assert sum(b.matches for b in bins) == 3 * 5000
    assert max(abs(b.forecast - b.observed) for b in bins if b.matches > 500) < 0.05


def test_an_empty_window_says_when_the_results_were():
    with pytest.raises(stream.RatingsError, match="run from 2020-01-01 to 2020-01-10"):
        stream.backtest(season(10), start="2021-01-01")


def test_one_match_has_no_standard_error_but_can_be_plotted(tmp_path):
    frame = stream.backtest(season(1), model="elo", plot=tmp_path / "one.png")
    assert frame["log_loss_stderr"].to_list() == [None, None]
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_scores_a_file_with_odds_and_draws_the_plot(tmp_path):
    path, plot = tmp_path / "E0.csv", tmp_path / "calibration.svg"
    lines = [f"2024-01-{day:02},A,B,{day % 3},1,2.0,3.4,3.9" for day in range(1, 21)]
    path.write_text("\n".join(["Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A", *lines]))

    def run(*options):
        arguments = ["backtest", str(path), "--from", "2024-01-05", "--until", "2024-01-15"]
        return invoke(*arguments, *options)

    rows = json.loads(run("--format", "json", "--plot", str(plot)).stdout)
    assert [row["model"] for row in rows] == [
        "elo",
        "poisson",
        "kalman",
        "blend",
        "bookmakers",
        "base-rates",
    ]
    assert {row["matches"] for row in rows} == {10}
    assert "bookmakers" in plot.read_text()
    assert "10 matches from 2024-01-05 to 2024-01-14" in run().stdout
