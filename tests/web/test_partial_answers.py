"""What the server still answers when its log is away, or a model cannot rate a match."""

import pytest
from playwright.sync_api import expect

from stream.errors import LogUnavailableError
from tests.support.events import contest, fixture, result, settings
from tests.support.logs import read_outputs
from tests.support.pages import visit
from tests.support.processes import wait_until


def test_teams_and_matches_are_still_served_while_the_log_is_away(api, log, page, monkeypatch):
    def away(*_, **__):
        raise LogUnavailableError("No broker.")

    def from_the_log():
        team, match = api.read("team", team="A"), api.read("match", match_id="1")
        assert team["rated"] == len(match["reports"]) == 1
        return team["restatements"], bool(match["with_result"])

    api.send_events(result("1", "A", "B"))
    with monkeypatch.context() as patch:
        for name in ("end_of_inputs", "end_of_outputs"):
            patch.setattr(log, name, away)
        wait_until(lambda: api.get("/api/team?team=A").is_success)
        assert from_the_log() == (None, False)
        visit(page, api, "team", team="A")
        expect(page.get_by_text("when the server can reach its log again")).to_be_visible()
        expect(page.locator("canvas")).to_be_visible()
    wait_until(lambda: from_the_log() == ([], True))


@pytest.mark.parametrize("sides", [["AB", "CD"], ["A", "B", "C"]])
def test_a_fixture_that_no_model_rates_is_listed_with_equal_chances(api, log, sides):
    sided = contest("next", *({"players": list(side)} for side in sides), day=9, type="fixture")
    api.send_events(settings({"poisson": {}}), result("1", "A", "B"), sided, fixture("2", "B", "A"))
    rows = api.read("fixtures")["rows"]
    assert [row["model"] for row in rows] == ["base-rates", "poisson"]
    [published] = [each for each in read_outputs(log, "forecasts") if each["match_id"] == "next"]
    assert (rows[0]["sides"], rows[0]["p_home"]) == (published["sides"], published.get("p_home"))


def test_models_that_see_only_the_odd_singles_are_not_offered(api):
    api.send_events(result("1", "A", "B"), contest("2", "AB", "CD"))
    assert api.read("pool")["idle_models"] == []
    api.send_events(contest("3", "AC", "BD"))
    assert api.read("pool")["idle_models"] == ["poisson", "kalman"]
