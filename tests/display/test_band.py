"""The band widget shows the mass of the paths that leave the band."""

import math

import pytest
import torch

from rnnt_edu import examples, inspect_rnnt, pruned_loss
from rnnt_edu.display import all_paths
from rnnt_edu.display.band import DraggableBand
from tests.display.reading import numbers

TINY = examples.tiny()


def widget(width=3):
    return DraggableBand(TINY.logits[0], TINY.targets[0], examples.VOCABULARY, width=width)


def lost_by_listing(start, W):
    (lattice,) = inspect_rnnt(*TINY, blank=0)
    lost = [p for p in all_paths(lattice) if any(not 0 <= s.u - start[s.t] < W for s in p.steps)]
    return sum(math.exp(path.log_prob - lattice.log_likelihood) for path in lost)


@pytest.mark.slow
@pytest.mark.parametrize(("start", "W"), [([0, 1, 1, 1], 3), ([0, 0, 1, 2], 2), ([0, 0, 2, 2], 2)])
def test_the_page_has_the_packages_loss_for_any_band(show_widget, start, W):
    band = widget()
    band.band = {"width": W, "start": start}
    rows = torch.tensor(start)[:, None] + torch.arange(W)
    kept = TINY.logits[:, torch.arange(4)[:, None], rows]
    loss = float(pruned_loss(kept, *TINY[1:], band=rows[None], blank=0))
    shown = numbers(show_widget(band), '[data-value="pruned loss"]')
    assert shown == pytest.approx([loss], abs=6e-4)


@pytest.mark.parametrize("width", [1, 5])
def test_an_impossible_width_is_named(width):
    with pytest.raises(ValueError, match="expected 2 to 4"):
        widget(width)


@pytest.mark.slow
def test_keys_and_mouse_move_the_band_on_a_page_with_no_kernel(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.set_content(f"<!doctype html>{widget().to_html()}")
    grid = page.locator(".rnnt-band-grid")

    def shows(start, W):
        text = page.locator('[data-value="lost mass"]').text_content()
        return math.isclose(float(text.rstrip("%")) / 100, lost_by_listing(start, W), abs_tol=6e-4)

    assert shows([0, 0, 1, 1], 3)
    grid.press("ArrowRight")
    grid.press("ArrowUp")
    assert shows([0, 1, 1, 1], 3)
    grid.press("-")
    assert shows([0, 1, 2, 2], 2)

    box = grid.bounding_box()
    x = box["x"] + 0.65 * box["width"]
    page.mouse.move(x, box["y"] + 0.1 * box["height"])
    page.mouse.down()
    page.mouse.move(x, box["y"] + 0.8 * box["height"], steps=4)
    page.mouse.up()
    assert "frames 2 and 3 share no row" in page.locator(".rnnt-note").text_content()
    grid.press("Escape")
    assert shows([0, 1, 2, 2], 2)
    page.close()
    assert errors == []
