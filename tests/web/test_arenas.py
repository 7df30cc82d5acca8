import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

import stream
from stream.web.answers import refits
from tests.support.arenas import votes
from tests.support.events import result, settings
from tests.support.processes import PATIENCE_S


def vote_events(history, first=0):
    return [
        result(f"v{first + n:04}", history.teams[home], history.teams[away], 2 - outcome, outcome)
        | {"competition": ("code", "prose")[n % 2]}
        for n, (home, away, outcome) in enumerate(
            history.matches[["home", "away", "outcome"]].tolist()
        )
    ]


@pytest.fixture
def arena(api):
    api.send_events(settings({"bradley-terry": {"samples": 30}}), *vote_events(votes(300)))
    return api


def test_it_leads_a_live_pools_table_and_is_refitted_as_votes_arrive(arena, log):
    assert arena.read("pools")[0]["models"] == ["bradley-terry", "elo"]
    before = arena.ratings("bradley-terry")
    sent = arena.send_events(*vote_events(votes(50, seed=1), 300))
    table, board = arena.read("table"), arena.read("board")
    assert table["rows"] == [
        {name: approx(value) for name, value in row.items() if value is not None}
        for row in stream.replay(log).to_dicts()
    ]
    assert table["offset"] == board["offset"] == sent["offset"]
    top = board["rows"][0]
    assert (board["model"], top["best_rank"]) == ("bradley-terry", 1)
    assert top["lower"] < top["rating"] < top["upper"] and top["rating"] != before[top["team"]]


def test_a_label_narrows_any_models_table_and_a_backtest(arena, log):
    expected = stream.replay(log, where={"competition": "code"})
    rows = arena.read("table", where="competition=code")["rows"]
    assert [row["rating"] for row in rows] == approx(expected["rating"].to_list())
    scores = arena.read("backtest", where="competition=code")["scores"]
    assert (scores[0]["model"], scores[0]["matches"]) == ("bradley-terry", 150)
    (label,) = arena.read("labels")["labels"]
    assert (label["name"], label["commonest"][0]) == (
        "competition",
        {"text": "code", "results": 150},
    )
    for query in ({"where": "code"}, {"where": "competition=cod"}, {"control": "words"}):
        assert arena.get("/api/leaderboard", params=query).is_client_error


def test_it_serves_an_anchored_table_a_matrix_and_pairs_to_compare(arena, log):
    rows = arena.read("leaderboard", anchor="team 0")["rows"]
    assert next(row["rating"] for row in rows if row["team"] == "team 0") == 1500
    assert arena.read("matrix", top=3)["chances"] == stream.win_matrix(log, top=3).chances
    pairs = arena.read("informative-pairs", count=2, team=["team 1", "team 2", "new"])
    assert ["new" in (pair["home"], pair["away"]) for pair in pairs] == [True, True]


def test_it_gives_the_pools_forecasts(arena, log):
    arena.send_events(
        {
            "type": "fixture",
            "match_id": "f",
            "played_at": "2027-01-01",
            "home": "team 7",
            "away": "team 0",
        }
    )
    expected = stream.predict(log, "team 7", "team 0")
    for found in (
        arena.read("forecast", home="team 7", away="team 0"),
        arena.read("fixtures")["rows"][0],
        arena.read("match", match_id="f")["forecast"],
    ):
        assert (found["model"], found["p_home"]) == ("bradley-terry", approx(expected.p_home))


def test_a_slow_fit_holds_up_nothing_else_and_those_who_wait_share_the_next(arena, monkeypatch):
    entered, go_on, fits, fit = threading.Event(), threading.Event(), [], refits.fit

    def slow(history, chosen):
        fits.append(len(history.matches))
        entered.set()
        go_on.wait(PATIENCE_S)
        return fit(history, chosen)

    monkeypatch.setattr(refits, "fit", slow)
    with ThreadPoolExecutor(7) as threads:
        first = threads.submit(arena.read, "leaderboard")
        assert entered.wait(PATIENCE_S)
        waiting = []
        for n in range(6):
            arena.send_events(result(f"more {n}", "team 0", "team 1", 1, 0))
            waiting.append(threads.submit(arena.read, "leaderboard"))
        assert len(arena.ratings("elo")) == 8 and not first.done()
        go_on.set()
        assert [reply.result()["results"] for reply in waiting] == [306] * 6
    assert fits == [300, 306]
