import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("PYEVAL_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        skip_or_fail = pytest.fail if os.environ.get("PYEVAL_REQUIRE_BROWSER") else pytest.skip
        skip_or_fail("needs Chromium on PATH, or its path in PYEVAL_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_page(browser, tmp_path):
    """Return a function that opens HTML. The test fails on any console message, error or further request."""
    path, problems, pages = tmp_path / "report.html", [], []

    def open_html(html, **options):
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_html
    for page in pages:
        page.close()
    assert problems == []
