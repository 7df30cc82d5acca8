"""Who a table lists, and matchmaking."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import stream
from stream.events.times import DAY
from tests.support.commands import invoke
from tests.support.histories import played, season
from tests.support.lineups import games, history_of


def active(history, **options):
    table = stream.replay(history, model="elo", **options)
    return set(table.filter(table["active"])["team"])


def with_team_0_retired_after(history, count):
    later = history.matches[count:]
    keep = np.append(np.ones(count, bool), (later["home"] != 0) & (later["away"] != 0))
    return history.take(np.flatnonzero(keep))


def test_a_team_that_stops_playing_becomes_inactive_and_keeps_its_row():
    history = with_team_0_retired_after(season(600), 300)
    (row,) = stream.replay(history, model="elo").filter(active=False).to_dicts()
    assert (row["team"], row["active"], row["provisional"]) == ("team 0", False, False)
    assert "2020-09" < row["last_played"] < "2020-11"
    assert len(active(history)) == 11
    assert len(active(history, as_of="2020-11-15")) == 12
    undated = with_team_0_retired_after(season(600, dated=False), 300)
    assert len(active(undated)) == 11
    assert stream.replay(undated)["last_played"].null_count() == 36


@pytest.mark.parametrize("back", [1, 5, 40])
def test_a_summer_break_hides_nobody(back):
    history = with_team_0_retired_after(season(300 + back), 300)
    history.matches["played_at"][history.index_at((18262 + 300) * DAY) :] += 240 * DAY
    assert len(active(history)) == 12


def test_an_absence_of_years_counts_however_few_matches_it_spans():
    history = played(
        ("A", "B", 1, 0, {"played_at": "1931-01-01"}), ("C", "D", 1, 0), ("D", "C", 1, 0)
    )
    assert active(history) == {"C", "D"}


def test_the_nfl_has_its_32_teams(shared):
    assert len(active(shared / "data/nfl/nfl_games.csv", warn=lambda _: None)) == 32


def test_filters_leave_teams_out_and_rank_the_rest_without_moving_a_rating():
    cup = {"competition": "Cup", "played_at": "2024-03-01"}
    history = played(("New", "A", 1, 0), *[("A", "B", 1, 0)] * 2, ("B", "C", 3, 0, cup))
    ratings = dict(stream.replay(history, model="elo")["team", "rating"].rows())
    for options, teams in [
        ({"min_played": 3}, ["A", "B"]),
        ({"active_within": 30}, ["C", "B"]),
        ({"competition": "Cup"}, ["C", "B"]),
    ]:
        table = stream.replay(history, model="elo", **options)
        listed = sorted(teams, key=ratings.get, reverse=True)
        assert table["rank", "team", "rating"].rows() == [
            (n, t, ratings[t]) for n, t in enumerate(listed, 1)
        ]
    with pytest.raises(stream.RatingsError, match='Did you mean "Cup"'):
        stream.replay(history, competition="Cupp")


def test_the_cautious_bound_puts_a_lucky_newcomer_below_a_proven_team():
    history = played(*[("A", "B", 2, 1), ("B", "A", 1, 1)] * 20, ("New", "A", 3, 1))
    assert stream.replay(history, model="kalman")["team"][0] == "New"
    table = stream.replay(history, cautious=True)
    assert (set(table["model"]), table["team"][0]) == ({"kalman"}, "A")
    assert table["cautious"].to_list() == approx(table["rating"] - 2 * table["uncertainty"])
    assert dict(table["team", "provisional"].rows()) == {"A": False, "B": False, "New": True}
    with pytest.raises(stream.RatingsError, match="elo does not have"):
        stream.replay(history, model="elo", cautious=True)


def test_the_terminal_lists_active_teams_and_says_how_many_it_left_out(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(
        "date,home,away,home_score,away_score\n1931-01-01,Old,A,1,0\n2024-01-01,A,B,1,0\n"
    )

    def run(*options):
        return invoke("replay", path, *options)

    assert "Old" not in run().stdout
    assert "Left out: 1 team" in run().stderr
    assert "1931-01-01" in run("--all").stdout
    assert [r["active"] for r in json.loads(run("--format=json").stdout) if r["team"] == "Old"] == [
        False
    ] * 3


@pytest.fixture(scope="module")
def club():
    return history_of(games(400, (2, 2), players=60))


def ratings_of(history, model="skill"):
    return dict(stream.replay(history, model=model)["team", "rating"].rows())


@pytest.mark.parametrize("friends", [(), (0, 1, 2), (7, 9)])
def test_balance_finds_the_most_even_split_that_keeps_friends_together(club, friends):
    players, ratings = [f"team {6 * n}" for n in range(10)], ratings_of(club)
    together = {players[n] for n in friends}
    total = sum(ratings[player] for player in players)
    best = min(
        abs(total - 2 * sum(ratings[player] for player in side))
        for side in combinations(players, 5)
        if together <= set(side)
    )
    one, other = stream.balance(club, players, together=[list(together)]).sides
    assert sorted(one.players + other.players) == sorted(players)
    assert together <= set(one.players) or together <= set(other.players)
    assert one.rating - other.rating == approx(best)
    assert one.p_win >= other.p_win


@pytest.mark.parametrize(("count", "sides"), [(7, 2), (11, 3), (60, 12)])
def test_balance_makes_any_number_of_nearly_equal_sides(club, count, sides):
    players = [f"team {n}" for n in np.linspace(0, 59, count).astype(int)]
    split = stream.balance(club, players, sides=sides, model="elo").sides
    assert np.ptp([len(side.players) for side in split]) == bool(count % sides)
    ratings = ratings_of(club, "elo")
    means = [np.mean([ratings[player] for player in side.players]) for side in split]
    assert [side.rating for side in split] == approx(means)
    assert np.ptp(means) < 0.15 * np.std(list(ratings.values()))


def test_balance_and_pair_take_newcomers_but_not_slips_of_the_hand(club):
    players = ["team 1", "team 58", "Zoë", "Yusuf"]
    split = stream.balance(club, players)
    assert sorted(split.newcomers) == ["Yusuf", "Zoë"]
    assert {"Zoë", "Yusuf"} in [set(side.players) for side in split.sides]
    assert sorted(stream.pair(club, players).newcomers) == ["Yusuf", "Zoë"]
    with pytest.raises(stream.RatingsError, match='Did you mean "team 1"'):
        stream.balance(club, ["tean 1", "team 2"])
    assert stream.balance(club, ["tean 1", "team 2"], newcomers="tean 1").newcomers == ["tean 1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sides": 5}, "from 2 to 4"),
        ({"together": [["team 0", "team 1"], ["team 1", "team 2"]]}, "do not fit together"),
        ({"together": [["team 0", "team 9"]]}, "is not playing"),
        ({"model": "poisson"}, "only one team against another"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(club, options, message):
    with pytest.raises(stream.RatingsError, match=message):
        stream.balance(club, [f"team {n}" for n in range(4)], **options)


def test_pair_can_allow_rematches():
    history = played(("A", "B", 1, 0))
    with pytest.raises(stream.RatingsError, match="rematches=True"):
        stream.pair(history)
    (pair,) = stream.pair(history, rematches=True).pairs
    assert (pair.home, pair.away) == ("B", "A")


def test_the_changes_of_a_pool_with_sides_have_a_row_for_each_player(club):
    history = replace(club, matches=club.matches[:30])
    changes = stream.rating_changes(history, model="skill")
    assert len(changes) == 4 * 30
    assert dict(changes["team", "after"].rows()) == ratings_of(history)
