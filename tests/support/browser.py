"""The browsers that are installed, and the play page on a free port."""

import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from gymleague.web.play.server import listen, make_app, make_server

PROGRAMS = {
    "Chromium": ["chromium", "chromium-browser", "google-chrome"],
    "Firefox": ["firefox-esr", "firefox"],
}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def program(browser):
    return next(filter(None, map(shutil.which, PROGRAMS[browser])), None)


def require(browser, config):
    """Without this browser the test is skipped, or fails under --require-browsers."""
    if not program(browser):
        stop = pytest.fail if config.getoption("require_browsers") else pytest.skip
        stop(f"{browser} is not installed: no {' or '.join(PROGRAMS[browser])} on PATH")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("Chromium"), args=FLAGS)
        yield browser
        browser.close()


class Line:
    """Stands between the page and its server, and loses what `drop` says of the next move."""

    def __init__(self, app):
        self.app, self.drop = app, None

    async def __call__(self, scope, receive, send):
        if not (self.drop and scope.get("path", "").endswith("/moves")):
            return await self.app(scope, receive, send)
        lost, self.drop = self.drop, None
        if lost == "reply":
            await self.app(scope, receive, _ignore)
        # An answer that stops short of its length makes the server close the connection.
        start = {"status": 200, "headers": [(b"content-length", b"9")]}
        return await send({"type": "http.response.start", **start})


async def _ignore(message):
    pass


@contextmanager
def serving(roster, seed=0, port=0):
    """The address of the page for a roster, or for an app."""
    with listen(port) as socket:
        server = make_server(roster if callable(roster) else make_app(roster, seed))
        thread = threading.Thread(target=server.run, args=([socket],))
        address = f"http://127.0.0.1:{socket.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
