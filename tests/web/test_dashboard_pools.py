"""The dashboard for a club, a newsroom with two feeds, and an arena."""

import pytest
from playwright.sync_api import expect

from stream import open_log
from tests.support.events import contest, fixture, result, settings
from tests.support.pages import SEASON, fill, press, teams, visit
from tests.support.servers import serving

pytestmark = pytest.mark.browser


@pytest.fixture
def newsroom(any_address, prefix):
    """Two feeds, which differ on match 3 and on the spelling of Dale."""
    office = [*SEASON[:3], result("5", "Dale", "Ash", 4, 3, day=25)]
    press_ = [*SEASON[:2], SEASON[2] | {"home_score": 3}, result("p", "Dale FC", "Ash", 4, 3, 25)]
    with open_log(any_address, prefix) as log, serving(log) as api:
        for source, events in (("office", office), ("press", press_)):
            api.send_events(*(event | {"source": source} for event in events))
        yield api


def test_trust_disputes_and_names_are_settled_in_a_click_and_the_past_is_kept(page, newsroom):
    def score():
        return newsroom.read("match", match_id="3")["event"]["home_score"]

    visit(page, newsroom)
    page.get_by_role("link", name="Sources").click()
    page.locator("tr", has_text="press").get_by_role("button", name="Trust most").click()
    expect(page.locator(".claim", has_text="Counts")).to_contain_text("press")
    assert score() == 3
    page.locator(".claim", has_text="office").get_by_role("button").click()
    expect(page.get_by_text("No disputes")).to_be_visible()
    assert score() == 0
    for button, next_button, count in (
        ("Same team", "Part them", 4),
        ("Part them", "Same team", 5),
    ):
        press(page, button)
        expect(page.get_by_role("button", name=next_button)).to_be_visible()
        assert len(newsroom.ratings()) == count

    visit(page, newsroom, "match", id="3")
    expect(page.locator(".reports li")).to_contain_text(["office", "press", "By hand"])
    page.locator(".reports li").first.get_by_role("link").click()
    expect(page.locator(".stale")).to_contain_text("as it was known")
    expect(teams(page)).to_have_count(4)
    fill(page, As_known_at="2001-01-01T00:00")
    press(page, "Show")
    expect(page.get_by_text("Nothing was known by then")).to_be_visible()


def test_a_match_in_play_moves_its_chances_until_the_result_comes(page, api):
    def score(home, minute):
        api.send_events(result("4", "Birch", "Ash", home, 0, 28, type="live", minute=minute))
        return f"{api.read('live')['rows'][0]['p_home']:.0%} home"

    api.send_events(*SEASON)
    visit(page, api)
    level = score(0, 10)
    expect(page.locator(".in-play")).to_contain_text(level)
    page.locator(".in-play a").click()
    ahead = score(1, 60)
    expect(page.locator(".score")).to_have_text("1 – 0")
    expect(page.locator(".card", has_text="Chances now")).to_contain_text(ahead)
    assert ahead != level
    api.send_events(result("4", "Birch", "Ash", 2, 0, day=28))
    expect(page.locator(".score")).to_have_text("2 – 0")
    expect(page.get_by_text("Chances now")).to_have_count(0)


def test_two_sources_that_use_one_id_each_keep_their_own_match(page, api):
    api.send_events(
        result("1", "Ash", "Birch", 2, 0, source="north"),
        result("1", "Cedar", "Dale", 0, 3, source="south"),
    )
    visit(page, api)
    page.locator(".result", has_text="Cedar").click()
    expect(page.locator("h1")).to_contain_text("Dale")
    page.get_by_role("link", name="Correct or void").click()
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Void the match")
    expect(page.get_by_text("This match does not count")).to_be_visible()
    assert list(api.ratings()) == ["Ash", "Birch"]


def test_even_sides_are_picked_and_their_result_is_entered_and_corrected(page, api):
    api.send_events(contest("1", "AB", "CD"), contest("2", "A", "B", "C", "D", day=2))
    visit(page, api, "sides")
    for player in "ABCD":
        page.get_by_role("checkbox", name=player).check()
    press(page, "Make even sides")
    page.get_by_role("link", name="Enter their result").click()
    fill(page, Side_1_score=11)
    press(page, "Save the result")
    expect(page.get_by_role("alert")).to_contain_text("every side a score")
    fill(page, Side_2_score=7)
    press(page, "Save the result")
    expect(page.locator(".score")).to_have_text("11 – 7")
    sides = api.read("results")["rows"][0]["sides"]
    assert sorted(sorted(side["players"]) for side in sides) == [["A", "D"], ["B", "C"]]

    visit(page, api, "enter", id="2")
    press(page, "Add a side")
    page.keyboard.type("E")
    fill(page, Side_5_place=1)
    press(page, "Save the correction")
    expect(page.locator("h1")).to_have_text("A match of 5 sides")
    visit(page, api, "team", team="D")
    expect(page.locator(".scroll tbody tr").nth(1)).to_contain_text("5th of 5")


def test_a_files_columns_can_be_changed_and_a_mended_name_is_one_correction(page, api):
    def choose(text):
        rows = f"date,home,away,home_score,away_score\n{text}".encode()
        page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "", "buffer": rows})
        expect(page.locator(".reading")).to_contain_text(f"{len(text.splitlines())} result")
        page.get_by_label("Home column").select_option("away")

    first = "".join(f"2024-01-01,{pair},1,0\n" for pair in ("Ash,Birch", "Elm,Ash", "Ash,Cedar"))
    typo = "2024-01-02,Cedar,Brich,2,0\n"
    visit(page, api, "enter")
    choose(f"{first}{typo}2024-01-03,Dale,Elm,5,5\n")
    expect(page.locator(".reading")).to_contain_text("Birch 1 – 0 Ash")
    press(page, "Publish the file")
    expect(page.locator(".accepted")).to_contain_text("5 new")
    choose(first + typo.replace("Brich", "Birch"))
    press(page, "Publish the file")
    expect(page.locator(".question")).to_contain_text("0 new, 3 unchanged, 1 corrected")
    expect(page.locator(".question small")).to_contain_text(["Brich", "Dale"])
    press(page, "Publish these changes")
    expect(page.locator(".accepted")).to_be_visible()
    assert set(api.ratings()) == {"Ash", "Birch", "Cedar", "Dale", "Elm"}


def test_an_arena_has_intervals_ranges_of_ranks_categories_and_a_matrix(page, api):
    votes = [
        fixture(n, "ABC"[n % 3], "BCA"[n % 3], 1 + n % 9, neutral=True)
        | {"type": "result", "outcome": "home" if n % 5 else "away"}
        | {"labels": {"topic": "code" if n % 3 == 0 else "prose"}}
        for n in range(45)
    ]
    api.send_events(settings({"bradley-terry": {}, "elo": {}}), *votes)
    visit(page, api)
    top = api.read("leaderboard")["rows"][0]
    row = page.locator(".scroll tbody tr").first
    expect(row).to_contain_text(f"{top['lower']:.0f}–{top['upper']:.0f}")
    expect(row).to_contain_text(f"{top['best_rank']}–{top['worst_rank']}")
    expect(page.locator(".matrix td[title]")).to_have_count(6)
    page.get_by_label("Category").select_option("topic=code")
    expect(teams(page)).to_have_text(["A", "B"])
    expect(page.locator(".matrix td[title]")).to_have_count(2)


def test_chess_has_white_and_black(page, api):
    game = fixture("1", "Ana", "Ben", type="result", outcome="home", competition="Rated Blitz game")
    api.send_events(game)
    visit(page, api, "match", id="1")
    expect(page.locator(".shares span")).to_contain_text(["White", "draw", "Black"])


def test_the_table_counts_the_inactive_and_lists_them_when_asked(page, api):
    api.send_events(*SEASON, result("0", "Old", "Ash", played_at="1990-01-01"))
    visit(page, api)
    expect(page.get_by_text("Left out: 1 inactive team")).to_be_visible()
    press(page, "List all")
    expect(page.locator("tbody tr", has_text="Inactive")).to_contain_text("Old")
