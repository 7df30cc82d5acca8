"""Published figures, and our own, on real results."""

import csv

import pytest
from pytest import approx

from stream.analysis.evaluate.backtest import backtest
from stream.library.dates import window
from stream.library.sources import load, only_one
from stream.models.settings import ModelSelection
from tests.support.histories import rated

# Where FiveThirtyEight started a season by hand: mergers, moves and revivals.
NFL_SEASON_STARTS = {
    "CBD": {"1925": 1502.032},
    "RAC": {"1926": 1403.384},
    "LOU": {"1926": 1307.201},
    "CIB": {"1927": 1362.919},
    "MNN": {"1929": 1306.702},
    "BFF": {"1929": 1331.943},
    "LAR": {"1944": 1373.977},
    "PHI": {"1944": 1497.988},
    "ARI": {"1945": 1353.939},
    "PIT": {"1945": 1353.939},
    "CLE": {"1999": 1300},
}
LEAGUE_TEST = ("2015-07-01", "2019-07-01")


def leagues(shared, first_season):
    folders = sorted((shared / "data/leagues").iterdir())
    seasons = (sorted(p for p in f.iterdir() if p.stem[-4:] >= first_season) for f in folders)
    return [only_one(load(paths)) for paths in seasons]


def scores(histories, choice, start, until=None):
    report = backtest([history.choosing(choice) for history in histories], *window(start, until))
    return {score.model: score for score in report.scores}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def nfl(shared):
    return only_one(load(shared / "data/nfl/nfl_games.csv"))


def test_the_nfl_preset_gives_fivethirtyeights_probabilities(shared, nfl):
    starts = {row["team"]: float(row["elo"]) for row in rows(shared / "data/nfl/initial_elos.csv")}
    outputs = rated(
        nfl, "elo", "nfl", initial_ratings=starts, season_starts=NFL_SEASON_STARTS
    ).outputs
    published = [float(row["elo_prob1"]) for row in rows(shared / "data/nfl/nfl_games.csv")]
    assert len(outputs) == 16_810
    assert abs(outputs["expected"] - published).max() < 2e-6


def test_the_lasek_preset_gives_the_papers_figures(shared):
    found = scores(leagues(shared, "0910"), ModelSelection(preset="lasek-2021"), *LEAGUE_TEST)
    del found["base-rates"], found["blend"]
    assert {m: (s.matches, round(s.log_loss, 4), round(s.rps, 4)) for m, s in found.items()} == {
        "poisson": (7304, 0.9708, 0.1968),
        "attack-defence": (7304, 0.9721, 0.1969),
        "ordinal": (7304, 0.9739, 0.1978),
    }


def test_accuracy_on_the_leagues(shared):
    histories = leagues(shared, "0506")
    found = scores(histories, ModelSelection(), *LEAGUE_TEST)
    assert found["elo"].log_loss <= 0.9754
    assert found["poisson"].log_loss == approx(0.9741, abs=5e-5)
    assert found["base-rates"].log_loss == approx(1.065, abs=1e-3)
    kalman = scores(histories, ModelSelection(preset="football-league"), *LEAGUE_TEST)["kalman"]
    assert kalman.log_loss <= 0.9660


def test_accuracy_on_internationals(shared):
    histories = load(shared / "data/internationals/results.csv")
    found = scores(histories, ModelSelection(), "2018-01-01")
    assert found["elo"].matches == 8220
    assert found["elo"].log_loss <= 0.8781
    assert found["poisson"].log_loss == approx(0.8659, abs=5e-5)
    kalman = scores(histories, ModelSelection(preset="international"), "2018-01-01")["kalman"]
    assert kalman.log_loss <= 0.8510


def test_accuracy_on_the_nfl(nfl):
    assert scores([nfl], ModelSelection(preset="nfl"), "2000-01-01")["elo"].log_loss <= 0.6645
    found = scores([nfl], ModelSelection(("elo", "kalman")), "2000-01-01")
    assert found["kalman"].log_loss < found["elo"].log_loss - 0.01
