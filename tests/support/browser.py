"""A local HTML file in the installed Chromium, driven by Playwright."""

from contextlib import contextmanager

import pytest

from tests.support.external_tools import find_external_tool

# Loading the page took the default limit, 30 s, on a heavily loaded machine.
TIMEOUT_MS = 180_000


@contextmanager
def open_page(path, viewport_size):
    """Yield the loaded page, without network access. An uncaught script error fails the test."""
    sync_api = pytest.importorskip("playwright.sync_api")
    executable_path = find_external_tool("chromium")
    with (
        sync_api.sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable_path) as browser,
    ):
        page = browser.new_page(viewport=viewport_size, is_mobile=viewport_size["width"] < 600, offline=True)
        page.set_default_timeout(TIMEOUT_MS)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        yield page
        assert not errors
