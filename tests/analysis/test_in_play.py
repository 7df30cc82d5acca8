import json

import msgspec
import pytest
from pytest import approx
from scipy.stats import skellam

import stream
from stream.errors import RatingsError
from tests.support.events import Run, result, settings
from tests.support.histories import season

TEAMS = "team 7", "team 5"
KINDS = [{}, {"scores": False}, {"mean": 4, "unit": 5}, {"mean": 105, "spread": 0.01}]


def chances(history, **options):
    found = stream.predict(history, *TEAMS, **options)
    return found.p_home, found.p_draw, found.p_away


@pytest.mark.parametrize("kind", KINDS)
def test_play_starts_from_the_forecast_and_a_lead_grows_safer(kind):
    history = season(300, **kind)
    assert chances(history, minute=0, score="0-0") == approx(chances(history))
    leads = [chances(history, minute=minute, score=(0, 3)) for minute in (0, 30, 60, 89, 120)]
    assert all(sum(now) == approx(1) and min(now) >= 0 for now in leads)
    away = [now[2] for now in leads]
    assert away == sorted(away) and away[0] > chances(history)[2] and away[-1] > 0.99


def test_after_half_time_poisson_scores_56_per_cent_of_its_means():
    history = season(300)
    goals = stream.predict(history, *TEAMS, model="poisson").models["poisson"]
    rest = skellam(0.56 * goals["home_goals"], 0.56 * goals["away_goals"])
    expected = rest.sf(1), rest.pmf(1), rest.cdf(0)
    assert chances(history, model="poisson", minute=45, score="0-1") == approx(expected, abs=1e-5)
    assert chances(history, minute=30, score="1-0", match_minutes=60) == chances(
        history, minute=45, score="1-0"
    )


def test_the_stream_and_the_library_give_the_same_chances_in_a_pools_own_time():
    games = [result(f"m{n}", "A", "B", n % 3, n % 2, n + 1) for n in range(9)]
    run = Run([settings({"elo": {}, "kalman": {}}, match_minutes=80), *games])
    event = run.send(result("now", "A", "B", 2, 0, 9, minute=70) | {"type": "live"})["forecasts"][0]
    history = run.view().history()
    found = msgspec.to_builtins(stream.predict(history, "A", "B", minute=70, score="2-0"))
    assert found.items() >= (event | {"match_id": None}).items()
    assert (
        event["p_home"]
        > stream.predict(history, "A", "B", minute=70, score="2-0", match_minutes=90).p_home
    )


def test_a_pools_match_length_is_set_once_and_kept(command, tmp_path):
    log = tmp_path / "log.sqlite"
    command("settings", "--log", log, "--match-minutes", 80)
    assert (
        stream.settings(log, model="elo").match_minutes == stream.settings(log).match_minutes == 80
    )
    with pytest.raises(RatingsError, match="match_minutes"):
        stream.settings(log, match_minutes=-1)


def test_the_command_takes_a_minute_and_a_score(results, command):
    match = (
        "predict",
        results,
        "--home",
        "Ash",
        "--away",
        "Birch",
        "--minute",
        70,
        "--score",
        "0-2",
    )
    event = json.loads(command(*match, "--format", "json").stdout)
    assert (event["stage"], event["minute"], event["away_score"]) == ("live", 70, 2)
    assert "Ash 0–2 Birch, in minute 70" in command(*match).stdout
    assert str(event["p_away"]) in command(*match, "--format", "csv").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minute": 70}, "needs both"),
        ({"minute": float("nan"), "score": "1-0"}, "`minute` must be from 0"),
        ({"minute": 5, "score": "two-nil"}, "`score` cannot be 'two-nil'"),
        ({"minute": 5, "score": (-1, 0)}, "`score` cannot be"),
        ({"minute": 5, "score": "1-0", "match_minutes": 0}, "must be above 0"),
    ],
)
def test_a_state_of_play_that_cannot_be_is_refused(options, message):
    with pytest.raises(RatingsError, match=message):
        chances(season(30), **options)
