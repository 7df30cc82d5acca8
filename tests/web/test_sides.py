"""Sides of players, matchmaking and leaderboards over HTTP."""

import pytest
from pytest import approx

import stream
from tests.support.events import contest, result, settings
from tests.support.logs import follow_until

SCORED = {"players": ["Ana", "Ben"], "score": 11}, {"players": ["Cleo", "Dev"], "score": 7}
RACE = [{"players": [name], "place": n} for n, name in enumerate(["Dev", "Ben", "Ana", "Eve"], 1)]
CLUB = [
    contest("old", {"players": ["Old", "Ana"], "place": 1}, RACE[1], played_at="1990-01-01"),
    contest("doubles", *SCORED, day=2),
    contest("race", *RACE, day=3),
    contest("next", *({"players": side["players"]} for side in RACE), day=9, type="fixture"),
]


@pytest.fixture
def club(api):
    api.send_events(*CLUB)
    return api


def test_results_fixtures_and_a_players_history_show_every_side(club):
    race, doubles = club.read("results", team="Dev")["rows"]
    assert (race["home"], race["side_count"]) == (None, 4)
    assert doubles["sides"] == [SCORED[0] | {"place": 1}, SCORED[1] | {"place": 2}]
    (upcoming,) = club.read("fixtures", team="Eve")["rows"]
    assert sum(side["p_win"] for side in upcoming["sides"]) == approx(1)
    history = club.read("team", team="Ben")
    assert [step["match_id"] for step in history["matches"]] == ["old", "doubles", "race"]
    assert history["matches"][-1]["after"] == club.ratings("skill")["Ben"]

    report = club.read("match", match_id="race")
    assert [side["players"] for side in report["forecast"]["sides"]] == [s["players"] for s in RACE]
    moved = {c["team"]: c["after"] for c in report["changes"] if c["model"] == "skill"}
    assert moved.items() < club.ratings("skill").items()


def test_sides_are_forecast_balanced_and_paired(club):
    forecast = club.read("forecast/sides", side=["Ana,Ben", "Zoë", "Dev"], newcomer="Zoë")
    assert (len(forecast["sides"]), forecast["newcomers"]) == (3, ["Zoë"])
    split = club.read("balance", players="Ana,Ben,Cleo,Zoë", together="Ana,Ben")
    assert [set(side["players"]) for side in split["sides"]] == [{"Ana", "Ben"}, {"Cleo", "Zoë"}]
    assert club.get("/api/balance", params={"players": "Ana,Ana"}).status_code == 422
    club.send_events(result("single", "Ana", "Ben", day=4))
    assert club.get("/api/pair", params={"teams": "Ana,Ben"}).status_code == 422
    assert len(club.read("pair", teams="Ana,Ben", rematches=True)["pairs"]) == 1


def test_the_table_keeps_every_row_and_the_board_lists_the_active(club):
    rows = club.read("table")["rows"]
    assert {row["model"] for row in rows} == {"skill", "elo"}
    assert {row["team"] for row in rows if not row["active"]} == {"Old"}
    assert set(club.ratings(min_played=3)) == {"Ana", "Ben"}
    board = club.read("board")
    assert (board["total"], board["left_out"]) == (5, 1)
    assert {row["team"]: row["form"] for row in board["rows"]}["Dev"] == "LW"
    assert [row["team"] for row in club.read("board", search="old")["rows"]] == ["Old"]


def test_a_subscriber_and_a_players_stream_follow_sides(club):
    with stream.subscribe(club.address) as subscriber, club.listening(team="Eve") as take:
        club.send_events(contest("late", *RACE[2:], RACE[1], day=1))
        club.send_events(result("end", "Ana", "Ben", day=9))
        events = follow_until(subscriber, "end")
        assert subscriber.table("skill") == club.ratings("skill")
        assert any(getattr(event, "sides", None) for event in events)
        assert {event["type"] for _, event in take(4)} == {"rating-changed", "forecast"}


def test_a_season_of_sides_is_not_simulated_as_one_between_their_first_players(club, log):
    with pytest.raises(stream.RatingsError, match="between sides of players"):
        stream.simulate(log)


def test_a_match_that_no_model_rates_can_still_be_read(club):
    club.send_events(settings({"poisson": {}}))
    report = club.read("match", match_id="race")
    assert (len(report["event"]["sides"]), report["forecast"]) == (4, None)
