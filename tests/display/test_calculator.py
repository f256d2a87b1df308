"""The memory calculator shows the package's estimates at any setting, with no kernel."""

import random
import re
from itertools import product

import pytest

from rnnt_edu.bench.memory import FORMATS, estimate_bytes
from rnnt_edu.display.calculator import MemoryCalculator

SIZES = {"B": 3, "T": 300, "U": 70, "V": 500, "D": 512, "W": 5}
SHOWN_AT = """settings => settings.map(places => {
  document.querySelectorAll("input[type=range]").forEach((input, i) => {
    input.value = places[i];
    input.dispatchEvent(new Event("input"));
  });
  const cells = [...document.querySelectorAll("[data-method]")];
  return Object.fromEntries(cells.map(cell => [cell.dataset.method, Number(cell.dataset.bytes)]));
})"""


@pytest.fixture
def show(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))

    def show(widget):
        page.set_content(f"<!doctype html>{widget.to_html()}")
        page.wait_for_selector("[data-method]")
        return page

    yield show
    page.close()
    assert errors == []


@pytest.mark.slow
@pytest.mark.parametrize("numbers", FORMATS)
def test_the_script_agrees_with_the_package_at_the_corners_and_between(numbers, show):
    widget, rng = MemoryCalculator(**SIZES), random.Random(0)
    page, stops = show(widget), [stops for _, stops in widget.sliders.values()]
    page.get_by_text(numbers).click()
    settings = list(product(*((0, len(own) - 1) for own in stops)))
    settings += [[rng.randrange(rng.randint(1, len(own))) for own in stops] for _ in range(200)]
    for places, shown in zip(settings, page.evaluate(SHOWN_AT, settings), strict=True):
        expected = estimate_bytes(*(own[i] for own, i in zip(stops, places)), numbers)
        assert shown == {method: sum(parts.values()) for method, parts in expected.items()}
    unchecked = "have not been checked" in page.locator(".rnnt-hint").text_content()
    assert unchecked == numbers.endswith("GPU")


@pytest.mark.slow
def test_it_says_when_a_band_is_widened_or_two_methods_are_level(show):
    page = show(MemoryCalculator(**SIZES))
    assert page.locator('[data-method="full"]').text_content() == "393 MB"
    assert not re.search("pruning takes|Too close", page.locator(".rnnt-hint").text_content())
    page = show(MemoryCalculator(**SIZES | {"T": 25, "U": 600}))
    assert "pruning takes 25." in page.locator(".rnnt-hint").text_content()
    page = show(MemoryCalculator(**SIZES | {"U": 5, "W": 8, "V": 17}))
    assert "Too close to rank: full, pruned." in page.locator(".rnnt-hint").text_content()


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="whole numbers above 0"):
        MemoryCalculator(**SIZES | {"V": 0})
    with pytest.raises(ValueError, match="expected one of"):
        estimate_bytes(**SIZES, numbers="int8")
