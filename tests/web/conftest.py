import pytest

from tests.support.browser import chromium, require


@pytest.fixture(scope="module")
def browser(pytestconfig):
    require("Chromium", pytestconfig)
    with chromium() as browser:
        yield browser


@pytest.fixture
def cut_off_page(browser):
    """A page whose requests may fail, but that fails its test if a script raises."""
    errors = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: errors.append(str(error.error)))
        yield context.new_page()
    assert errors == []


@pytest.fixture
def page(cut_off_page):
    """A page that fails its test if anything reaches the console as an error."""
    errors, context = [], cut_off_page.context
    context.on("console", lambda line: line.type == "error" and errors.append(line.text))
    yield cut_off_page
    assert errors == []
