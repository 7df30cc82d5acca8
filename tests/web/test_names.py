"""Misspelt and changed names, over HTTP and on the dashboard."""

import pytest
from playwright.sync_api import expect

import stream
from tests.support.events import alias, result
from tests.support.pages import SEASON, fill, press, visit


def test_names_are_told_apart_as_known_renamed_misspelt_or_new(api):
    api.send_events(*SEASON, alias("Ash", "Rowan"))
    found = api.read("names", name=["Birch", "Ash", "Cedra", "birch", "Yew"])
    assert [(each["team"], each["looks_like"]) for each in found] == [
        ("Birch", None),
        ("Rowan", None),
        (None, "Cedar"),
        (None, "Birch"),
        (None, None),
    ]


def test_a_misspelt_name_is_queried_and_can_later_be_joined_and_parted(api, page):
    api.send_events(*SEASON)
    visit(page, api, "enter")
    fill(page, Home_team="Cedra", Away_team="Birch", Home_score=2, Away_score=1)
    press(page, "Save the result")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean Cedar?")
    assert "Cedra" not in api.ratings()
    press(page, "Save with this new name")
    expect(page.get_by_text("The result is saved.")).to_be_visible()

    visit(page, api, "team", team="Cedra")
    fill(page, New_name="Cedar")
    press(page, "Rename")
    expect(page.get_by_text("Includes Cedra")).to_be_visible()
    assert set(api.ratings()) == {"Ash", "Birch", "Cedar"}
    press(page, "Undo")
    expect(page.get_by_text("Includes Cedra")).to_be_hidden()
    assert "Cedra" in api.ratings()


def test_a_subscriber_is_warned_of_a_pool_or_a_model_that_has_no_ratings(api, log):
    api.send_events(result("1", "A", "B", pool="liga"))
    for source in (api.address, log):
        with pytest.warns(stream.RatingsWarning, match='Did you mean "liga"'):
            stream.subscribe(source, pool="lgia").close()
    with stream.subscribe(log, "liga") as own, pytest.warns(stream.RatingsWarning, match="kalman"):
        assert own.table("skill") == {}
