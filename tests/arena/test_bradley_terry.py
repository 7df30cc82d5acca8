import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pytest import approx

import stream
from stream.analysis.arena.leaderboard import leaderboard
from stream.models.bradley_terry import BradleyTerrySettings
from tests.support.commands import invoke
from tests.support.events import Run, result, settings
from tests.support.histories import played, season

POINTS = 400 / math.log(10)


def table(history, **values):
    return {row.team: row for row in leaderboard(history, BradleyTerrySettings(**values)).rows}


def test_three_wins_to_one_are_odds_of_three_and_a_draw_is_half_a_win():
    history = played(("A", "B", 1, 0), ("B", "A", 0, 1), ("A", "B", 0, 0), ("B", "A", 2, 2))
    rows = table(history, l2=0, samples=0)
    assert rows["A"].rating == approx(1500 + 200 * math.log10(3), abs=1e-3)
    assert (rows["A"].rank, rows["A"].played, rows["A"].lower) == (1, 4, None)


@hypothesis_settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.permutations("ABCDEF"),
            st.integers(0, 2),
            st.booleans(),
            st.sampled_from([0, 1, 1, 1, 2.5, 1000]),
        ),
        min_size=1,
        max_size=25,
    ),
    st.sampled_from([0, 0.1, 50]),
    st.sampled_from([0, 100]),
)
def test_the_ratings_are_where_the_penalised_likelihood_is_level(games, l2, edge):
    history = played(*((*t[:2], x, 1, {"neutral": n, "weight": w}) for t, x, n, w in games))
    rows = table(history, l2=l2, home_advantage=edge, samples=5)
    slopes = {team: -l2 * (row.rating - 1500) / POINTS for team, row in rows.items()}
    for (home, away, *_), x, neutral, weight in games:
        gap = rows[home].rating - rows[away].rating + edge * (not neutral)
        error = weight * (x / 2 - 1 / (1 + 10 ** (-gap / 400)))
        slopes[home] += error
        slopes[away] -= error
    assert slopes == approx(dict.fromkeys(rows, 0), abs=2e-4)
    assert all(-1e7 < row.lower <= row.rating <= row.upper < 1e7 for row in rows.values())


def test_only_the_seed_changes_the_intervals_and_not_the_order_of_results():
    history = season(300, dated=False)
    backwards = replace(history, matches=history.matches[::-1].copy())
    assert table(history) == table(backwards) != table(history, seed=1)


def test_intervals_are_summed_up_in_parts_and_too_many_samples_are_refused(monkeypatch):
    history, settings = played(*[("A", "B", 1, 0), ("B", "C", 1, 1)] * 3), BradleyTerrySettings()
    whole = [(row.lower, row.upper) for row in leaderboard(history, settings).rows]
    monkeypatch.setattr("stream.analysis.arena.intervals._NUMBERS_AT_ONCE", 400)
    assert [(row.lower, row.upper) for row in leaderboard(history, settings).rows] == whole
    monkeypatch.setattr("stream.analysis.arena.intervals.MAX_SAMPLED_NUMBERS", 300)
    with pytest.raises(stream.RatingsError, match="3 teams can have 100 samples, not 200"):
        leaderboard(history, settings)


def test_the_intervals_cover_the_truth_as_often_as_they_say():
    truth, covered = np.linspace(-1, 1, 12), []
    for seed in range(25):
        history = season(600, scores=False, seed=seed)
        matches = history.matches
        noise = np.random.default_rng([1, seed]).logistic(size=600)
        matches["outcome"] = 2 * (truth[matches["home"]] - truth[matches["away"]] < noise)
        rows = table(history, confidence=0.9, samples=100)
        for name, strength in zip(history.teams, truth, strict=True):
            covered.append(rows[name].lower < 1500 + POINTS * strength < rows[name].upper)
    assert 0.83 < np.mean(covered) < 0.95


def test_an_unbeaten_team_has_a_finite_rating_and_a_wide_interval():
    row = table(played(*[("A", "B", 1, 0)] * 5))["A"]
    assert 1600 < row.rating < 2000
    assert row.upper - row.lower > 300


def test_teams_with_the_same_record_share_a_rank():
    rows = table(played(("A", "B", 1, 0), ("B", "C", 1, 0), ("C", "A", 1, 0)))
    assert {(row.rank, row.rating) for row in rows.values()} == {(1, 1500)}


def test_a_live_pool_takes_it_and_streams_elo_beside_it():
    run = Run([settings({"bradley-terry": {"l2": 1}}), result("m1", "A", "B", 1, 0)])
    assert run.reasons() == []
    held = run.view().settings
    assert (held.names, held.fitted.l2) == (["bradley-terry", "elo"], 1)
    assert {(row.model, row.rating) for row in run.view().standings()} == {
        ("elo", 1510),
        ("elo", 1490),
    }


def test_the_library_takes_its_settings_a_date_and_the_scale_of_a_preset():
    chosen = {"model": "bradley-terry", "preset": "arena", "as_of": "2020-01-10"}
    frame = stream.replay(season(300), settings={"bradley-terry": {"samples": 20}}, **chosen)
    assert frame["rating"].mean() == approx(1000)
    assert frame["played"].sum() == 20
    assert (frame["lower"] < frame["upper"]).all()
    with pytest.raises(stream.RatingsError, match=r'Did you mean "bradley-terry\.samples"'):
        stream.replay(season(5), settings={"bradley-terry": {"sample": 20}})


def test_replay_prints_intervals_beside_other_models(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("winner,loser\nA,B\nB,C\nA,C\nC,A\n")

    def replay(*options):
        arguments = ["replay", str(path), "--model", "bradley-terry", *options]
        return invoke(*arguments).stdout

    assert {"elo", "bradley-terry", "lower", "upper"} < set(replay("--model", "elo").split())
    rows = json.loads(replay("--set", "bradley-terry.initial=0", "--format", "json"))
    assert [(row["model"], row["team"]) for row in rows] == [("bradley-terry", t) for t in "ABC"]
    assert all(row["lower"] < row["rating"] < row["upper"] < 1000 for row in rows)
