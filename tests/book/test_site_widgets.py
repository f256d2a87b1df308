"""Every widget class on its page of the built book, on a phone, with no kernel."""

import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from book.builder import widgets
from book.builder.chapters import CHAPTERS, ROOT, Chapter, read_chapters
from rnnt_edu.display.scoreboard import Scoreboard
from rnnt_edu.display.store import clean
from tests.display import discovery
from tests.display.reading import answers_keys, flaws_in_every_view, heading, numbers, settle

SHOWN = discovery.last_appearances()
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
WIDGETS = "article .rnnt:not(.rnnt .rnnt)"


def run_what_widgets_need(chapter, cells):
    """In place of the builder's run of every cell, which test_site.py covers."""
    made = []
    for i, cell in enumerate(cells):
        if discovery.shown_by(cell):
            exec(discovery.code_for(cells[: i + 1], "shown"), names := {})
            made.append(names["shown"].to_html())
    return made


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    wanted = {path.name for path, _ in SHOWN.values()} | {"10_multiblank.ipynb"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(widgets, "_run", run_what_widgets_need)
        for chapter in read_chapters():
            widgets.make_live(chapter, folder / "widgets", run=chapter.path.name in wanted)
    command = [sys.executable, "-m", "book.builder", "--run", "--into", folder]
    build = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return folder / "html"


@pytest.fixture
def visit(browser, site):
    """Opens a chapter afresh, and gives its widgets."""
    page, errors = browser.new_page(**PHONE), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.route("**/fontawesome.js*", lambda route: route.fulfill(body=""))  # slow, and only icons

    def visit(stem):
        page.goto("about:blank")
        page.goto((site / "chapters" / f"{stem}.html").as_uri())
        settle(page.locator(WIDGETS).first)
        return page.locator(WIDGETS)

    yield visit
    page.close()
    assert errors == []


def responds(widget, press):
    """Whether `press(x, y)` changes the text, anywhere on a grid of points over the drawings."""
    before = widget.text_content()
    for drawing in widget.locator("svg:visible").all()[:2]:
        drawing.evaluate("e => e.scrollIntoView({ block: 'center', behavior: 'instant' })")
        box = drawing.bounding_box()
        for across in (0.3, 0.45, 0.6, 0.75, 0.9):
            for down in (0.2, 0.35, 0.5, 0.65, 0.8):
                press(box["x"] + across * min(box["width"], 330), box["y"] + down * box["height"])
                if widget.text_content() != before:
                    return True
    return False


def state(widget):
    return widget.text_content(), [one.input_value() for one in widget.locator("input").all()]


@pytest.mark.slow
@pytest.mark.parametrize("name", SHOWN)
def test_a_widget_can_be_read_and_used_on_a_phone(visit, site, name):
    path, cells = SHOWN[name]
    index = sum(len(discovery.shown_by(cell)) for cell in cells) - 1

    widget = visit(path.stem).nth(index)
    page, opening = widget.page, state(widget)
    clicks = responds(widget, page.mouse.click)
    assert answers_keys(widget)
    assert flaws_in_every_view(widget) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    # Whatever Back restores, the sliders and the numbers must agree.
    left = state(widget)
    page.goto((site / "preface.html").as_uri())
    page.go_back()
    settle(widget)
    assert state(widget) in (opening, left)

    assert responds(widget, page.touchscreen.tap) >= clicks
    for slider in widget.locator("input:visible").all():
        slider.fill(slider.get_attribute("max"))
        slider.tap(position={"x": 4, "y": 15})
        assert slider.input_value() == slider.get_attribute("min")
    for button in widget.locator("[aria-pressed=false]:is(button):visible").element_handles()[:2]:
        button.tap()
        assert button.get_attribute("aria-pressed") == "true"


@pytest.mark.slow
def test_the_price_moves_nothing_where_there_are_no_big_blanks(visit):
    explorer = visit("10_multiblank").filter(has_text="no big blanks")
    flow = numbers(explorer, ".rnnt-node text")
    explorer.get_by_role("button", name="no big blanks").tap()
    plain = numbers(explorer, ".rnnt-node text")
    explorer.get_by_role("slider", name="lattice").fill("0")
    assert numbers(explorer, ".rnnt-node text") == plain != flow
    assert heading(explorer).startswith("120 paths")


@pytest.mark.slow
def test_a_moved_band_has_its_loss(visit):
    band = visit("13_pruning").first
    (before,) = numbers(band, '[data-value="pruned loss"]')
    band.press("ArrowRight")
    band.press("ArrowUp")
    (after,) = numbers(band, '[data-value="pruned loss"]')
    assert before < after < 10


@pytest.mark.slow
def test_lattices_are_side_by_side_on_a_laptop(visit):
    both = visit("08_ctc").first
    both.page.set_viewport_size({"width": 1280, "height": 800})
    settle(both)
    left, right = (stage.bounding_box() for stage in both.locator(".rnnt-stage").all())
    assert left["x"] + left["width"] <= right["x"]
    assert both.locator(".rnnt-stage").evaluate_all(
        "a => a.every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_a_scoreboard_keeps_its_stored_timings_and_its_chapter_is_not_run(tmp_path):
    board = Scoreboard({"training (ms)": {"rnnt": 123.25, "ctc": 4.5}})
    data, metadata = board._repr_mimebundle_()
    cell = new_code_cell("1 / 0", outputs=[new_output("display_data", data, metadata=metadata)])
    clean(notebook := new_notebook(cells=[cell]))
    widgets.make_live(Chapter(CHAPTERS / "18_title.ipynb", notebook), tmp_path, run=True)
    assert notebook.cells[0].outputs[0].data == {"text/html": board.to_html()}
