import json
from contextlib import nullcontext

import hypothesis
import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import poisson

import stream
from stream.analysis.forecast.predict import predict, predict_each, states_of
from stream.errors import RatingsError, RatingsWarning
from stream.events.outputs import Forecast
from stream.models.registry import MODELS
from stream.models.scores.grid import CHANCES, grid_of
from stream.models.scores.shape import NEW_SHAPE
from tests.support.events import Run, fixture, result, settings, void
from tests.support.histories import played, season


def scores_of(scorelines):
    grid = np.array(scorelines.grid)
    home, away = np.indices(grid.shape)
    return grid, home + scorelines.home_from, away + scorelines.away_from


@pytest.mark.parametrize("mean", [1.3, 105])
@pytest.mark.parametrize("model", ["poisson", "kalman"])
def test_the_grid_is_the_models_own(model, mean):
    history = season(300, mean=mean, spread=0.25 / mean)
    found = stream.predict(history, "team 7", "team 3", model=model)
    own, (grid, home, away) = found.models[model], scores_of(found.scorelines)
    m1, m2, rho = own["home_goals"], own["away_goals"], own.get("rho", 0)
    expected = poisson.pmf(home, m1) * poisson.pmf(away, m2)
    if mean < 2:
        expected[:2, :2] *= [[1 - m1 * m2 * rho, 1 + m1 * rho], [1 + m2 * rho, 1 - rho]]
    assert np.abs(grid - expected).max() < 1e-8


@pytest.mark.parametrize("mean", [1.3, 22, 105])
def test_every_market_agrees_with_the_grid(mean):
    history = season(300, mean=mean, spread=0.25 / mean)
    found = stream.predict(history, "team 7", "team 3")
    scores, (grid, home, away) = found.scorelines, scores_of(found.scorelines)
    assert found.fair_odds.home == 1 / found.p_home
    assert scores.likeliest[0].p == grid.max()
    assert scores.p_both_score == approx(grid[home * away > 0].sum())
    for total in scores.totals:
        assert total.p_over == approx(grid[home + away > total.line].sum())
        assert total.p_over + total.p_under == approx(1)
    for handicap in scores.handicaps:
        assert handicap.p_home == approx(grid[home + handicap.line > away].sum())
        assert handicap.p_home + handicap.p_level + handicap.p_away == approx(1)
    assert any(0.3 < total.p_over < 0.7 for total in scores.totals)

    pair = pl.DataFrame({"home": ["team 7"], "away": ["team 3"]})
    row = stream.predict_fixtures(history, pair).row(0, named=True)
    assert (row["p_home"], row["model"]) == (found.p_home, found.model)
    assert (row["likeliest_home"], row["likeliest_away"]) == msgspec.structs.astuple(
        scores.likeliest[0]
    )[:2]
    assert row["p_over"] == approx(grid[home + away > row["line"]].sum())
    for field in ("home_goals", "away_goals", "p_both_score"):
        assert row[field] == approx(getattr(scores, field))


@hypothesis.settings(max_examples=60, deadline=None)
@given(
    st.lists(st.floats(0.01, 1), min_size=3, max_size=3),
    st.floats(0.01, 900),
    st.floats(-2, 2),
    st.floats(-0.3, 0.3),
    st.lists(st.floats(0.02, 6), min_size=2, max_size=2),
)
def test_scorelines_add_up_to_the_chances_of_any_model(weights, mean, lead, rho, spreads):
    three_way = np.array(weights) / sum(weights)
    means = mean, max(0.01, mean + lead * mean**0.5)
    shape = NEW_SHAPE.copy()
    shape[["seen", "mean_total", "total_spread", "margin_spread"]] = (999, 2 * mean, *spreads)
    home_from, away_from, grid = grid_of(np.array([(*three_way, *means, rho)], CHANCES), shape)
    margin = np.subtract(*np.indices(grid.shape)) + home_from - away_from
    assert grid.min() >= 0
    assert [grid[np.sign(margin) == sign].sum() for sign in (1, 0, -1)] == approx(three_way)


@pytest.mark.parametrize("model", [None, "kalman"])
def test_no_scorelines_are_invented_without_scores(model):
    history = season(300, scores=False)
    found = stream.predict(history, "team 11", "team 0", model=model)
    assert found.scorelines is None and found.p_home > 0.6
    assert not any("home_goals" in of for of in found.models.values())
    assert "p_over" not in stream.predict_fixtures(history, model=model).columns


def test_a_live_pool_answers_as_a_replay_and_as_its_stream():
    games = [result(f"m{n}", "A", "BC"[n % 2], 3, n % 3, n + 1, season="2024") for n in range(9)]
    models = {name: {} for name in MODELS} | {"elo": {"season_pull": 0.5}}
    run = Run([settings(models), *games], [fixture("f", "A", "B", season="2024")])
    view = run.view()
    states, light = view.forecasting()
    live = predict(states, light, "A", "B")
    assert live == predict(states_of(view.history()), view.history(), "A", "B")

    published = run.published["forecasts"][-1]
    (own,) = predict_each(states, light, light.fixtures, light.fixture_ids)
    assert msgspec.to_builtins(own).items() >= published.items()
    assert live.models["elo"] == published["models"]["elo"]  # No new season has begun.


def test_the_command_prints_a_forecast_event(results, command):
    match = ("predict", results, "--home", "Ash", "--away", "Birch", "--neutral")
    event = msgspec.json.decode(command(*match, "--format", "json").stdout, type=Forecast)
    assert (event.stage, event.home) == ("upcoming", "Ash")
    assert event.p_home == approx(stream.predict(results, "Birch", "Ash", neutral=True).p_away)
    assert f"{event.p_home:.1%}" in command(*match).stdout
    assert str(event.p_home) in command(*match, "--format", "csv").stdout


def test_fixtures_come_from_the_pool_or_a_file(results, command, tmp_path):
    own = json.loads(command("predict", results, "--format", "json").stdout)
    assert [event["home"] for event in own] == ["Birch", "=Cedar"]
    assert "2024-01-09" in command("predict", results).stdout
    (path := tmp_path / "next.csv").write_text("home,away\n=Cedar,Ash\nAsh,Birch\n")
    lines = command("predict", results, "--fixtures", path, "--format", "csv").stdout.splitlines()
    assert [line.split(",")[2] for line in lines] == ["home", "'=Cedar", "Ash"]


def test_a_forecast_of_the_past_says_so(results):
    with pytest.raises(RatingsError, match="`as_of`"):
        stream.predict(results, "Ash", "Birch", on="2024-01-02")
    with pytest.warns(RatingsWarning, match="3 of the fixtures are dated before"):
        stream.predict_fixtures(results, results)


def test_a_promoted_team_is_forecast_as_the_newcomer_it_would_be_live(results, command, tmp_path):
    (path := tmp_path / "next.csv").write_text("home,away\nAsh,Birch\nAsh,Walnut\n")
    frame = stream.predict_fixtures(results, path)
    assert frame["away_is_new"].to_list() == [False, True] and frame["linked"].all()
    done = command("predict", results, "--fixtures", path)
    assert "Walnut (new)" in done.stdout and "as a newcomer" in done.stderr

    run = Run([result("m", "A", "B"), fixture("f", "A", "Z", day=1)])
    found = stream.predict(Run([result("m", "A", "B")]).view().history(), "A", "Z", newcomers="Z")
    assert (found.newcomers, found.p_home) == (["Z"], run.published["forecasts"][-1]["p_home"])


@pytest.mark.parametrize(
    ("name", "is_new"),
    [("Manchester City", True), ("U21", True), ("manchester-united", False), ("Arsenal FC", False)],
)
def test_only_a_name_a_slip_or_two_from_a_known_one_is_taken_for_a_misspelling(name, is_new):
    history = played(("Manchester United", "Arsenal", 1, 0), ("U23", "Arsenal", 1, 0))
    pair = pl.DataFrame({"home": [name], "away": ["U23"]})
    with nullcontext() if is_new else pytest.raises(RatingsError, match="If it is a new team"):
        stream.predict_fixtures(history, pair)
    assert stream.predict_fixtures(history, pair, newcomers=name)["home_is_new"][0]


def test_a_forecast_across_unlinked_groups_rests_on_nothing():
    run = Run([result("1", "A", "B"), result("2", "C", "D"), result("3", "B", "E")])

    def forecast():
        return predict(*run.view().forecasting(), "A", "C")

    assert not forecast().linked and "rest on nothing" in forecast().notes[0]
    assert predict(*run.view().forecasting(), "A", "E").linked
    run.send(result("4", "E", "D"))
    assert forecast().linked and forecast().notes == []
    run.send(void("3", 1))
    assert not forecast().linked


def test_bookmakers_odds_stand_beside_ours_which_are_never_read_as_theirs(
    results, command, tmp_path
):
    path = tmp_path / "next.csv"
    path.write_text("Date,HomeTeam,AwayTeam,B365H,B365D,B365A\n2024-02-01,Ash,Birch,1.6,4,5\n")
    (event,) = json.loads(
        command("predict", results, "--fixtures", path, "--format", "json").stdout
    )
    assert event["bookmakers"]["odds"] == {"home": 1.6, "draw": 4, "away": 5}
    assert event["bookmakers"]["p_draw"] == approx(0.25 / 1.075)
    assert "1.60  4.00  5.00" in command("predict", results, "--fixtures", path).stdout
    assert stream.predict_fixtures(results, path)["bookmaker_odds_away"][0] == 5

    ours = stream.predict_fixtures(results).select("played_at", "home", "away", pl.col("^fair.*$"))
    scored = stream.backtest(ours.with_columns(home_score=1, away_score=0))
    assert "bookmakers" not in scored["model"]


def test_answers_become_frames_and_show_names_as_text_in_a_notebook():
    history = played(("<b>", "B", 1, 0), ("B", "<b>", 2, 2))
    match, cup = (
        stream.predict(history, "<b>", "B"),
        stream.simulate(history, knockout=["<b>", "B"]),
    )
    assert match.to_frame()["chance"].to_list() == [match.p_home, match.p_draw, match.p_away]
    assert cup.to_frame()["title"].to_list() == [team.title for team in cup.teams]
    for answer, chance in ((match, match.p_home), (cup, cup.teams[0].title)):
        assert "&lt;b&gt;" in answer._repr_html_() and f"{chance:.1%}" in answer._repr_html_()


def test_a_misspelt_team_gets_the_nearest_name(results):
    with pytest.raises(RatingsError, match='Did you mean "Birch"'):
        stream.predict(results, "Ash", "Birsh")
    with pytest.raises(RatingsError, match='Did you mean "Birch"'):
        stream.predict_fixtures(results, pl.DataFrame({"home": ["Ash"], "away": ["Birsh"]}))
    with pytest.raises(RatingsError, match="cannot play itself"):
        stream.predict(results, "Ash", " Ash")
