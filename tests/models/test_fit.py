import tomllib
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import stream
from stream.analysis.evaluate.fit import fit
from stream.models.registry import MODELS
from stream.models.settings import check_settings
from tests.support.commands import invoke
from tests.support.events import Run, settings
from tests.support.histories import season

WINDOW = {"start": "2021-01-01", "until": "2024-01-01"}
TOO_FAST = {
    "skill": {"match_drift": 0.5},
    "glicko2": {"volatility": 0.9},
    "weng-lin": {"tau": 6},
    "elo": {"k": 200},
    "poisson": {"rate": 0.3},
    "attack-defence": {"rate": 0.2},
    "ordinal": {"rate": 1.5},
    "kalman": {"drift_with_shots": 8, "drift_rate": 0},
}


def log_loss(history, model, values, **window):
    return stream.backtest(history, model=model, settings=values, **window)["log_loss"][0]


@pytest.mark.parametrize("model", MODELS)
def test_it_mends_bad_settings_and_reports_the_gain_that_a_backtest_finds(model):
    history, bad = season(2500), {model: TOO_FAST[model]}
    fitted = stream.fit(history, model=model, settings=bad, **WINDOW)
    (tuning,) = fitted.tunings
    assert tuning.later.before - tuning.later.after > 2 * tuning.later.stderr
    assert tuning.later.before == approx(log_loss(history, model, bad, start=WINDOW["until"]))
    tuned = tomllib.loads(fitted.toml())
    assert tuning.later.after == approx(log_loss(history, model, tuned, start=WINDOW["until"]))
    assert tuning.earlier.after == approx(log_loss(history, model, tuned, **WINDOW))
    assert Run([settings(tuned)]).reasons() == []


def test_it_finds_the_best_value_of_the_only_setting_named():
    history = season(1500, teams=60)
    fitted = stream.fit(history, model="poisson", tune="poisson.rate", **WINDOW)
    assert list(fitted.models["poisson"]) == ["rate"]
    grid = ({"poisson": {"rate": rate}} for rate in np.geomspace(0.01, 0.2, 20).tolist())
    best = min(log_loss(history, "poisson", values, **WINDOW) for values in grid)
    assert fitted.tunings[0].earlier.after < best + 1e-4


def test_later_results_have_no_say():
    history, changed = season(2000), season(2000)
    changed.matches[["home_score", "away_score", "outcome"]][1461:] = (9, 0, 0)
    assert stream.fit(history, **WINDOW).models == stream.fit(changed, **WINDOW).models


def test_elo_gets_the_home_advantage_that_its_expected_scores_need():
    history = season(4000)
    tuned = stream.fit(history, model="elo").models
    expected = replace(history, settings=check_settings(tuned)).outputs("elo").matches
    score = 1 - history.matches["outcome"].mean() / 2
    assert expected["expected"].mean() == approx(score, abs=0.02)


def test_without_dates_it_holds_out_the_last_fifth_of_every_pool():
    (tuning, *_) = fit([season(500, dated=False), season(1000, dated=False, seed=1)]).tunings
    assert (tuning.earlier.matches, tuning.later.matches) == (600, 300)


@pytest.mark.parametrize("count", [1, 2, 10])
def test_a_few_results_leave_the_settings_near_their_start(count):
    assert 10 < stream.fit(season(count), model="elo").models["elo"].get("k", 20) < 40


def test_what_cannot_be_tuned_is_named():
    with pytest.raises(stream.RatingsError, match="no results to tune on"):
        stream.fit(season(10), until="2019-01-01")
    with pytest.raises(stream.RatingsError, match=r'Did you mean "elo\.k"'):
        stream.fit(season(10), tune="elo.kk")
    other = replace(season(10), pool="other", settings=check_settings({"elo": {"k": 1}}))
    with pytest.raises(stream.RatingsError, match="different settings"):
        fit([season(10), other])


def test_the_command_prints_toml_that_carries_its_preset_and_notes_its_progress(tmp_path):
    path, tuned = tmp_path / "results.csv", tmp_path / "tuned.toml"
    lines = [f"2024-01-{day:02},Å,B,{day % 4},1,Copa América" for day in range(1, 29)]
    header = "date,home,away,home_score,away_score,tournament"
    path.write_text("\n".join([header, *lines]), encoding="utf-8")

    def run(command, *options):
        arguments = [command, str(path), "--model", "elo", *options]
        return invoke(*arguments)

    fitted = run("fit", "--preset", "world-football", "--until", "2024-01-21")
    assert "round 1" in fitted.stderr
    tuned.write_bytes(fitted.stdout_bytes)
    assert tomllib.loads(fitted.stdout)["elo"]["importance"]["Copa América"] == 50
    table = run("backtest", "--settings", str(tuned), "--from", "2024-01-21").stdout
    (later,) = [line for line in fitted.stderr.splitlines() if "8 results that came later" in line]
    assert f"→ {table.splitlines()[2].split()[2]}" in later
