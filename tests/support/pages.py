"""Driving the dashboard in a browser."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.events import fixture, result
from tests.support.processes import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)

SEASON = [
    result("1", "Ash", "Birch", 2, 0, day=1),
    result("2", "Cedar", "Ash", 1, 1, day=10),
    result("3", "Birch", "Cedar", 0, 1, day=20),
    fixture("4", "Birch", "Ash"),
]


def visit(page, api, name="", **query):
    page.goto("about:blank")
    page.goto(f"{api.address}/#/{name}?{urlencode(query)}")
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator(".skeleton")).to_have_count(0)


def teams(page):
    return page.locator("tbody .name bdi")


def fill(page, **values):
    for label, value in values.items():
        page.get_by_label(label.replace("_", " ")).first.fill(str(value))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
