import pytest

from motemap.gateway.config.tables import WebSettings
from motemap.gateway.web.server import serve
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from tests.support import browser as browsers
from tests.support.staged_view import StagedView


@pytest.fixture
def view():
    return StagedView()


@pytest.fixture
def url(view):
    with serve(WebSettings("127.0.0.1:0"), view) as address:
        yield address


@pytest.fixture(scope="session")
def site():
    return simulate(nodes=12, anchors=4, side=20, radio=TextbookRadio(reach=15), spread_anchors=True)


@pytest.fixture(scope="module")
def chromium():
    if not browsers.installed():
        pytest.skip("chromium and chromedriver are not installed")
    with browsers.chromium() as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    """On a laptop's screen. A script error or a breach of the content security policy fails the test."""
    browsers.set_screen(chromium, 1280, 800)
    yield chromium
    chromium.get("about:blank")
    assert [entry for entry in chromium.get_log("browser") if "net::ERR_" not in entry["message"]] == []
