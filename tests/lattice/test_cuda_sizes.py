"""The CUDA rung across each boundary in the way that it cuts up its work."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import rnnt_edu
from rnnt_edu.lattice import Arc, Band, Lattice, lattice_loss
from rnnt_edu.lattice import cuda as rung
from rnnt_edu.lattice.cuda import kernels
from rnnt_edu.lattice.plan import make_plan
from tests.contract import DTYPES, SIMULATED, SUBJECTS, device_for

pytestmark = pytest.mark.parametrize("backend", ["cuda"])
BY_NAME = {subject.name: subject for subject in SUBJECTS}


def check(subject, case, backend, dtype=torch.float32, **options):
    case = case.map(lambda x: x.to(dtype))
    losses, *gradients = subject.run(case, backend, **options)
    expected = subject.run(case.map(torch.Tensor.double), "wavefront", **options)
    assert_close(losses, expected[0], rtol=1e-5, atol=1e-5, check_dtype=False)
    rtol = max(torch.finfo(dtype).eps, 1e-5)
    assert_close(gradients, list(expected[1:]), rtol=rtol, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize("dtype", DTYPES[::3] if SIMULATED else DTYPES, ids=str)
@pytest.mark.parametrize("team", rung.SIZES.teams)
@pytest.mark.parametrize("name", ["ctc", "tdt"])
def test_rows_of_several_tiles_that_start_anywhere(backend, name, team, dtype, monkeypatch):
    monkeypatch.setattr(rung, "SIZES", rung.SIZES._replace(teams=(team,), max_blocks=1))
    subject, tile = BY_NAME[name], team * rung.LOADS * 16 // dtype.itemsize
    labels = 2 * tile + 3 - subject.blanks - subject.extra_columns
    check(subject, subject.case([5, 4], [3, 1], labels=labels), backend, dtype)


def test_a_ring_too_large_for_shared_memory(backend):
    T, U = (9, 2) if SIMULATED else (70, 40)
    subject = BY_NAME["multiblank"]
    check(subject, subject.case([T, T - 3], [U, 1]), backend, big_blank_durations=[2, T - 1])


def test_a_front_wider_than_the_largest_block(backend):
    U, subject = rung.SIZES.sweep_block // 2 + 3, BY_NAME["ctc"]
    check(subject, subject.case([U + U // 2], [U], labels=9), backend)


def test_logits_masked_with_the_lowest_number(backend):
    subject = BY_NAME["rnnt"]
    case = subject.case([3, 3], [1, 2], labels=9)
    case.floats[0][0, 1] = case.floats[0][1, ..., 3] = torch.finfo(torch.float32).min
    case.targets.clamp_(max=2)
    check(subject, case, backend)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(
    "function, options",
    [
        (rnnt_edu.fused_rnnt_loss, {"activation": "relu"}),
        (rnnt_edu.fused_tdt_loss, {"durations": [0, 1, 2], "activation": "gelu", "dropout": 0.2}),
    ],
    ids=["rnnt", "tdt"],
)
def test_fused_tiles_that_split_frames_and_runs(backend, function, options, dtype, monkeypatch):
    monkeypatch.setattr("rnnt_edu.losses.fused.joiner.tile_size", lambda _: 23)
    generator = torch.Generator().manual_seed(0)
    shapes = (2, 5, 11), (2, 6, 11), (13, 11), (13,)
    inputs = [(torch.randn(shape, generator=generator) / 2).to(dtype) for shape in shapes]
    rest = torch.randint(1, 10, (2, 5), generator=generator), [5, 3], [5, 2]

    def run(inputs, backend):
        inputs = [x.to(device_for(backend), copy=True).requires_grad_() for x in inputs]
        torch.manual_seed(0)
        loss = function(*inputs, *rest, blank=0, backend=backend, **options)
        return [x.detach().cpu().double() for x in (loss, *torch.autograd.grad(loss, inputs))]

    for ours, exact in zip(run(inputs, backend), run([x.double() for x in inputs], "loops")):
        assert (ours - exact).norm() < max(8 * torch.finfo(dtype).eps, 1e-12) * exact.norm()


def blanks_in_a_band(start):
    band = Band(np.array([start]), 1)
    return Lattice((Arc("blank", 1, 0, 0),), np.array([len(start)]), np.array([0]), band=band)


def test_a_band_that_starts_past_32_bits_holds_no_path(backend):
    lattice, logits = blanks_in_a_band([0, 2**32]), torch.zeros(1, 2, 1, 2)
    assert make_plan(lattice, 2).start.max() < 2**31
    assert lattice_loss(lattice, logits.to(device_for(backend)), backend=backend).isposinf().all()


def test_the_plan_is_sent_whatever_the_default_device(backend):
    plan, device = make_plan(blanks_in_a_band([0, 0]), 2), torch.device(device_for(backend))
    with torch.device("meta"):
        sent = kernels.send(plan, device)
    assert sent.memory.equal(kernels.send(plan, device).memory)


def test_more_than_32_bits_can_index_is_refused(backend, monkeypatch):
    monkeypatch.setattr(kernels, "MOST_INDICES", 100)
    subject = BY_NAME["rnnt"]
    with pytest.raises(ValueError, match="at most 100 rows in a batch"):
        subject.run(subject.case([4], [2]), backend)
