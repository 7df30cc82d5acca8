"""Known answers and calibration of the models that rate sides, and of those that players bring."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import stream
from stream.analysis.evaluate.backtest import backtest
from stream.analysis.evaluate.fit import fit
from stream.analysis.leaderboard.explain import explain
from stream.events.times import parse_times
from stream.models.registry import MODELS
from stream.models.settings import ModelSelection
from tests.support import slow_sides
from tests.support.histories import played, rated, season
from tests.support.lineups import games, history_of, in_order

FOR_SIDES = [name for name, model in MODELS.items() if model.rates_sides]


def only(history, *models):
    return history.choosing(ModelSelection(models))


@pytest.mark.parametrize(
    ("sizes", "places", "expected"),
    [
        ((1, 1), None, [(27.6354, 8.0659), (22.3646, 8.0659)]),
        ((1, 1), (1, 1), [(25, 8.0659)] * 2),
        ((2, 2), None, [(26.9643, 8.1780)] * 2 + [(23.0357, 8.1780)] * 2),
        ((1, 2), None, [(28.7085, 8.2445)] + [(21.2915, 8.2073)] * 2),
        ((1, 1, 1), None, [(27.8690, 8.2052), (25.7173, 8.0582), (21.4137, 8.0582)]),
        ((1, 1, 1), (1, 2, 2), [(27.8690, 8.2052)] + [(23.5655, 8.0582)] * 2),
    ],
)
def test_weng_lin_gives_openskills_ratings(sizes, places, expected):
    teams = rated(in_order(*sizes, places=places), "weng-lin").teams
    assert teams[["rating", "uncertainty"]].tolist() == [approx(row, abs=5e-5) for row in expected]


def test_glicko2_gives_glickmans_example():
    player = rated(
        played(("P", "A", 1, 0), ("P", "B", 0, 1), ("C", "P", 1, 0)),
        "glicko2",
        period_days=30,
        initial_ratings={"A": 1400, "B": 1550, "C": 1700},
        initial_deviations={"P": 200, "A": 30, "B": 100, "C": 300},
    ).teams[0]
    assert player[["rating", "uncertainty"]].item() == approx((1464.050671, 151.516524), abs=1e-6)
    assert player["volatility"] == approx(0.05999598, abs=1e-8)


def test_the_example_that_opens_skills_file_is_right():
    winner = rated(in_order(2, 2), "skill").teams[0]
    assert winner[["mean", "uncertainty", "rating"]].item() == approx(
        (0.153, 0.48, 0.222), abs=5e-4
    )


def test_k_goes_by_experience_and_stays_low_once_a_player_has_been_elite():
    history = played(*[("New", "Top", 1, 0)] * 3, ("New", "Weak", 1, 0))
    starts = {"New": 2300, "Top": 2401, "Weak": 1000}
    outputs = rated(history, "elo", "chess", newcomer_matches=1, initial_ratings=starts).outputs
    surprise = 1 - outputs["expected"]
    assert (outputs["home_after"] - outputs["home_before"]) / surprise == approx([40, 20, 20, 20])
    assert (outputs["away_before"] - outputs["away_after"]) / surprise == approx([40, 10, 10, 40])
    assert outputs["away_before"][1] < 2400
    assert outputs["expected"][3] == approx(10 / 11)


@pytest.mark.parametrize("model", FOR_SIDES)
def test_a_model_of_sides_keeps_the_contract(model):
    assert stream.check_model(MODELS[model]) is None


@pytest.mark.parametrize("model", ["poisson", "kalman", "glicko2"])
def test_a_model_of_pairs_skips_sides(model):
    sided, pairs = history_of(games(50, (2, 2), players=12)), season(50)
    both = np.concatenate([sided.matches, pairs.matches])
    both = replace(sided, matches=both[np.argsort(both["played_at"], kind="stable")])
    assert rated(both, model).teams.tobytes() == rated(pairs, model).teams.tobytes()
    assert backtest(only(both, model)).scores[0].matches == 50


@pytest.mark.parametrize(("sides", "count"), [(2, 6000), (8, 3000), (100, 600)])
def test_chances_to_win_are_calibrated(sides, count):
    history = history_of(games(count, (1,) * sides, players=200))
    found = rated(history, "skill").players[count * sides // 6 :]
    places = history.lineups.participants["place"][count * sides // 6 :]
    assert found["p_win"].reshape(-1, sides).sum(axis=1) == approx(
        1, abs=0.01 if sides == 2 else 1e-9
    )
    order = np.argsort(found["p_win"])
    # Five groups of sides, each of which should win as often as the others.
    for group in np.split(
        order, np.searchsorted(found["p_win"][order].cumsum(), count / 6 * np.arange(1, 5))
    ):
        chances = found["p_win"][group]
        error = np.sqrt((chances * (1 - chances)).sum())
        assert (places[group] == 1).sum() == approx(chances.sum(), abs=3 * error)
        assert places[group].mean() == approx(
            found["expected_place"][group].mean(), abs=0.02 * sides
        )


@pytest.mark.parametrize(("model", "tolerance"), [("elo", 0.005), ("skill", 0.05)])
def test_a_large_field_is_sampled_and_comes_close_to_comparing_every_pair(model, tolerance):
    made = games(2, (1,) * 300, players=300)
    twin = {"elo": slow_sides.slow_elo_of_sides, "skill": slow_sides.slow_skill}[model](made)
    expected = np.array([twin[player] for player in range(300)])
    found = rated(history_of(made), model).teams["rating"]
    assert np.abs(found - expected).max() < tolerance * expected.std()


@pytest.mark.parametrize("model", FOR_SIDES)
def test_a_field_of_ten_thousand_is_rated_and_forecast(model):
    state = rated(history_of(games(3, (1,) * 10_000, players=10_000)), model)
    assert np.corrcoef(state.teams["rating"], np.arange(10_000))[0, 1] > 0.7
    last = state.players[-10_000:]
    assert (last["p_win"].sum(), last["expected_place"].mean()) == approx((1, 5000.5))


def test_skill_learns_what_an_extra_player_is_worth():
    history = history_of(games(1500, [(3, 2), (2, 2), (2, 3)]))
    uneven = rated(history, "skill").outputs["p_home"][::3], history.matches["outcome"][::3] == 0
    forecast, observed = (column[100:].mean() for column in uneven)
    assert forecast == approx(observed, abs=0.04)
    assert observed > 0.65


def test_skill_moves_further_for_a_wider_margin():
    made = games(60, (2, 2))
    scores = [
        [(1 + n % 9) * (place == 1) for place, _ in sides] for n, (_, sides) in enumerate(made)
    ]
    winner = next(iter(min(made[-1][1], key=lambda side: side[0])[1]))
    narrow, wide = (
        rated(history_of(made, [*scores[:-1], [min(s, 1) * margin for s in scores[-1]]]), "skill")
        for margin in (1, 9)
    )
    assert wide.teams["rating"][winner] > narrow.teams["rating"][winner] + 0.02


def test_the_backtest_scores_pairs_and_winners_of_races():
    history = history_of(games(200, (1,) * 4))
    scores = {score.model: score for score in backtest(history).scores}
    assert list(scores) == ["skill", "elo", "blend", "base-rates"]
    even, skill = scores["base-rates"], scores["skill"]
    assert (even.pair_log_loss, even.winner_log_loss) == approx((np.log(2), np.log(4)))
    players, places = rated(history, "skill").players, history.lineups.participants["place"]
    assert skill.winner_log_loss == approx(-np.log(players["p_win"][places == 1]).mean())
    assert skill.pair_log_loss_diff < -5 * skill.pair_log_loss_stderr
    assert (skill.matches, skill.log_loss) == (200, None)
    with pytest.raises(stream.RatingsError, match="do not rate"):
        backtest(only(history, "poisson"))


def test_fit_tunes_the_models_that_rate_a_pools_sides():
    history = history_of(games(600, [(2, 2), (1,) * 4]))
    too_fast = history.choosing(ModelSelection(layers=({"skill": {"match_drift": 0.5}},)))
    skill, elo = fit([too_fast]).tunings
    assert (skill.model, elo.model) == ("skill", "elo")
    assert skill.changes["match_drift"][1] < 0.25
    assert skill.later.after < skill.later.before - 2 * skill.later.stderr


def test_a_players_rating_is_explained_by_every_match_they_were_in():
    history = history_of(games(40, [(2, 2), (1,) * 5], players=6))
    found = explain(history, "team 3")
    assert len(found.matches) == history.played[3] > 20
    assert found.rating == rated(history, "skill").teams["rating"][3]
    assert found.start + sum(match.change for match in found.matches) == approx(found.rating)
    race = next(match for match in found.matches if match.sides == 5)
    assert (race.opponent, race.result == "win") == ("4 others", race.place == 1)
    wins = [match for match in found.matches if match.result == "win"]
    assert all(match.expected_after > match.expected for match in wins)


def test_accuracy_on_formula_1(shared):
    (history,) = stream.load(shared / "data/formula-1/results.csv")
    first, start, end = parse_times(["2000-01-01", "2014-01-01", "2026-01-01"])
    history = history.take(np.arange(history.index_at(first), len(history.matches)))
    score = backtest(only(history, "skill"), start, end).scores[0]
    assert score.matches == 252
    assert score.pair_log_loss <= 0.552
    assert score.winner_log_loss < 1.54
