"""What is particular to RNN-T, and the engine's behaviour at sizes that only it can reach."""

import math
import multiprocessing
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.testing import assert_close

from rnnt_edu import RNNTLoss, rnnt_loss
from rnnt_edu.examples import random_batch, tiny
from tests.contract import RUNGS, device_for

ON_GPU = pytest.param("cuda", marks=pytest.mark.gpu)


def run(batch, backend="auto", **options):
    logits = batch.logits.detach().to(device_for(backend)).requires_grad_()
    losses = rnnt_loss(logits, *batch[1:], blank=0, reduction="none", backend=backend, **options)
    return losses.detach().cpu(), torch.autograd.grad(losses.sum(), logits)[0].cpu()


def uniform_loss(T, U, V):
    return (T + U) * math.log(V) - math.log(math.comb(T + U - 1, U))


@pytest.mark.parametrize("backend", ["wavefront", "numba", ON_GPU])
@pytest.mark.parametrize("T, U", [(3, 1100), (1100, 1100), (4000, 2)])
def test_constant_logits_have_a_closed_form(backend, T, U):
    batch = random_batch(1, T, U, 3)
    losses, gradient = run(batch._replace(logits=torch.zeros_like(batch.logits)), backend)
    assert losses.item() == pytest.approx(uniform_loss(T, U, 3), rel=1e-6)
    # Every path has T blanks among its T + U arcs.
    assert gradient[..., 0].double().sum() == pytest.approx((T + U) / 3 - T, rel=1e-5)


@pytest.mark.skipif(not os.environ.get("RNNT_EDU_HUGE"), reason="needs 18 GB: set RNNT_EDU_HUGE=1")
def test_more_than_two_to_the_31_logits_on_the_cpu():
    check_huge("cpu")


@pytest.mark.gpu
def test_more_than_two_to_the_31_logits_on_a_gpu():
    check_huge("cuda")


def check_huge(device):
    T, U, V = 300, 99, 72_000
    logits = torch.zeros(1, T, U + 1, V, device=device, requires_grad=True)
    loss = rnnt_loss(logits, [[1] * U], [T], [U], blank=0)
    loss.backward()
    assert loss.item() == pytest.approx(uniform_loss(T, U, V), rel=1e-6)
    assert logits.grad[0, -1, -1, 0].item() == pytest.approx(1 / V - 1, abs=1e-5)


@pytest.mark.gpu
def test_side_streams():
    batch = random_batch(4, 200, 40, 300, ragged=True)
    expected, logits = run(batch), batch.logits.cuda()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.zeros_like(logits)
        torch.cuda._sleep(10**8)  # a kernel on any other stream would read zeros
        result = run(batch._replace(logits=late.copy_(logits)), "cuda")
    assert_close(result, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("backend", ["numba", ON_GPU])
def test_float32_gradient_stays_accurate_on_a_long_utterance(backend):
    batch = random_batch(1, 1500, 300, 8)
    exact = run(batch._replace(logits=batch.logits.double()), "wavefront")
    assert_close(run(batch, backend), exact, rtol=1e-6, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize("backend", RUNGS)
def test_a_loss_near_zero_keeps_its_digits(backend):
    logits = torch.zeros(1, 3, 2, 4)
    logits[0, 0, 0, 1] = logits[0, :, 1, 0] = logits[0, 1:, 0, 0] = 20
    batch = tiny()._replace(logits=logits, targets=[[1]], logit_lengths=[3], target_lengths=[1])
    assert run(batch, backend)[0].item() == pytest.approx(4 * 3 * math.exp(-20), rel=1e-4)


def test_log_probabilities_give_the_same_result():
    batch = random_batch(2, 9, 4, 7, ragged=True)
    assert_close(run(batch._replace(logits=batch.logits.log_softmax(-1))), run(batch))


def test_fastemit_changes_the_gradient_and_not_the_loss():
    plain, fast = run(tiny()), run(tiny(), fastemit_lambda=0.5)
    assert plain[0] == fast[0] and not torch.allclose(plain[1], fast[1])


def test_the_gradient_is_the_only_large_allocation():
    batch = random_batch(2, 60, 20, 500)
    run(batch)
    tracemalloc.start()
    run(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.logits.nbytes <= peak < 1.1 * batch.logits.nbytes


def threaded_loss(batch):
    logits = batch.logits.detach().requires_grad_()
    return rnnt_loss(logits, *batch[1:], blank=0).item()


def test_thread_count_and_python_threads_change_nothing():
    batch, threads = random_batch(5, 120, 30, 60, ragged=True), torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        expected = run(batch)
        torch.set_num_threads(3)
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(run, [batch] * 8))
    finally:
        torch.set_num_threads(threads)
    assert_close(results, [expected] * 8, rtol=0, atol=0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_can_use_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    batch = random_batch(5, 120, 30, 60)
    expected, context = threaded_loss(batch), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(threaded_loss(batch)), daemon=True)
    child.start()
    assert results.get(timeout=60) == expected


def test_a_missing_row_is_explained():
    logits, *rest = tiny()
    with pytest.raises(ValueError, match=r"it is U and not U\+1"):
        rnnt_loss(logits[:, :, :3], *rest, blank=0)


@pytest.mark.parametrize(
    "option",
    [{"topology": "x"}, {"clamp": -1}, {"fastemit_lambda": -1}, {"delay_penalty": math.nan}],
)
def test_bad_options(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} is "):
        rnnt_loss(*tiny(), blank=0, **option)


def test_the_module_checks_its_options_at_once():
    with pytest.raises(TypeError, match="blank"):
        RNNTLoss()
    with pytest.raises(TypeError, match="reducton"):
        RNNTLoss(blank=0, reducton="sum")


def test_import_is_light_and_cuda_without_a_gpu_explains_the_simulator():
    script = """
import sys, rnnt_edu
print([m for m in ("numba", "matplotlib", "IPython", "torch._dynamo") if m in sys.modules])
rnnt_edu.rnnt_loss(*rnnt_edu.examples.tiny(), blank=0, backend="cuda")
"""
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.strip() == b"[]"
    assert b"ValueError" in done.stderr and b"NUMBA_ENABLE_CUDASIM=1" in done.stderr
