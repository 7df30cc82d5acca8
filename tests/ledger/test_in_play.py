"""Matches in play give forecasts and move no rating."""

import pytest

from tests.support.events import Run, fixture, result, void


def live(minute, home_score, **more):
    return result("m", "A", "B", home_score, 0, type="live", minute=minute, **more)


def held(run):
    return run.ledger.in_play.held.so_far().tolist()


def test_a_score_gives_a_forecast_that_sharpens_and_the_result_replaces_it():
    run = Run([result("earlier", "C", "D", 2, 1)])
    before = dict(run.table)
    early, late = run.send(live(10, 2), live(85, 2))["forecasts"]
    assert (late["stage"], late["minute"], late["home_score"]) == ("live", 85, 2)
    assert 0.5 < early["p_home"] < late["p_home"]
    assert (run.table, held(run)) == (before, [[2, 0]])
    sent = run.send(result("m", "A", "B", 2, 2), live(89, 2))
    assert ([f["stage"] for f in sent["forecasts"]], held(run)) == (["played"], [])


def test_a_goal_can_be_taken_back_and_an_older_revision_does_not_return():
    run = Run([live(10, 1), live(11, 0, revision=1)])
    assert (run.send(live(12, 1))["forecasts"], held(run)) == ([], [[0, 0]])


@pytest.mark.parametrize("status", ["HT", "half-time", "IN_PLAY", "Postponed", "scheduled"])
def test_a_result_that_is_not_final_is_not_rated_and_does_not_block_the_real_one(status):
    run = Run([result("m", "A", "B", 0, 1, status=status)])
    assert run.table == {}
    run.send(result("m", "A", "B", 2, 1, status="FT"))
    assert (run.ratings(), run.reasons()) == ({"A": 1510, "B": 1490}, [])


@pytest.mark.parametrize("status", ["finished", "AET", 3, {"short": "HT"}, None])
def test_any_other_status_is_final(status):
    assert Run([result("m", "A", "B", status=status, minute="90+3")]).ratings()["A"] == 1510


def test_a_match_that_is_called_off_leaves_the_fixtures_and_the_scores():
    run = Run([fixture("m", "A", "B"), live(10, 1)], [result("m", "A", "B", status="abandoned")])
    assert (held(run), run.view().history().fixture_ids) == ([], [])


def test_another_feeds_result_ends_a_match_but_not_the_second_game_of_the_day():
    run = Run([live(80, 1, source="scores")], [result("r1", "B", "A", 0, 1, source="results")])
    assert held(run) == []
    run.send(
        result("m", "A", "B", source="scores"), live(5, 0, source="scores") | {"match_id": "n"}
    )
    assert held(run) == [[0, 0]]


def test_another_feeds_result_ends_only_one_game_of_a_double_header():
    first, second = (live(5, goals, source="scores") | {"match_id": str(goals)} for goals in (1, 2))
    run = Run([first], [result("r1", "A", "B", source="results")])
    assert [forecast["match_id"] for forecast in run.send(second)["forecasts"]] == ["2"]
    assert (run.send(first)["forecasts"], len(held(run))) == ([], 1)


def test_a_finished_match_stays_finished_when_its_result_is_voided_and_the_log_is_read_again():
    events = [
        live(80, 1, source="scores"),
        result("r", "A", "B", source="x"),
        void("r", source="x"),
    ]
    assert held(Run(*([event] for event in events))) == held(Run(events)) == []
