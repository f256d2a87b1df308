"""The explorer's behaviour, in its self-contained HTML form."""

import math

import pytest

from rnnt_edu import examples, inspect_rnnt
from rnnt_edu.display import all_paths, explore
from rnnt_edu.examples import VOCABULARY
from tests.display import samples
from tests.display.reading import choose, heading, node, number, numbers

pytestmark = pytest.mark.slow


@pytest.fixture
def show(show_widget):
    return lambda lattices, **options: show_widget(
        explore(lattices, **{"vocabulary": VOCABULARY} | options)
    )


def press(widget, *keys):
    for key in keys:
        widget.locator(".rnnt-stage").press(key)


@pytest.mark.parametrize("name", samples.SHAPES)
def test_every_view_of_every_shape_takes_keys_and_shows_numbers(show, name):
    widget = show(samples.SHAPES[name](), spectrogram=samples.noise(9, 4))
    for tab in widget.locator(".rnnt-tabs button").all():
        tab.click()
        press(widget, "ArrowRight", "ArrowUp", "p", "n")
        text = widget.text_content()
        assert heading(widget) and "NaN" not in text and "undefined" not in text


@pytest.mark.parametrize("name", ["tiny", "ctc", "tdt", "banded"])
@pytest.mark.parametrize("view", ["alpha", "beta"])
def test_a_nodes_terms_add_up_to_the_packages_value(show, name, view):
    inspection = samples.SHAPES[name]()
    widget = show(inspection, view=view)
    node(widget, 2, 2).hover()
    expected = float(getattr(inspection, view)[2, 2])
    assert numbers(widget, ".rnnt-total") == pytest.approx([math.exp(expected)], rel=5e-3)
    terms = numbers(widget, ".rnnt-term")
    assert sum(terms) == pytest.approx(math.exp(expected), rel=5e-3)
    assert widget.locator(".rnnt-lit").count() == len(terms)
    choose(widget, "log")
    node(widget, 2, 2).hover()
    assert numbers(widget, ".rnnt-total") == pytest.approx([expected], abs=6e-4)


def test_stepping_reveals_nodes_then_wavefronts_and_play_finishes(show):
    widget = show(samples.tiny(), view="alpha", step=0)
    press(widget, "n", "n")
    assert (heading(widget), widget.locator(".rnnt-waiting").count()) == ("α(0, 2)", 14)
    choose(widget, "wavefront")
    widget.get_by_role("slider", name="step").fill("3")
    assert widget.locator(".rnnt-current").count() == 4
    press(widget, " ")
    widget.get_by_text("step 8 of 8").wait_for()
    assert widget.locator(".rnnt-waiting").count() == 0


def test_flow_in_equals_flow_out(show):
    inspection = samples.tiny()
    widget = show(inspection, view="occupancy")
    node(widget, 1, 1).hover()
    expected = [float(inspection.node_occupancy[1, 1])] * 2
    assert numbers(widget, ".rnnt-total") == pytest.approx(expected, abs=1e-4)


def test_a_path_drawn_by_keys_and_clicks_has_the_packages_probability(show):
    path = samples.tiny().best_path()
    widget = show(samples.tiny(), views=["draw"])
    assert widget.locator(".rnnt-tabs").count() == 0
    press(widget, "ArrowRight", "ArrowLeft")
    press(widget, *("ArrowUp" if step.arc else "ArrowRight" for step in path.steps[:-1]))
    node(widget, 4, 3).click()
    assert heading(widget) == "A complete path" and "“cat”" in widget.text_content()
    assert numbers(widget, ".rnnt-total") == pytest.approx([math.exp(path.log_prob)], rel=1e-4)


def test_pointing_at_an_arc_lists_the_paths_through_it(show):
    widget = show(samples.tiny(), view="through")
    a, b = (node(widget, t, 1).bounding_box() for t in (1, 2))
    widget.page.mouse.move((a["x"] + b["x"] + a["width"]) / 2, a["y"] + a["height"] / 2)
    paths = [p for p in all_paths(samples.tiny()) if (1, 1, 0, 0) in p.steps]
    assert heading(widget) == f"∅ from (1, 1): {len(paths)} of 20 paths"
    expected = [math.exp(path.log_prob) for path in paths]
    assert numbers(widget, ".rnnt-thumbnail") == pytest.approx(expected, rel=5e-3)
    assert numbers(widget, ".rnnt-total") == pytest.approx([sum(expected)], rel=1e-4)


def test_the_slider_changes_the_lattice(show):
    after = samples.random(6, 2)
    widget = show({"before": samples.tiny(), "after": after}, view="alpha", space="log")
    widget.get_by_role("slider", name="lattice").fill("1")
    assert widget.locator(".rnnt-caption").first.text_content() == "after"
    assert numbers(widget, ".rnnt-total") == pytest.approx([after.log_likelihood], abs=6e-4)


def test_a_group_changes_the_lattice_and_keeps_the_slider(show):
    after = samples.random(6, 2)
    groups = {"a": {1: samples.tiny(), 2: samples.tiny()}, "b": {1: samples.tiny(), 2: after}}
    widget = show(groups, view="alpha", space="log", index=1)
    widget.get_by_role("button", name="b", exact=True).click()
    assert numbers(widget, ".rnnt-total") == pytest.approx([after.log_likelihood], abs=6e-4)


def test_the_keys_in_a_hint_work_after_a_click_on_a_tab(show):
    widget = show(samples.tiny())
    choose(widget, "alpha")
    widget.page.keyboard.press("P")
    assert heading(widget) == "α(3, 3)"
    widget.page.keyboard.press("Space")
    widget.get_by_text("step 17 of 17").wait_for()
    widget.locator("[data-value=beta]").press("Space")  # reached by Tab, a button keeps its space
    assert heading(widget) == "β(0, 0)"


def test_the_other_arcs_share_out_the_paths_through_one(show):
    inspection = samples.tiny()
    widget = show(inspection, view="through", step=0)
    flow = inspection.through(0, 0, 0).arc_occupancy.flatten().tolist()
    shown = [number(text) for text in widget.locator(".rnnt-arc-text").all_text_contents() if text]
    assert shown == pytest.approx([0.3, *(share for share in flow[1:] if share)], abs=0.0051)


def test_nothing_flows_where_there_is_no_path(show):
    widget = show(samples.SHAPES["no path"](), view="occupancy")
    assert heading(widget) == "No path" and "One unit" not in widget.text_content()


def test_a_saved_page_works_alone_with_its_tokens_intact(browser, tmp_path):
    explore(samples.tiny(), vocabulary=VOCABULARY, view="alpha").save_html(tmp_path / "é.html")
    with browser.new_page(offline=True) as page:
        page.goto((tmp_path / "é.html").as_uri())
        node(page, 2, 1).hover()
        assert numbers(page, ".rnnt-total") == [0.082]
        assert "p(∅)" in page.locator(".rnnt-panel").inner_text()
        assert page.locator("img").count() == 0


def test_tokens_are_text_and_never_markup(show):
    token = "</script><!--<b/id=bold>"
    widget = show(samples.tiny(), vocabulary=["∅", "a", token, "o", "t"])
    assert token in widget.locator(".rnnt-panel").text_content()
    assert widget.page.locator("#bold").count() == 0


def test_a_large_lattice_is_a_canvas_linked_to_its_spectrogram(show):
    inspection = samples.random(500, 100)
    widget = show(inspection, view="alpha", space="log", spectrogram=samples.noise(1000, 20))
    assert widget.locator("*").count() < 500
    strip = widget.locator(".rnnt-spectrogram").bounding_box()
    widget.page.mouse.move(strip["x"] + strip["width"] * 250.5 / 500, strip["y"] + 10)
    u = int(inspection.node_occupancy[250].argmax())
    assert heading(widget) == f"log α(250, {u})"
    shown = number(widget.locator(".rnnt-total").text_content())
    assert shown == pytest.approx(float(inspection.alpha[250, u]), abs=6e-4)


def test_a_narrow_page_does_not_scroll_sideways(show):
    widget = show(samples.tiny(), view="alpha")
    widget.page.set_viewport_size({"width": 340, "height": 900})
    widget.page.wait_for_function("document.querySelector('.rnnt-stage svg').clientWidth < 340")
    assert widget.page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_output_script_draws_in_colabs_output_area(browser):
    """This imitates the one function of Colab's page that the script calls."""
    bundle, _ = explore(inspect_rnnt(*examples.tiny(), blank=0)[0])._repr_mimebundle_()
    with browser.new_page() as page:
        page.set_content("<div id='area'></div>")
        page.evaluate("window.google = {colab: {output: {getActiveOutputArea: () => area}}}")
        page.add_script_tag(content=bundle["application/javascript"])
        page.locator("#area .rnnt svg").first.wait_for()
        assert page.locator("body > .rnnt").count() == 0
