import pytest

from stream.workers.follower import writer_for
from tests.support.events import Run, alias, encoded, fixture, result, void

SEASON = [
    result("1", "A", "B", 2, 0, day=1),
    result("2", "C", "D", 1, 1, day=2),
    result("3", "B", "C", 3, 0, day=10),
    result("4", "D", "A", 1, 0, day=20),
    result("5", "B", "A", 4, 1, day=21),
    fixture("6", "A", "C"),
]


@pytest.fixture
def api(api):
    api.send_events(*SEASON)
    return api


def test_the_table_has_every_model_and_team_as_replay_prints_them(api):
    table = api.read("table", pool="default")
    assert (table["offset"], table["total"], len(table["rows"])) == (5, 12, 12)
    assert list(table["rows"][0]) == [
        "pool",
        "model",
        "rank",
        "team",
        "rating",
        "played",
        "last_played",
        "active",
        "provisional",
    ]


def test_a_match_in_play_gets_the_chances_that_the_stream_gives(api):
    event = result("6", "A", "C", 2, 0, day=21, minute=70) | {"type": "live"}
    published = Run(SEASON, [event]).published["forecasts"][-1]
    found = api.read("forecast", home="A", away="C", minute=70, score="2-0")
    assert (found["stage"], found["models"]) == ("live", published["models"])


def test_a_table_as_of_a_date_includes_that_day(api):
    assert api.ratings(as_of="2024-01-10") == Run(SEASON[:3]).ratings()
    assert api.ratings(as_of="0001-01-01") == {}
    assert api.ratings(as_of="9999-12-31") == api.ratings()


def test_the_table_can_be_paged_and_searched(api):
    assert list(api.ratings(start=1, limit=2)) == list(api.ratings())[1:3]
    assert list(api.ratings(search="c")) == ["C"]


def test_a_correction_is_never_hidden_by_a_kept_answer(api):
    api.ratings()
    api.send_events(void("5"))
    assert api.ratings() == Run(SEASON[:4]).ratings()


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("table?pool=defualt", 404, 'Did you mean "default"'),
        ("table?model=eloo", 404, 'Did you mean "elo"'),
        ("table?as_of=soon", 422, "not a date"),
        ("table?limit=0", 400, "limit"),
        ("team?team=Z", 404, "no team"),
        ("team", 400, "team"),
        ("backtest?from=2024-02-01&until=2024-01-01", 422, "`from` (2024-02-01) must be before"),
        ("forecast?home=A&away=A", 422, "cannot play itself"),
        ("match?match_id=77", 404, "no match"),
    ],
)
def test_a_bad_question_is_told_what_is_wrong(api, path, status, words):
    reply = api.get(f"/api/{path}")
    assert reply.status_code == status and words in reply.json()["error"]


def test_the_board_shows_the_last_weeks_movement_and_form(api):
    board, earlier = api.read("board"), Run(SEASON[:3]).ratings()
    assert board["since"] == "2024-01-15"
    rows = {row["team"]: row for row in board["rows"]}
    assert rows["A"]["rating_change"] == rows["A"]["rating"] - earlier["A"]
    assert (rows["A"]["form"], rows["B"]["form"], rows["C"]["form"]) == ("WLL", "LWW", "DL")
    places = {team: row["rank"] + row["rank_change"] for team, row in rows.items()}
    assert sorted(places, key=places.get) == sorted(earlier, key=earlier.get, reverse=True)


def test_pools_results_and_fixtures_are_listed(api):
    assert [(p["pool"], p["results"]) for p in api.read("pools")] == [("default", 5)]
    assert api.read("pool")["last_played_at"] == "2024-01-21"
    assert [row["match_id"] for row in api.read("results", team="A")["rows"]] == ["5", "4", "1"]
    (upcoming,) = api.read("fixtures", team="C")["rows"]
    assert upcoming["p_home"] == Run(SEASON).published["forecasts"][-1]["p_home"]


def test_a_played_match_has_the_forecast_and_changes_that_were_published(api):
    published, report = Run(SEASON).published, api.read("match", match_id="4")
    assert report["forecast"]["p_home"] == pytest.approx(published["forecasts"][3]["p_home"])
    home, effect = published["changes"][3]["changes"][0], report["effects"][0]
    assert (effect["home_before"], effect["home_after"]) == (home["before"], home["after"])
    assert report["next_revision"] == 1


def test_a_fixture_and_a_void_match_can_be_read(api):
    api.send_events(void("5", revision=3))
    assert api.read("match", match_id="6")["forecast"]["stage"] == "upcoming"
    voided = api.read("match", match_id="5")
    assert (voided["event"]["type"], voided["next_revision"]) == ("void", 4)


def test_a_teams_history_is_a_chain_that_marks_restatements(api):
    held = api.ratings()["A"]
    api.send_events(alias("Old A", "A"))
    api.send_events(result("3", "B", "C", 0, 3, day=10, revision=1))
    history = api.read("team", team="Old A", rivals=2)
    steps = history["matches"]
    assert [step["before"] for step in steps] == [1500, *(step["after"] for step in steps[:-1])]
    (restated,) = history["restatements"]
    assert (restated["before"], restated["after"]) == (held, steps[-1]["after"])
    assert restated["match"]["match_id"] == "3" and len(history["rivals"]) == 2


def test_events_that_other_writers_got_wrong_are_listed(api, log):
    writer_for(log).append(encoded([b"{", result("1", "A", "B", 9, 9)]), ["default"] * 2)
    assert [event["offset"] for event in api.read("rejected")] == [7, 6]


def test_a_pool_with_no_results_can_be_read(api):
    api.send_events(fixture("1", "X", "Y", pool="new"), void("2", pool="bare"))
    for pool in ("new", "bare"):
        assert api.read("board", pool=pool)["rows"] == api.read("results", pool=pool)["rows"] == []
    assert api.read("team", pool="new", team="X")["standing"] is None
    assert api.read("fixtures", pool="bare")["total"] == 0


def test_only_matches_that_no_longer_count_are_listed_as_voided(api):
    twice = [result(source, "A", "B", source=source) for source in ("x", "y")]
    events = [*twice, result("1", "C", "D", source="x"), fixture("2", "C", "A")]
    events += [void("x", source="x"), void("1"), void("2")]
    api.send_events(*(event | {"pool": "cup"} for event in events))
    listed = [(event["type"], event["match_id"]) for event in api.read("voided", pool="cup")]
    assert listed == [("fixture", "2"), ("result", "1")]


@pytest.mark.parametrize("when", [{}, {"as_of": "2030-01-01"}])
def test_one_request_gives_many_named_teams_with_their_ranks_in_the_whole_table(api, when):
    api.send_events(alias("old C", "C"))
    whole = api.read("table", **when)["rows"]
    named = api.read("table", team=["A", "old C", "nobody", "two\nlines"], **when)
    assert named["rows"] == [row for row in whole if row["team"] in "AC"]
    assert named["total"] == 6


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("board", {}),
        ("board", {"inactive": True, "start": 1}),
        ("board", {"search": "old"}),
        ("table", {"min_played": 2, "search": "a"}),
        ("results", {"team": "B"}),
    ],
)
def test_a_read_of_the_live_pool_equals_one_as_of_a_day_after_every_result(api, path, query):
    long_ago = result("0", "Old", "A") | {"played_at": "2010-01-01"}
    api.send_events(long_ago, result("apart", "X", "Y", day=22), void("2"))
    live = api.read(path, **query)
    assert live["rows"] and live == api.read(path, as_of="2030-01-01", **query)
