"""Stages 1 and 3, a tile at a time, against the list of every path."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from rnnt_edu.lattice.backends import load_backend
from rnnt_edu.lattice.cells import Cells
from rnnt_edu.lattice.plan import plan_for_logits
from tests.contract import ENGINE_RUNGS, SIMULATED, device_for
from tests.lattice.enumeration import by_walking, lattices


def in_tiles(lattice, logits, backend, random):
    """The losses and their gradient. Each pass deals the nodes out at random among three tiles."""
    logits = logits.to(device_for(backend))
    rung, plan = load_backend(backend, logits.device), plan_for_logits(lattice, logits)
    tables, real = rung.prepare(plan, logits.device), Cells(plan, logits.device).real.flatten()
    rows, gradient = logits[:, :, : plan.width].flatten(0, 2), torch.zeros_like(logits)

    def tiles():
        dealt = torch.from_numpy(random.integers(0, 3, len(real))).to(logits.device)
        return filter(len, ((real & (dealt == tile)).nonzero()[:, 0] for tile in range(3)))

    scored = rung.unscored(tables, logits)
    for nodes in tiles():
        rung.score_tile(tables, rows[nodes], nodes, scored)
    log_total, occupancy = rung.sweep(tables, scored.weights, flow=True)
    rest = scored.normalisers, occupancy, torch.ones_like(log_total), math.inf
    for nodes in tiles():
        places = torch.unravel_index(nodes, (*logits.shape[:2], plan.width))
        gradient[places] = rung.gradient_tile(tables, rows[nodes], nodes, *rest)
    return -log_total.cpu(), gradient.cpu()


@pytest.mark.parametrize("backend", ENGINE_RUNGS)
def test_any_lattice_in_any_tiles(backend):
    @settings(max_examples=10 if backend == "cuda" and SIMULATED else 60)
    @given(lattices().filter(lambda drawn: drawn[1].ndim == 4), st.integers(0, 2**16))
    def check(drawn, seed):
        results = in_tiles(*drawn, backend, np.random.default_rng(seed))
        assert_close(results, by_walking(*drawn)[0])

    check()
