"""The explorer's Python side. test_explorer_page.py covers what it does in a browser."""

import base64

import ipywidgets
import pytest
import torch

from rnnt_edu.display import VIEWS, explore, with_controls
from rnnt_edu.display.widget import SCRIPT
from tests.display import samples


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_has_a_picture_and_fixed_text(view):
    data, _ = explore(samples.tiny(), view=view)._repr_mimebundle_()
    assert set(data) == {"text/plain", "image/png", SCRIPT}
    assert data["text/plain"] == "<Explorer: run this cell to interact>"
    assert base64.b64decode(data["image/png"]).startswith(b"\x89PNG")


def test_controls_keep_the_picture():
    data, _ = with_controls(explore(samples.tiny()), ipywidgets.IntSlider())._repr_mimebundle_()
    assert set(data) == {"text/plain", "image/png", SCRIPT}


def test_show_keeps_the_view_and_the_slider_valid():
    widget = explore([samples.tiny()] * 3, index=-1)
    assert widget.index == 2
    widget.show(samples.tiny())
    widget.view = "through"
    widget.show(samples.random(60, 20))
    assert (widget.index, widget.view) == (0, "arcs")


def test_groups_share_the_slider_and_must_be_of_one_size():
    few, many = samples.tiny(), samples.random(6, 2)
    groups = {"a": {1: few, 2: few}, "b": {1: few, 2: many}}
    widget = explore(groups, group="b", index=-1)
    assert widget.picture().get_suptitle().startswith("b; 2.")
    widget.show(few)
    assert (widget.group, widget.index) == ("", 0)
    with pytest.raises(ValueError, match="group is 'c'; expected one of a, b"):
        explore(groups, group="c")
    with pytest.raises(ValueError, match=r"the groups hold \[2, 2, 1\] lattices"):
        explore(groups | {"c": {1: few}})


def test_exploring_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    explore(samples.tiny())
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "gamma"}, "view is 'gamma'"),
        ({"view": "alpha", "views": ["draw"]}, "expected one of draw"),
        ({"views": "alpha"}, "a list of names"),
        ({"views": ["gamma"]}, "entry of views"),
        ({"space": "linear"}, "space is"),
        ({"by": "row"}, "by is"),
        ({"step": -1}, "step is -1"),
        ({"index": 1}, "index is 1"),
        ({"spectrogram": torch.zeros(1, 4, 4)}, r"\(frames, bins\)"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        explore(samples.tiny(), **options)


def test_bad_lattices_are_named():
    with pytest.raises(TypeError, match="got Tensor"):
        explore(torch.zeros(4, 4, 5))
    with pytest.raises(ValueError, match="empty"):
        explore([])
    with pytest.raises(ValueError, match="at most 150 arcs"):
        explore(samples.random(60, 20), view="through")
