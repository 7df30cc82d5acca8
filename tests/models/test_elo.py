"""Elo's options and presets, against their formulas worked by hand."""

import math

import pytest
from pytest import approx

from tests.support.histories import played, rated

AHEAD = {"initial_ratings": {"A": 1600, "B": 1400}}
EXPECTED = 1 / (1 + 10**-0.5)


def changes(x, y, preset=None, event=None, **settings):
    outputs = rated(played(("A", "B", x, y, event or {})), "elo", preset, **settings).outputs[0]
    return outputs["home_after"] - outputs["home_before"], outputs["away_after"] - outputs[
        "away_before"
    ]


def test_an_upset_moves_both_ratings_and_the_expected_score():
    history = played(("A", "B", 1, 0))
    outputs = rated(history, "elo", k=16, initial_ratings={"A": 1696, "B": 2016}).outputs[0]
    assert (outputs["home_after"], outputs["away_after"]) == approx((1709.81, 2002.19), abs=0.005)
    assert (outputs["expected"], outputs["expected_after"]) == approx((0.1368, 0.1567), abs=5e-5)


def test_a_draw_costs_the_favourite():
    assert changes(1, 1, **AHEAD) == approx((-5.195, 5.195), abs=5e-4)


def test_a_win_then_a_loss_ends_below_the_start():
    outputs = rated(played(("A", "B", 1, 0), ("A", "B", 0, 1)), "elo").outputs
    assert outputs["home_after"][-1] == approx(1499.425, abs=5e-4)


@pytest.mark.parametrize(
    ("settings", "change"),
    [
        ({"margin_outcome": "linear", "margin_gap": 400}, 20 * (3 / 2 - 200 / 400)),
        (
            {"margin_outcome": "joint-additive", "margin_gap": 400, "margin_weight": 0.1},
            20 * (1 - EXPECTED) + 2 * (3 / 2 - 200 / 400),
        ),
        (
            {"margin_step": "multiplicative", "margin_power": 0.5},
            20 * math.sqrt(1 + 3 / 2) * (1 - EXPECTED),
        ),
        ({"margin_outcome": "logistic"}, 20 * (1 / (1 + math.exp(-3 / 2)) - EXPECTED)),
    ],
)
def test_each_of_kovalchiks_forms_uses_the_margin_or_without_one_the_outcome(settings, change):
    settings = {"margin_scale": 2, **AHEAD, **settings}
    assert changes(4, 1, **settings) == approx((change, -change))
    no_score = {"outcome": "home"}
    assert changes(None, None, event=no_score, **settings)[0] == approx(20 * (1 - EXPECTED))


def test_importance_multiplies_the_weight_and_the_most_specific_name_wins():
    importance = {"*cup*": 2, "World Cup": 3}
    for competition, factor in [("League", 1), ("FA Cup final", 2), ("world cup", 3)]:
        event = {"competition": competition, "weight": 0.5}
        assert changes(1, 0, event=event, importance=importance)[0] == approx(5 * factor)


@pytest.mark.parametrize(
    ("settings", "pull"), [({"l2": 0.01}, 2), ({"l1": 0.1}, 2), ({"l1": 1}, 10)]
)
def test_regularisation_pulls_towards_a_teams_own_start_and_never_past_it(settings, pull):
    history = played(("A", "B", 1, 0), ("A", "C", 1, 0))
    starts = {"initial_ratings": {"A": 1800, "B": 1800, "C": 1810}}
    outputs = rated(history, "elo", **starts, **settings).outputs
    assert outputs["home_after"].tolist() == approx([1810, 1820 - pull])


@pytest.mark.parametrize(
    "seasons",
    [
        [{"season": "a"}, {"season": "a"}, {"season": "b"}],
        [{"played_at": day} for day in ("2023-08-01", "2024-05-01", "2024-08-01")],
    ],
)
def test_only_a_new_season_pulls_a_team_to_the_mean(seasons):
    history = played(*(("A", "B", 0, 0, season) for season in seasons))
    outputs = rated(history, "elo", k=0, season_pull=0.25, **AHEAD).outputs
    assert outputs["home_after"].tolist() == [1600, 1600, 1575]


@pytest.mark.parametrize(
    ("competition", "world_football", "fifa", "fifa_knockout"),
    [
        ("FIFA World Cup", 60, 50, 60),
        ("UEFA Euro", 50, 35, 40),
        ("Copa América", 50, 35, 40),
        ("Confederations Cup", 50, 40, 40),
        ("FIFA World Cup qualification", 40, 25, 25),
        ("African Cup of Nations qualification", 40, 25, 25),
        ("UEFA Nations League", 40, 15, 25),
        ("Viva World Cup", 30, 10, 10),
        ("Friendly", 20, 10, 10),
        (None, 30, 10, 10),
    ],
)
def test_the_football_presets_weigh_competitions(competition, world_football, fifa, fifa_knockout):
    event = {"competition": competition, "neutral": True}
    assert changes(1, 0, "world-football", event)[0] == approx(world_football / 2)
    assert changes(1, 0, "fifa", event)[0] == approx(fifa / 2)
    assert changes(1, 0, "fifa", event | {"knockout": True})[0] == approx(fifa_knockout / 2)


@pytest.mark.parametrize(("goals", "factor"), [(1, 1), (2, 1.5), (3, 1.75), (5, 2)])
def test_world_football_counts_the_margin_and_the_venue(goals, factor):
    change = 20 * factor * (1 - 1 / (1 + 10**-0.25))
    assert changes(goals, 0, "world-football", {"competition": "Friendly"})[0] == approx(change)


def test_fifa_ignores_margin_and_venue_on_a_scale_of_600():
    assert changes(5, 0, "fifa", **AHEAD)[0] == approx(10 * (1 - 1 / (1 + 10 ** (-1 / 3))))


def test_fifa_scores_a_shootout_as_half_a_win_and_a_draw():
    assert changes(1, 1, "fifa", {"shootout": "away"}) == approx((0, 2.5))


def test_fifa_takes_no_points_in_the_knockout_of_a_finals_only():
    knockout = {"knockout": True, "competition": "FIFA World Cup"}
    assert changes(0, 1, "fifa", knockout) == approx((0, 30))
    play_off = knockout | {"competition": "FIFA World Cup qualification"}
    assert changes(0, 1, "fifa", play_off) == approx((-12.5, 12.5))


def test_arena_starts_at_1000_and_has_no_home_side():
    outputs = rated(played(("A", "B", 1, 0), ("C", "D", 1, 0)), "elo", "arena").outputs
    assert outputs["home_after"].tolist() == [1002, 1002]
    assert outputs["p_home"][1] == approx(outputs["p_away"][1])
