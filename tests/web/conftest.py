import pytest
from playwright.sync_api import sync_playwright

from stream import open_log
from tests.support.processes import PATIENCE_S
from tests.support.requirements import program
from tests.support.servers import serving

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture
def log(tmp_path):
    with open_log(tmp_path / "ratings.db") as log:
        yield log


@pytest.fixture
def api(log):
    with serving(log) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or if anything is asked of another host."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
        assert faults == []
