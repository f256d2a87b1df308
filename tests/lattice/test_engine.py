"""Lattices built by hand, through every engine rung, against a walk over all their paths."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from rnnt_edu.lattice import NO_ARC, Arc, Band, Lattice, inspect_logits, lattice_loss, sum_paths
from rnnt_edu.lattice.cpu.states import find_states
from rnnt_edu.lattice.plan import make_plan
from tests.contract import ENGINE_RUNGS, SIMULATED, device_for
from tests.lattice.enumeration import by_walking, lattices, randn

every_rung = pytest.mark.parametrize("backend", ENGINE_RUNGS)


def run(lattice, logits, backend):
    logits = logits.detach().to(device_for(backend)).requires_grad_()
    losses = lattice_loss(lattice, logits, backend=backend)
    return losses.detach().cpu(), torch.autograd.grad(losses.sum(), logits)[0].cpu()


@every_rung
def test_a_hand_built_ctc_lattice_matches_torch(backend):
    targets, frames, lengths = torch.tensor([[1, 1, 2], [3, 2, 0]]), [7, 5], [3, 2]
    x = NO_ARC
    stay = np.array([[0, 1, 0, 1, 0, 2, 0], [0, 3, 0, 2, 0, x, x]])
    advance = np.array([[1, 0, 1, 0, 2, 0, x], [3, 0, 2, 0, x, x, x]])
    skip = np.array([[x, x, x, 2, x, x, x], [x, 2, x, x, x, x, x]])
    arcs = Arc("stay", 1, 0, stay), Arc("advance", 1, 1, advance), Arc("skip", 1, 2, skip)
    lattice = Lattice(arcs, np.array(frames), 2 * np.array(lengths), blank=0, end_rows=2)
    logits = randn(2, 7, 4).requires_grad_()
    log_probs = logits.log_softmax(-1).transpose(0, 1)
    losses = torch.nn.functional.ctc_loss(log_probs, targets, frames, lengths, reduction="none")
    assert_close(
        run(lattice, logits, backend), (losses, *torch.autograd.grad(losses.sum(), logits))
    )


def banded():
    labels = np.array([[1, 2, 3, 1, NO_ARC], [2, 2, NO_ARC, NO_ARC, NO_ARC]])
    band = Band(np.array([[0, 0, 1, 2, 2], [0, 1, 1, 9, 9]]), 3)
    arcs = Arc("blank", 1, 0, 0), Arc("label", 0, 1, labels)
    return Lattice(arcs, np.array([5, 3]), np.array([4, 2]), blank=0, band=band)


@every_rung
def test_a_hand_built_band(backend):
    logits = randn(2, 5, 3, 4)
    expected, _ = by_walking(banded(), logits)
    assert expected[0].isfinite().all()
    assert_close(run(banded(), logits, backend), expected)


@every_rung
def test_scores_from_any_source(backend):
    lattice, logits = banded(), randn(2, 5, 3, 4).requires_grad_()
    rows = (lattice.band.start[..., None] + np.arange(3)).clip(max=4)
    labels = lattice.arcs[1].classes[np.arange(2)[:, None, None], rows].clip(min=0)
    scores = logits.log_softmax(-1).gather(3, torch.tensor(np.stack([0 * labels, labels], -1)))
    log_total, occupancy = sum_paths(lattice, scores.to(device_for(backend)), backend=backend)
    gradient = torch.autograd.grad(-log_total.sum(), logits)[0]
    assert_close((-log_total.cpu(), gradient), by_walking(lattice, logits)[0])
    assert occupancy.sum((1, 2)).flatten().tolist() == pytest.approx([5, 4, 3, 2])


@every_rung
def test_any_lattice(backend):
    @settings(max_examples=25 if backend == "cuda" and SIMULATED else 150)
    @given(lattices())
    def check(drawn):
        assert_close(run(*drawn, backend), by_walking(*drawn)[0])

    check()


@settings(max_examples=150)
@given(lattices(), st.integers(0, 2**16))
def test_any_lattice_whose_rows_are_states(drawn, seed):
    """The CPU scores these a node at a time."""
    lattice, classes = drawn[0], np.random.default_rng(seed).integers(0, 3, (2, 6))
    arcs = tuple(
        arc._replace(
            dt=max(arc.dt, 1),
            classes=np.where(arc.classes < 0, NO_ARC, classes[:, arc.du :][:, :4]),
            duration_class=None,
        )
        for arc in lattice.arcs
    )
    lattice, logits = lattice._replace(arcs=arcs, band=None, duration_columns=0), randn(2, 4, 3)
    assert find_states(make_plan(lattice, 4, 3)) is not None
    assert_close(run(lattice, logits, "numba"), by_walking(lattice, logits)[0])


@settings(max_examples=100)
@given(lattices())
def test_inspection_of_any_lattice(drawn):
    for lattice, paths in zip(inspect_logits(*drawn), by_walking(*drawn)[1]):
        assert lattice.path_count == len(paths)
        if not paths:
            with pytest.raises(ValueError, match="no path"):
                lattice.best_path()
            continue
        best = lattice.best_path()
        assert best.log_prob == pytest.approx(max(paths).item())
        t, u, k, _ = best.steps[-1]
        share = np.exp(lattice.through(t, u, k).log_likelihood - lattice.log_likelihood)
        assert share == pytest.approx(lattice.arc_occupancy[t, u, k].item())


def test_the_wavefront_rung_takes_its_fronts_in_several_parts(monkeypatch):
    monkeypatch.setattr("rnnt_edu.lattice.fronts.AT_ONCE", 1)
    logits = randn(2, 150, 5, 4)
    lattice = banded()._replace(frames=np.array([150, 70]), band=None)
    assert_close(run(lattice, logits, "wavefront"), run(lattice, logits, "numba"))


def test_samples_follow_the_occupancy():
    lattice = inspect_logits(banded(), randn(2, 5, 3, 4))[0]
    visits = torch.zeros_like(lattice.arc_occupancy)
    for path in lattice.sample(2000, torch.Generator().manual_seed(0)):
        for t, u, k, _ in path.steps:
            visits[t, u, k] += 1 / 2000
    assert_close(visits, lattice.arc_occupancy, rtol=0, atol=0.04)


@pytest.mark.parametrize(
    "shape, message", [((2, 5, 2, 4), "3 nodes in a frame"), ((2, 5, 3, 3), "class 3 of only 3")]
)
def test_logits_that_do_not_fit_never_reach_a_kernel(shape, message):
    with pytest.raises(ValueError, match=message):
        lattice_loss(banded(), randn(*shape))
