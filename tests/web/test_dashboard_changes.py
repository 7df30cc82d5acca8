"""The dashboard says only what is so while the log changes under it, and can do the day's jobs."""

import os
import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from stream import open_log
from stream.errors import LogUnavailableError
from tests.support.events import fixture, result, settings, void
from tests.support.pages import SEASON, fill, press, teams, visit
from tests.support.processes import Broker, Worker, wait_until
from tests.support.servers import serving

pytestmark = pytest.mark.browser
HEADER = "date,home,away,home_score,away_score\n"


def counted(api, match_id):
    return api.read("match", match_id=match_id)["event"]


def test_a_stale_form_shows_both_versions_and_saves_nothing_until_told(page, api):
    api.send_events(*SEASON)
    visit(page, api, "enter", id="1")
    api.send_events(*(result("1", "Ash", "Birch", 2 + n, 0, revision=n) for n in (1, 2)))
    fill(page, Away_score=2)
    press(page, "Save the correction")
    expect(page.get_by_role("alert")).to_contain_text("Now: Ash 4 – 0 Birch")
    expect(page.get_by_role("alert")).to_contain_text("Yours: Ash 2 – 2 Birch")
    assert counted(api, "1")["home_score"] == 4
    press(page, "Replace it with yours")
    expect(page.locator(".score")).to_have_text("2 – 2")

    visit(page, api, "enter", id="4")
    api.send_events(result("4", "Birch", "Ash", 3, 0, day=28))
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Void the match")
    expect(page.get_by_role("alert")).to_contain_text("This match has changed")
    assert counted(api, "4")["type"] == "result"


def test_the_page_follows_inputs_that_move_no_rating_and_new_pools_and_models(page, api):
    api.send_events(settings({"elo": {}}), *SEASON)
    visit(page, api)
    expect(page.locator("#live")).to_have_text("Live")
    api.send_events(result("3", "Birch", "Cedar", 6, 7, day=20, revision=1))
    expect(page.locator(".ticker .result").first.locator("b")).to_have_text(["6", "7"])
    api.send_events(void("4"))
    expect(page.get_by_text("No fixtures")).to_be_visible()
    api.send_events(result("1", "A", "B", pool="cup"))
    expect(page.locator("#pool option")).to_have_text(["cup", "default"])
    api.send_events(settings({"elo": {}, "kalman": {}}, revision=1))
    expect(page.get_by_role("radio", name="Kalman")).to_be_attached()


def test_a_silent_connection_goes_offline_and_is_made_again(page, api, monkeypatch):
    monkeypatch.setattr("stream.web.feed.PULSE_S", 600)
    page.clock.install()
    visit(page, api)
    expect(page.locator("#live")).to_have_text("Live")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 13)
    expect(page.locator("#live")).to_have_text("Offline")
    page.clock.resume()
    page.clock.fast_forward(2000)
    expect(page.locator("#live")).to_have_text("Live")


def test_a_private_server_asks_for_its_token_once_and_then_streams(page, log):
    with serving(log, token="secret") as api:
        api.headers["Authorization"] = "Bearer secret"
        page.goto(api.address)
        for token, hint in (("“secret”", "this tab only"), ("secret", "not right")):
            expect(page.get_by_role("dialog")).to_contain_text(hint)
            fill(page, Token=token)
            page.keyboard.press("Enter")
        expect(page.locator("#live")).to_have_text("Live")
        api.send_events(*SEASON)
        expect(teams(page)).to_have_count(3)


def test_a_fixture_is_entered_postponed_and_settled_by_a_typed_result(page, api):
    api.send_events(*SEASON)
    visit(page, api, "enter")
    fill(page, Home_team="Ash", Away_team="Cedar", Date="2024-02-03")
    press(page, "Save the result")
    expect(page.get_by_role("alert")).to_have_text("Give both scores, or choose the outcome.")
    press(page, "Save as a fixture")
    page.get_by_role("link", name="Postpone or void").click()
    page.get_by_label("Date", exact=True).fill("2024-02-10")
    press(page, "Save the fixture")
    expect(page.locator(".scoreboard")).to_contain_text("10 Feb 2024")

    visit(page, api, "enter")
    fill(page, Home_team="Ash", Away_team="Cedar", Home_score=1, Away_score=0, Date="2024-02-11")
    expect(page.get_by_label("This settles their fixture of 10 Feb 2024")).to_be_checked()
    press(page, "Save the result")
    expect(page.locator(".score")).to_have_text("1 – 0")
    assert [row["match_id"] for row in api.read("fixtures")["rows"]] == ["4"]


def test_a_file_that_changes_the_log_is_shown_first_and_errors_name_controls(page, api, tmp_path):
    def choose(rows):
        file.write_text(HEADER + rows)
        page.get_by_label("File").set_input_files([])
        page.get_by_label("File").set_input_files(file)

    file = tmp_path / "league.csv"
    visit(page, api, "enter")
    fill(page, Source="league")
    choose("2024-01-01,Ash,Birch,1,0\n")
    page.get_by_label("File").evaluate("input => input.files[0].text()")
    file.write_text(HEADER)
    os.utime(file, (1e9, 1e9))
    press(page, "Publish the file")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you chose it")

    choose("2024-01-01,Ash,Birch,1,0\n2024-01-02,Ash,Cedar,1,0\n2024-01-03,Ash,Ash,1,0\n")
    press(page, "Publish the file")
    expect(page.get_by_role("alert")).to_contain_text("“Skip bad rows”")
    page.get_by_label("Skip bad rows").check()
    press(page, "Publish the file")
    expect(page.locator(".accepted")).to_contain_text("2 new")

    choose("2024-01-01,Ash,Birch,1,2\n")
    press(page, "Publish the file")
    expect(page.locator(".question")).to_contain_text("1 corrected")
    expect(page.locator(".question")).to_contain_text("1 row published before is not in it")
    assert next(iter(api.ratings())) == "Ash"
    press(page, "Void the rows that have gone")
    expect(page.locator(".accepted")).to_contain_text("1 corrected, 1 voided")
    assert list(api.ratings()) == ["Birch", "Ash"]


def test_a_past_table_is_picked_by_date_and_keeps_to_its_day(page, api):
    api.send_events(*SEASON, result("5", "Curaçao", "Ash", day=21))
    visit(page, api, search="curacao")
    expect(teams(page)).to_have_text(["Curaçao"])
    fill(page, Find_a_team="", Date_of_the_table="2024-01-05")
    expect(page.locator(".facts dd")).to_have_text(["2", "1"])
    expect(teams(page)).to_have_text(["Ash", "Birch"])
    page.locator("tbody").get_by_role("link", name="Ash").click()
    expect(page.locator(".lead")).to_contain_text("As of 5 Jan 2024")
    expect(page.locator(".facts dd").last).to_have_text("1")


def test_every_match_of_a_team_can_be_reached_and_back_keeps_the_place(page, api):
    days = (str(date(2020, 1, 1) + timedelta(n)) for n in range(1_010))
    api.send_events(*(result(n, "Ash", f"T{n % 60}", played_at=d) for n, d in enumerate(days)))
    visit(page, api, "team", team="Ash", start=990)
    press(page, "Next")
    expect(page.locator(".pager")).to_contain_text("1,006–1,010 of 1,010")
    expect(page.locator("tbody tr").last).to_contain_text("1 Jan 2020")
    expect(page.locator(":focus")).to_have_text("Next")

    visit(page, api)
    row = page.locator("tbody a").nth(45)
    row.click()
    expect(page.get_by_text("Rating over time")).to_be_visible()
    page.go_back()
    expect(row).to_be_in_viewport()


def test_a_pool_without_scores_shows_only_what_it_has(page, api):
    games = [
        fixture(n, "Ana", "Ben", day=1 + n // 3) | {"type": "result", "outcome": "home"}
        for n in range(6)
    ]
    api.send_events(*games)
    for view, query in (
        ("", {}),
        ("match", {"id": "5"}),
        ("accuracy", {}),
        ("team", {"team": "Ana"}),
    ):
        visit(page, api, view, **query)
        text = page.locator("main").inner_text().lower()
        assert [word for word in ("poisson", "home", "away", "team") if word in text] == []
    seen, box = set(), page.locator(".u-over").bounding_box()
    for step in range(6):
        page.mouse.move(box["x"] + 1 + step * (box["width"] - 2) / 5, box["y"] + 50)
        page.evaluate("new Promise(requestAnimationFrame)")
        seen.add(page.locator(".u-value").nth(1).inner_text())
    assert len(seen) == 6


def test_a_visitor_sees_the_job_that_was_asked_for_and_is_told_when_it_is_old(page, log):
    with serving(log, token="secret", public=True) as api:
        api.headers["Authorization"] = "Bearer secret"
        api.send_events(*SEASON)
        for kind, request in (
            ("simulation", {"runs": 10}),
            ("simulation", {"runs": 10, "knockout": ["Ash", "Birch"]}),
            ("valuation", {"by": "team"}),
        ):
            assert api.finished(api.post(f"/api/jobs/{kind}", json=request).json())["result"]
        visit(page, api, "value")
        press(page, "Give the token")
        fill(page, Token="secret")
        page.keyboard.press("Enter")
        expect(page.locator(".balance").first).to_be_visible()
        expect(page.locator(".stale")).to_have_count(0)
        api.send_events(result("9", "Cedar", "Birch", day=21))
        expect(page.locator(".stale")).to_be_visible()
        page.evaluate("sessionStorage.clear()")
        visit(page, api, "odds")
        expect(page.get_by_role("columnheader", name="Points")).to_be_visible()
        expect(page.locator(".stale")).to_be_visible()


def test_a_running_job_is_found_again_and_can_be_cancelled(page, api, monkeypatch):
    def work_on(jobs, entry, work):
        entry.job.progress = 0.4
        wait_until(lambda: not entry.is_open)
        return True

    monkeypatch.setattr("stream.web.jobs.Jobs._run", work_on)
    api.send_events(*SEASON)
    job = api.post("/api/jobs/valuation", json={"by": "team"}).json()
    page.goto(f"{api.address}/#/value")
    expect(page.locator(".job")).to_contain_text("40% done")
    expect(page.get_by_label("Value each")).to_have_value("team")
    press(page, "Cancel")
    expect(page.get_by_text("The valuation was cancelled")).to_be_visible()
    assert api.read(f"jobs/{job['id']}")["state"] == "cancelled"


def test_a_voided_match_is_listed_and_comes_back_as_it_was(page, api):
    api.send_events(*SEASON, result("5", "Ash", "Cedar", 3, 2, day=5, source="feed", weight=2))
    before = api.ratings()
    api.send_events(void("5"))
    visit(page, api, "matches")
    expect(page.locator(".entries li")).to_contain_text(["Ash 3 – 2 Cedar"])
    page.get_by_role("link", name="Bring it back").click()
    press(page, "Bring it back")
    expect(page.locator(".score")).to_have_text("3 – 2")
    assert (api.ratings(), api.read("voided")) == (before, [])

    api.send_events(*(event | {"revision": 1, "away_score": 9} for event in SEASON[:2]))
    visit(page, api, "team", team="Birch")
    latest = page.locator(".entries li").first
    expect(latest.get_by_role("link")).to_have_text(["Ash 2 – 9 Birch", "Cedar 1 – 9 Ash"])
    expect(latest).to_contain_text("2 changes made together")


@pytest.mark.kafka
def test_on_kafka_the_page_follows_with_no_worker_and_says_when_the_log_is_away(
    page, kafka, prefix, monkeypatch
):
    def away():
        raise LogUnavailableError("No broker answers.")

    with open_log(kafka, prefix) as log, serving(log) as api:
        api.send_events(*SEASON)
        visit(page, api)
        api.send_events(result("9", "Dale", "Ash", day=21))
        expect(teams(page)).to_have_count(4)
        with monkeypatch.context() as broken:
            broken.setattr(log, "end_of_inputs", away)
            expect(page.locator("#live")).to_have_text("Delayed")
        expect(page.locator("#live")).to_have_text("Live")


@pytest.mark.kafka
def test_a_lagging_worker_never_sets_the_page_back_and_a_lost_broker_leaves_it_readable(
    page, java, prefix, tmp_path
):
    with (
        Broker(tmp_path / "kafka") as broker,
        open_log(broker.address, prefix) as log,
        serving(log) as api,
    ):
        api.send_events(*SEASON)
        visit(page, api)
        api.send_events(result("1", "Ash", "Birch", 0, 5, revision=1))
        mended = list(api.ratings())
        expect(teams(page)).to_have_text(mended)
        with (
            page.expect_response(re.compile("board.*min_offset")) as reply,
            Worker("rate", broker.address, prefix, tmp_path),
            api.listening("0") as take,
        ):
            take(1)
        assert [row["team"] for row in reply.value.json()["rows"]] == mended

        broker.kill()
        expect(page.locator("#live")).to_have_text("Delayed")
        page.reload()
        expect(teams(page)).to_have_text(mended)
        expect(page.locator("#live")).to_have_text("Delayed")
