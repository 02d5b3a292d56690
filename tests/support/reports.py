"""Reading a report, as a page and as a document."""

from playwright.sync_api import expect

from gymleague.training.run_folder import RunFolder
from gymleague.web.report.run import run_report
from gymleague.web.report.saved_run import SavedRun

MARKUP = '</script><a href="x">%{y}</a><img src=x>&amp;'


def show(page, file, charts):
    """Open a report, and check that it draws so many charts, fits, and fetches nothing."""
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator(".chart")).to_have_count(charts)
    expect(page.locator(".chart:has(.point, .js-line, .hm image)")).to_have_count(charts)
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator("main a:not([href^='#games-']), main img")).to_have_count(0)


def card(page, title):
    return page.locator("details", has=page.get_by_role("heading", name=title, exact=True))


def traces(page, title):
    return card(page, title).locator(".chart").evaluate("chart => chart.data")


def saved(path):
    return SavedRun.read(RunFolder(path))


def run_document(path):
    return run_report(saved(path))


def section(document, title):
    [found] = [part for part in document.sections if part.title == title]
    return found


def texts(document, title):
    return [[getattr(cell, "text", cell) for cell in row] for row in section(document, title).rows]
