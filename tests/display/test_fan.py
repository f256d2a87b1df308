"""The fan shows the products of the two softmaxes, and says why an arc is missing."""

import pytest
import torch

from rnnt_edu import examples
from rnnt_edu.display.fan import Fan


def fan(node):
    cat = examples.tiny()
    logits = torch.cat([cat.logits[0], torch.tensor([0.5, 0.3, 0.2]).log().expand(4, 4, 3)], -1)
    labels = cat.targets[0].tolist()
    return Fan(logits, labels, durations=(0, 1, 2), vocabulary=examples.VOCABULARY, node=node)


def test_picture_holds_the_products():
    texts = {text.get_text().replace("\n", " ") for text in fan((1, 1)).picture().axes[1].texts}
    assert {"a: 0.40", "+2: 0.20", "0.08", "goes nowhere"} <= texts


def test_a_node_outside_the_lattice_is_refused():
    with pytest.raises(ValueError, match=r"node is \(4, 0\)"):
        fan((4, 0))


@pytest.mark.slow
def test_clicks_and_keys_move_the_fan(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.set_content(f"<!doctype html>{fan((0, 0)).to_html()}")
    assert page.locator(".rnnt-ray").count() == 5
    page.locator('[data-node="3,2"]').click()
    assert page.locator("td").all_text_contents() == [
        *("0.30", "must be a blank", "overshoots"),
        *("goes nowhere", "dead end", "overshoots"),
    ]
    page.keyboard.press("ArrowUp")
    assert page.locator("td").all_text_contents() == ["goes nowhere", "0.18", "overshoots"]
    page.close()
    assert errors == []
