import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

import stream
from stream.errors import RatingsError
from stream.models.registry import MODELS
from tests.support.histories import played, season


def one_match(first, second, k, score):
    settings = {"elo": {"k": k, "initial_ratings": {"A": first, "B": second}}}
    history = played(("A", "B", *score))
    return [
        stream.explain(history, team, settings=settings, influences=0).matches[0] for team in "AB"
    ]


def test_the_known_upset():
    winner, loser = one_match(1696, 2016, 16, (1, 0))
    assert (winner.expected, winner.expected_after) == approx((0.1368, 0.1567), abs=5e-5)
    assert (winner.after, loser.after) == approx((1709.81, 2002.19), abs=5e-3)
    assert (loser.result, loser.venue, loser.scored, loser.conceded) == ("loss", "away", 0, 1)


ratings = st.floats(1000, 2200)


@given(ratings, ratings, st.floats(1, 100))
def test_a_win_counted_beta_times_gives_elos_next_chance(first, second, k):
    winner, loser = one_match(first, second, k, (1, 0))
    odds = 10 ** ((second - first) / 400)
    assert winner.beta == approx(math.expm1(2 * k * math.log(10) / 400 * odds / (1 + odds)))
    assert (1 + winner.beta) / (1 + winner.beta + odds) == approx(winner.expected_after)
    assert loser.beta == approx(winner.beta)


@given(ratings, ratings, st.floats(1, 100))
def test_a_draw_counts_as_half_a_win_to_each(first, second, k):
    assume(abs(first - second) > 0.01)
    underdog, favourite = one_match(*sorted([first, second]), k, (1, 1))
    odds, beta = 10 ** (abs(second - first) / 400), underdog.beta
    assert beta > 0 and favourite.beta == approx(beta)
    assert (1 + beta / 2) / (1 + odds + beta) == approx(underdog.expected_after)


def test_a_draw_between_equals_has_no_weight():
    assert [(side.change, side.beta) for side in one_match(1500, 1500, 20, (0, 0))] == [
        (0, None)
    ] * 2


@pytest.mark.parametrize("model", MODELS)
def test_a_rating_is_the_sum_of_its_changes(model):
    history = season(300)
    found = stream.explain(history, "team 4", model=model, influences=0)
    row = stream.replay(history, model=model).filter(team="team 4").row(0, named=True)
    assert (found.rating, found.rank, len(found.matches)) == (
        row["rating"],
        row["rank"],
        row["played"],
    )
    assert found.start + sum(match.change for match in found.matches) == approx(found.rating)
    at_home = stream.rating_changes(history, model=model).filter(home="team 4")["expected"]
    assert [m.expected for m in found.matches if m.venue == "home"] == approx(at_home.to_list())


def test_the_pull_between_seasons_is_told_from_the_result():
    history = played(("A", "B", 1, 0, {"season": "1"}), ("A", "C", 1, 0, {"season": "2"}))
    found = stream.explain(history, "A", settings={"elo": {"season_pull": 0.5}}, influences=0)
    assert [match.drift for match in found.matches] == [0, -5]


def test_a_team_that_retires_weak_leaves_inflation():
    history = played(("A", "B", 1, 0, {"season": "old"}), ("A", "C", 0, 0, {"season": "new"}))
    old, new = stream.explain(history, "A", influences=0).seasons
    assert (old.season, old.inflation, old.retired, old.points_removed) == ("old", 0, 1, -10)
    assert (new.teams, new.joined, new.retired, new.inflation) == (2, 1, 0, approx(5))


def test_an_influence_is_close_to_leaving_the_match_out():
    history = season(150)
    found = stream.explain(history, "team 4", influences=3)
    assert len(found.influences) == 3
    for match in found.influences:
        without = replace(history, matches=np.delete(history.matches, int(match.match_id)))
        rating = stream.explain(without, "team 4", influences=0).rating
        assert match.influence == approx(found.rating - rating, rel=0.05)


def test_the_command_prints_and_plots_any_name(results, command, tmp_path):
    team, plot = ("explain", results, "--team", "$D_{$"), tmp_path / "rating.svg"
    assert command(*team, "--plot", plot).stdout.startswith("$D_{$: 1510.6 in elo")
    assert "$D_{$" in plot.read_text()
    assert json.loads(command(*team, "--format", "json").stdout)["matches"][0]["opponent"] == "Ash"
    assert "1500.0" in command(*team, "--as-of", "2024-01-01", "--plot", plot).stdout
    with pytest.raises(RatingsError, match="must end in"):
        command(*team, "--plot", tmp_path / "rating.txt")
