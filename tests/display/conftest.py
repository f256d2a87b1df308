import importlib.util
import os

import pytest

from tests.display.reading import settle

# The loss tests also run on servers that have no Jupyter.
if importlib.util.find_spec("anywidget") is None and not os.environ.get("CI"):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, with any flags that the module's `browser_flags` fixture gives."""
    from tests.display import lab

    if lab.find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    own = hasattr(request.module, "browser_flags")
    with lab.chromium(*(request.getfixturevalue("browser_flags") if own else ())) as browser:
        yield browser


@pytest.fixture
def show_widget(browser):
    """Puts a widget on a page with no kernel. Any error or request there fails the test."""
    page, trouble = browser.new_page(viewport={"width": 1100, "height": 900}), []
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: trouble.append(request.url))

    def show(widget):
        page.set_content(f"<!doctype html>{widget.to_html()}")
        settle(root := page.locator(".rnnt").first)
        return root

    yield show
    page.close()
    assert trouble == []
