"""Lattices in a row keep their own content and share one view."""

import pytest

from rnnt_edu import examples, inspect_ctc, inspect_rnnt
from rnnt_edu.display.side_by_side import SideBySide


@pytest.fixture
def widget():
    logits, *rest = examples.tiny()
    (rnnt,) = inspect_rnnt(logits, *rest, blank=0)
    (ctc,) = inspect_ctc(logits[:, :, 0], *rest, blank=0)
    return SideBySide({"RNN-T": rnnt, "CTC": ctc}, vocabulary=examples.VOCABULARY)


def test_picture_has_a_panel_for_each_lattice(widget):
    assert [ax.get_title() for ax in widget.picture().axes] == ["RNN-T: 20 paths", "CTC: 7 paths"]


def test_nothing_to_show_is_an_error():
    with pytest.raises(ValueError, match="inspections is empty"):
        SideBySide({})


@pytest.mark.slow
def test_a_tab_changes_both_sides(widget, browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.set_content(f"<!doctype html>{widget.to_html()}")
    page.wait_for_function("!document.querySelector('.rnnt-stage:empty')")
    page.locator("[data-value=alpha]").first.click()
    page.keyboard.press("p")
    assert page.locator(".rnnt-waiting").count() == 2
    page.keyboard.press("n")
    left, right = page.locator(".rnnt-stage").all_text_contents()
    page.close()
    assert "0.041" in left
    assert "0.041" not in right
    assert errors == []
