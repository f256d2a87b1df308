"""A malformed lattice never reaches a kernel, through any of the engine's doors."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from rnnt_edu import lattice as engine
from rnnt_edu.lattice import NO_ARC, Arc, Band, Lattice, arc_scores, lattice_loss, sum_paths
from tests.contract import ENGINE_RUNGS, SIMULATED, device_for
from tests.lattice.enumeration import by_walking, lattices, randn

BLANK, LABEL = Arc("blank", 1, 0, 0), Arc("label", 0, 1, np.array([[1, 2, NO_ARC], [3, 1, NO_ARC]]))
SOUND = Lattice((BLANK, LABEL), np.array([5, 4]), np.array([2, 2]))


def blank_with(**change):
    return {"arcs": (BLANK._replace(**change), LABEL)}


FAULTS = [
    ({"frames": np.array([5, -1])}, r"frames\[1\] is -1"),
    ({"frames": np.array([6, 4])}, r"frames\[0\] is 6, but the logits or scores have 5"),
    ({"frames": np.array([5.0, 4.5])}, "frames has dtype float64"),
    ({"tops": np.array([2, -1])}, r"tops\[1\] is -1"),
    ({"tops": np.array([2])}, r"tops has shape \(1,\)"),
    ({"tops": 2}, r"tops has shape \(\)"),
    ({"tops": np.array([2, 10**12])}, "at most 5,000,000"),
    ({"band": Band(np.array([[-2, -1, 0, 1, 1]] * 2), 3)}, r"band.start\[0, 0\] is -2"),
    ({"band": Band(np.zeros((2, 4), int), 3)}, r"band.start has shape \(2, 4\)"),
    ({"band": Band(np.zeros((2, 5), int), 0)}, "band.width is 0"),
    ({"end_rows": 0}, "end_rows is 0"),
    ({"arcs": ()}, "arcs is empty"),
    ({"arcs": BLANK}, "one of arcs has type str; expected Arc"),
    (blank_with(classes=-1), "arc 'blank': classes is -1"),
    (blank_with(classes=np.full((2, 3), -2)), "arc 'blank': it reads class -2"),
    (blank_with(classes=np.zeros((2, 2), int)), r"classes has shape \(2, 2\)"),
    (blank_with(dt=0), "every arc must step"),
    (blank_with(dt=1.5), "dt is 1.5"),
    (blank_with(bias=math.nan), "bias is nan"),
    (blank_with(bias=torch.ones((), requires_grad=True)), "expected one fixed number"),
    (blank_with(delay_penalty=np.ones(2)), "delay_penalty is array"),
    (blank_with(duration_class=3), "duration_columns is 0"),
    ({"duration_columns": 1}, "duration_class is None"),
]
DOORS = {
    "lattice_loss": 4,
    "arc_scores": 4,
    "inspect_logits": 4,
    "sum_paths": 2,
    "entropy": 2,
    "inspect_scores": 2,
}


@pytest.mark.parametrize("change, message", FAULTS, ids=lambda x: x if isinstance(x, str) else "")
def test_each_fault_is_named_at_every_door(change, message):
    for door, columns in DOORS.items():
        with pytest.raises(ValueError, match=message):
            getattr(engine, door)(SOUND._replace(**change), randn(2, 5, 3, columns))


def test_lists_and_tensors_serve_as_arrays_and_padding_may_hold_anything():
    logits = randn(2, 5, 3, 4)
    tidy = SOUND._replace(tops=np.array([2, 0]), band=Band(np.zeros((2, 5), int), 3))
    label = LABEL._replace(classes=torch.tensor([[1, 2, NO_ARC], [NO_ARC, 99, -99]]))
    band = Band([[0] * 5, [0, 0, 0, 0, -7]], np.int32(3))
    loose = Lattice([BLANK, label], [5, 4], torch.tensor([2, 0]), band=band)
    assert_close(lattice_loss(loose, logits), lattice_loss(tidy, logits))
    assert [one.path_count for one in engine.inspect_logits(loose, logits)] == [15, 1]


JUNK = [-(2**40), -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 2**31, 2**62, 2**70, 1.5, math.nan, None, "2"]


@st.composite
def spoiled(draw, value):
    """A number or an array, with another value, entry, shape or dtype."""
    junk = draw(st.sampled_from(JUNK))
    if not isinstance(value, np.ndarray):
        return junk
    one_changed = value.astype(object)
    one_changed.flat[draw(st.integers(0, value.size - 1))] = junk
    others = junk, value[:1], value[..., :-1], value[None], value.T, value + 0.5, value[:0]
    return draw(st.one_of(st.just(one_changed.tolist()), st.sampled_from(others)))


@st.composite
def malformed(draw):
    lattice, logits = draw(lattices())
    band = lattice.band or Band(np.zeros((2, 4), int), 3)
    k = draw(st.integers(0, len(lattice.arcs) - 1))
    arc_fields = ("dt", "du", "classes", "duration_class")
    own_fields = ("frames", "tops", "end_rows", "duration_columns", "blank")
    field = draw(st.sampled_from(own_fields + arc_fields + Band._fields))
    owner = lattice.arcs[k] if field in arc_fields else band if field in Band._fields else lattice
    owner = owner._replace(**{field: draw(spoiled(getattr(owner, field)))})
    if field in arc_fields:
        return lattice._replace(arcs=(*lattice.arcs[:k], owner, *lattice.arcs[k + 1 :])), logits
    return lattice._replace(band=owner) if field in Band._fields else owner, logits


@pytest.mark.parametrize("backend", ENGINE_RUNGS)
def test_a_malformed_lattice_gives_an_error_or_the_enumerated_answer(backend):
    outcomes = set()

    @settings(max_examples=120 if backend == "cuda" and SIMULATED else 600)
    @given(malformed())
    def check(drawn):
        lattice, logits = drawn
        x = logits.to(device_for(backend)).requires_grad_()
        try:
            losses = lattice_loss(lattice, x, backend=backend)
        except ValueError:
            return outcomes.add("refused")
        scores = arc_scores(lattice, x, backend=backend)
        for found in (losses, -sum_paths(lattice, scores, backend=backend).log_total):
            gradient = torch.autograd.grad(found.sum(), x)[0]
            assert_close((found.cpu(), gradient.cpu()), by_walking(lattice, logits)[0])
        outcomes.add("answered")

    check()
    assert outcomes == {"refused", "answered"}
