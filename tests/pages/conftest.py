"""Real Chromium, on the pages of a real `newsweave run`."""

import os
import shutil
from contextlib import ExitStack, contextmanager
from itertools import count
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from server_fixtures import TOKENS, Server
from site_fixtures import PATIENCE

_desks = count()


# Playwright keeps an event loop running in this thread, which would break others' asyncio.run.
@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])


@pytest.fixture(scope="session")
def open_site(tmp_path_factory):
    """A server with no tokens. Each test has a desk of its own on it."""
    with ExitStack() as stack:
        server = Server(stack, tmp_path_factory.mktemp("pages"))
        yield server
        assert server.errors() == []


@pytest.fixture(scope="session")
def locked_site(tmp_path_factory):
    settings = {f"{right}_token": token for right, token in TOKENS.items()}
    settings["allowed_origins"] = "https://app.example"
    with ExitStack() as stack:
        server = Server(stack, tmp_path_factory.mktemp("locked-pages"), **settings)
        server.tokens = TOKENS
        yield server
        assert server.errors() == []


@pytest.fixture
def reader(open_site):
    """A client of an empty desk, for tests that need no browser."""
    return open_site.client(f"desk {next(_desks)}")


@pytest.fixture
def report():
    """`report(subject, source, time)` makes an item. Those of one subject and time link."""
    numbers = count(100)
    titles = {
        "fire": "Firefighters battle blaze at Port Selwick container terminal",
        "vote": "Eskdene council votes to remove mayor Tarn after audit",
        "cheese": "Fennick Dairy recalls soft cheese over listeria",
    }

    def report(subject, source, published="2014-03-10T08:00Z", **more):
        number = next(numbers)
        word = "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))
        item = {"id": f"r{number}", "title": f"{titles[subject]}, says {word}", "source": source}
        return item | {"published": published, "url": f"https://news.example/{number}"} | more

    return report


class Visitor:
    """A browser's tab, `page`, and a client that may do anything, `api`, on one desk."""

    def __init__(self, context, server):
        self.server = server
        self.desk = f"desk {next(_desks)}"
        self.api = server.client(self.desk, TOKENS["edit"])
        self.faults = []
        """Errors of scripts, breaches of the policy, and requests to other sites."""
        context.set_default_timeout(1000 * PATIENCE)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", self._logged)
        context.on("request", self._requested)
        self.page = context.new_page()

    def _logged(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _requested(self, request):
        if not (request.url.startswith(self.server.url) or request.is_navigation_request()):
            self.faults.append(request.url)

    def address(self, path, **parameters):
        return f"{self.server.url}{path}?{urlencode({'desk': self.desk} | parameters, doseq=True)}"

    def open(self, path, **parameters):
        self.page.goto(self.address(path, **parameters))
        return self.page

    def sign_in(self, right):
        self.open("/sign-in").get_by_label("Token").fill(TOKENS[right])
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()

    def barriers(self):
        """What axe finds in light and in dark, and whether the page is too wide for a phone."""
        found, size = [], self.page.viewport_size
        self.page.evaluate(Axe().axe_script)
        for scheme, rules in ("light", {}), ("dark", {"runOnly": ["color-contrast"]}):
            self.page.emulate_media(color_scheme=scheme)
            rules |= {"preload": False, "resultTypes": ["violations"]}
            broken = self.page.evaluate("async r => (await axe.run(r)).violations", rules)
            found += [(scheme, v["id"], node["html"]) for v in broken for node in v["nodes"]]
        self.page.set_viewport_size({"width": 320, "height": 640})
        if self.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("it scrolls sideways on a phone")
        self.page.set_viewport_size(size)
        return found


@contextmanager
def _visiting(chromium, server):
    with chromium.new_context() as context:
        visitor = Visitor(context, server)
        yield visitor
    assert visitor.faults == []


@pytest.fixture
def visitor(chromium, open_site):
    with _visiting(chromium, open_site) as visitor:
        yield visitor


@pytest.fixture
def stranger(chromium, locked_site):
    """A visitor of a server with tokens, who has not signed in."""
    with _visiting(chromium, locked_site) as visitor:
        yield visitor
