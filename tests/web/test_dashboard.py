"""The dashboard, in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from stream import open_log
from tests.support.events import fixture, result, settings
from tests.support.pages import SEASON, fill, teams, visit
from tests.support.servers import serving

pytestmark = pytest.mark.browser

HOSTILE = [
    '<img src=x onerror="window.owned=1">',
    "</script><b>'&amp;\"",
    "a/b?c=d&e#f%20+",
    "W" * 256,
    "\u202eמכבי 🏆",
    "__proto__",
]


def test_an_empty_log_invites_results_and_the_table_then_follows_them_live(page, api):
    visit(page, api)
    expect(page.get_by_text("No results yet")).to_be_visible()
    api.send_events(*SEASON)
    expect(teams(page)).to_have_text(list(api.ratings()))
    teams(page).last.locator("xpath=ancestor::a").focus()
    api.send_events(result("1", "Ash", "Birch", 0, 5, revision=1))
    expect(page.locator("#notice")).to_contain_text("restated")
    expect(teams(page)).to_have_text(list(api.ratings()))
    expect(page.locator(":focus")).to_contain_text("Birch")


def test_the_keyboard_alone_can_search_switch_models_and_go_back_in_time(page, api):
    api.send_events(settings({"elo": {}, "kalman": {}}), *SEASON)
    visit(page, api)
    page.get_by_label("Find a team").focus()
    page.keyboard.type("ced")
    expect(teams(page)).to_have_text(["Cedar"])
    for key in ("Backspace", "Backspace", "Backspace", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("td.strong")).to_contain_text(["±"] * 3)
    for key in ("Tab", "Home"):
        page.keyboard.press(key)
    expect(teams(page)).to_have_text(["Ash", "Birch"])
    page.locator("tbody a").first.press("Enter")
    expect(page.locator("h1")).to_have_text("Ash")
    expect(page.locator(".facts")).to_contain_text("Kalman rating")


def test_a_result_can_be_entered_corrected_and_voided(page, api):
    visit(page, api, "enter")
    fill(page, Home_team="Ash", Away_team="Ash", Home_score=2, Away_score=1)
    page.get_by_role("button", name="Save the result").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot play itself")
    fill(page, Away_team="Birch")
    page.get_by_role("button", name="Save the result").click()
    expect(page.locator(".score")).to_have_text("2 – 1")

    page.get_by_role("link", name="Correct or void").click()
    fill(page, Away_score=3)
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator(".score")).to_have_text("2 – 3")
    assert list(api.ratings()) == ["Birch", "Ash"]

    page.get_by_role("link", name="Correct or void").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Void the match").click()
    expect(page.get_by_text("This match does not count")).to_be_visible()
    assert api.ratings() == {}


def test_a_fixture_takes_its_result(page, api):
    api.send_events(*SEASON)
    visit(page, api, "match", id="4")
    page.get_by_role("link", name="Enter the result").click()
    fill(page, Home_score=1, Away_score=0)
    page.get_by_role("button", name="Save the result").click()
    expect(page.locator(".happened")).to_have_attribute("title", re.compile("^1 to 0"))
    assert api.read("fixtures")["total"] == 0


def test_a_file_can_be_published_once_the_token_is_given(page, log):
    rows = b"date,home,away,home_score,away_score\n2024-01-01,Ash,Birch,1,0\n"
    with serving(log, token="secret", public=True) as api:
        visit(page, api, "enter")
        page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "", "buffer": rows})
        page.get_by_role("button", name="Publish the file").click()
        for token, hint in (("wrong", "this tab only"), ("secret", "not right")):
            expect(page.get_by_role("dialog")).to_contain_text(hint)
            fill(page, Token=token)
            page.keyboard.press("Enter")
        expect(page.locator(".accepted")).to_contain_text("1 new")
        page.get_by_role("link", name="See the table").click()
        expect(teams(page)).to_have_text(["Ash", "Birch"])


def test_hostile_names_stay_text_and_fit_a_phone_on_every_page(page, api):
    pool, name = HOSTILE[1], HOSTILE[0]
    pairs = [(home, away) for home in HOSTILE for away in HOSTILE if home != away]
    played = [
        result(f"{home[:40]}{n}", home, away, n % 3, 1, day=1 + n, source=home, competition=name)
        for n, (home, away) in enumerate(pairs[:26])
    ]
    to_come = [fixture(str(n), *pair, competition=name) for n, pair in enumerate(pairs[26:])]
    api.send_events(*(event | {"pool": pool} for event in (*played, *to_come)))
    api.send_events(played[1] | {"pool": pool, "revision": 1, "home_score": 0, "away_score": 7})
    page.set_viewport_size({"width": 375, "height": 700})

    def check(text=name):
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator(".skeleton, .failed, main img, main script")).to_have_count(0)
        assert page.evaluate("[window.owned, document.body.scrollWidth]") == [None, 375]

    for team in HOSTILE:
        visit(page, api)
        page.locator("tbody").get_by_role("link", name=team).click()
        expect(page.locator("h1")).to_have_text(team)
        expect(page.locator(".u-legend")).to_contain_text(team)
        check(team)
    visit(page, api, "team", team=name)
    expect(page.locator(".u-legend")).to_contain_text("Restated")
    for view in ("", "matches", "odds", "sources", "sides"):
        visit(page, api, view)
        check()
    for view in ("match", "enter"):
        visit(page, api, view, id=played[2]["match_id"])
        check()
    visit(page, api, "odds", format=8)
    check("semi-final")
    visit(page, api, "accuracy")
    expect(page.locator("circle.home").first).to_be_visible()
    check(pool)
    visit(page, api, "value")
    page.get_by_role("button", name="Value the data").click()
    expect(page.locator(".balance").first).to_be_visible()
    check()


def test_a_feed_with_no_fixtures_can_still_get_title_odds(page, tmp_path):
    with open_log(tmp_path / "ratings.db") as log, serving(log) as api:
        api.send_events(*SEASON[:3])
        visit(page, api, "odds")
        page.get_by_role("link", name="Assume all meet home and away").click()
        expect(page.locator(".gauge").first).to_be_visible()


def test_leagues_that_no_match_links_are_shown_and_simulated_apart(page, tmp_path):
    games = [result(f"{a}{b}", a, b) for a, b in ("AB", "BC", "CD", "XY", "YZ")]
    with open_log(tmp_path / "ratings.db") as log, serving(log) as api:
        api.send_events(*games)
        visit(page, api)
        expect(page.get_by_text("Group 2.")).to_be_visible()
        visit(page, api, "match", home="A", away="Z")
        expect(page.get_by_text("rest on nothing")).to_be_visible()
        visit(page, api, "odds", meetings=2)
        page.get_by_label("Any team in it").fill("Y")
        page.keyboard.press("Enter")
        expect(teams(page)).to_have_count(3)


def test_loading_and_errors_are_shown_and_the_page_recovers_from_a_restart(page, tmp_path):
    with open_log(tmp_path / "ratings.db") as log:
        with serving(log) as api:
            api.send_events(*SEASON)
            visit(page, api, "team", team="Ahs")
            expect(page.get_by_role("alert").first).to_contain_text('Did you mean "Ash"')
            held = []
            page.route("**/api/board*", lambda route: held.append(route))
            page.get_by_role("link", name="Table", exact=True).click()
            expect(page.locator(".ticker")).to_be_visible()
            expect(page.locator(".toolbar + [aria-busy]")).to_be_visible()
            page.unroute_all()
            page.reload()
            expect(teams(page)).to_have_count(3)
        expect(page.locator("#live")).to_have_text("Offline")
        page.get_by_role("radio", name="Poisson").check()
        expect(page.get_by_role("alert").first).to_contain_text("cannot be reached")
        with serving(log, port=api.base_url.port) as api:
            expect(teams(page)).to_have_text(list(api.ratings("poisson")))
            expect(page.locator("#live")).to_have_text("Live")


def test_the_theme_follows_the_system_until_it_is_switched(page, api):
    page.emulate_media(color_scheme="dark")
    visit(page, api)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_the_api_reference_works_offline_and_can_try_a_route(page, api):
    page.goto(f"{api.address}/docs")
    page.get_by_text("/health", exact=True).click()
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("details[open] pre.reply")).to_contain_text('{"status":"ok"}')
    page.get_by_text("/api/events", exact=True).click()
    example = page.locator("details[open] pre.example").first.inner_text()
    assert "Authorization: Bearer" in example
    assert api.post("/api/events", content=example.split("--json ")[1].strip("'")).is_success
