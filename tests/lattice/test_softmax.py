"""The CPU's exp, and its softmax on both sides of every boundary between short and long rows."""

import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from rnnt_edu import ctc_loss, rnnt_loss
from rnnt_edu.examples import random_batch
from rnnt_edu.lattice.cpu import threads
from rnnt_edu.lattice.cpu.jit import kernel
from rnnt_edu.lattice.cpu.maths import exp
from rnnt_edu.lattice.cpu.simd import LANES, load, store
from rnnt_edu.lattice.cpu.softmax import SHORT, find_peak

WIDTHS = [2, 3, 4, 5, LANES - 1, LANES, LANES + 1, 29, 2 * LANES, SHORT, SHORT + 1, SHORT + LANES]


@kernel
def exp_in_place(values):
    for v in range(0, len(values), LANES):
        store(values, v, exp(load(values, v, 0.0)))


@pytest.mark.parametrize(("dtype", "low", "error"), [("f4", -39, 4e-7), ("f8", -599, 4e-14)])
def test_exp(dtype, low, error):
    x = np.linspace(low, 0, 100_001, dtype=dtype)
    special = np.array([0, 1.1 * low, -1e30, -math.inf, math.nan], dtype)
    found = np.append(x, special)
    exp_in_place(found)
    np.testing.assert_allclose(found[:-5], np.exp(x.astype("f8")), rtol=error)
    np.testing.assert_array_equal(found[-5:], [1, 0, 0, 0, math.nan])


def losses_and_gradient(logits, batch, backend="numba", loss=rnnt_loss):
    logits = logits.detach().requires_grad_()
    losses = loss(logits, *batch[1:], blank=0, reduction="none", backend=backend)
    return losses.detach(), *torch.autograd.grad(losses.sum(), logits)


@pytest.mark.parametrize("V", WIDTHS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_ties_masks_and_overflow_at_every_width(V, dtype):
    batch = random_batch(6, 7, 4, V, ragged=True)
    logits = batch.logits.detach().to(dtype)
    logits[0] = logits[0].round()  # many classes tie for the peak
    logits[1, 0, 1] = -math.inf
    logits[2, 0, 0, 0], logits[3, 0, 0, -1], logits[4, 0, 0, V // 2] = math.nan, math.nan, math.inf
    for b, (T, U) in enumerate(zip(*batch[2:])):
        logits[b, T:], logits[b, :, U + 1 :] = math.nan, math.nan
    found, expected = (losses_and_gradient(logits, batch, rung) for rung in ("numba", "wavefront"))
    assert found[0].isnan().tolist() == [False, False, True, True, True, False]
    assert_close(found, expected, equal_nan=True)


@pytest.mark.parametrize("V", WIDTHS)
def test_a_loss_near_zero_at_every_width(V):
    logits = torch.full((1, 40, 1, V), -25.0)
    logits[..., 0] = 0.0
    loss = rnnt_loss(logits, torch.empty(1, 0, dtype=torch.long), [40], [0], blank=0)
    assert loss.item() == pytest.approx(40 * (V - 1) * math.exp(-25), rel=1e-5, abs=0)


@pytest.mark.parametrize("loss", [rnnt_loss, ctc_loss])
@pytest.mark.parametrize("count", [2, 5])
def test_groups_of_short_rows_cross_between_threads(monkeypatch, loss, count):
    """Tiny pieces, taken out of order, end in the middle of a group."""
    batch = random_batch(9, 23, 4, 29, ragged=True)
    logits = batch.logits if loss is rnnt_loss else batch.logits[:, :, 0]
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(threads, "_openmp", 0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: count)
    for seed in range(5):  # new numbers, or stale memory could hold the right answer
        logits = torch.randn(logits.shape, generator=torch.Generator().manual_seed(seed))
        found = losses_and_gradient(logits, batch, "numba", loss)
        assert_close(found, losses_and_gradient(logits, batch, "wavefront", loss))


def test_a_helper_called_from_python_raises():
    """Readers import these in the chapters, and a compiled one would crash their kernel."""
    with pytest.raises(NotImplementedError, match="not usable in pure-python"):
        find_peak(np.ones(40, "f4"))
