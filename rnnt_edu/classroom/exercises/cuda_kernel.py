"""Checks for chapter 6. They run the reader's kernels in the simulator, and then on any GPU."""

import functools
import inspect
import math
from collections.abc import Callable

import torch
from torch import Tensor

from ... import inspect_rnnt, rnnt_loss
from ...examples import random_batch
from ...lattice.cuda.device import SIMULATED, launch
from ...lattice.cuda.simulator import Run, audit
from ..checking import Mistake, compare, unpack
from .trials import FLOAT32, Answer, Check, draw_sizes, exercise

DEVICE = "cpu" if SIMULATED else "cuda"

Runs = list[Run] | None
"""The launches so far. A GPU tells nothing."""


def kernel_exercise(trial: Callable[[Answer, int, Runs], None]) -> Check:
    """The simulator goes first. A GPU would miss a race, and swallow `NotImplementedError`."""

    @functools.wraps(trial)
    def on_each(answer: Answer, seed: int) -> None:
        with audit() as runs:
            trial(answer, seed, runs)
        if not SIMULATED:
            try:
                trial(answer, seed, None)
            except Mistake as mistake:
                raise Mistake(
                    f"It is right in the simulator, but not on the GPU. {mistake}"
                ) from None

    return exercise(on_each)


def _launch(answer: Answer, blocks: int, threads: int, *args: Tensor) -> None:
    if not hasattr(answer.function, "forall"):
        raise Mistake("This is not a kernel yet: put @cuda.jit above it.")
    answer.run(launch, answer.function, blocks, threads, *args)


@kernel_exercise
def normaliser_kernel(answer: Answer, seed: int, runs: Runs) -> None:
    N, V = draw_sizes(seed, N=(5, 7), V=(2, 6))
    logits = torch.randn(N, V, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    logits[-2:] += torch.tensor([[1000.0], [-1000.0]])
    out = torch.full((N,), math.nan, dtype=torch.float64, device=DEVICE)
    expected, given = logits.logsumexp(-1), f"N={N}, V={V} and 2 blocks of 4 threads"
    try:
        _launch(answer, 2, 4, logits.to(DEVICE), out)
    except Mistake as mistake:
        raise Mistake(f"{mistake}\n  given: {given}; the last two rows are near ±1,000") from None
    if out.isnan().all():
        fault = "`out` holds only NaN, as it did at the start. A kernel must write its results"
        raise Mistake(f"{fault} there, and not add to what it finds.", given)
    compare("out", out, expected, axes="i", given=given, tolerance=1e-7, absolute=1e-4)


@kernel_exercise
def tall_beta_kernel(answer: Answer, seed: int, runs: Runs) -> None:
    T, U = draw_sizes(seed, T=(2, 3), U=(4, 6))
    batch = random_batch(1, T, U, 4, seed=seed, dtype=torch.float64)
    log_probs = batch.logits[0].log_softmax(-1)
    blank, label = log_probs[:, :, 0], log_probs[:, torch.arange(U), batch.targets[0]]
    tables = [x.contiguous().to(DEVICE) for x in (blank, label)]
    expected = inspect_rnnt(*batch, blank=0)[0].beta
    for threads in 3, 2, U + 3:
        beta = torch.full((T + 1, U + 1), -math.inf, dtype=torch.float64, device=DEVICE)
        beta[T, U] = 0.0
        _launch(answer, 1, threads, *tables, beta)
        run, given = runs[-1] if runs else None, f"T={T}, U={U}, {threads} threads"
        compare("beta", beta, expected, axes="tu", backwards=True, given=given)
        if run and run.barriers[0] > T + U:
            fault = f"beta is right, but takes {run.barriers[0]} barriers; {T + U} will do."
            raise Mistake(fault, given)
        if run and run.users(list(inspect.signature(answer.function.py_func).parameters)[-1]) < 2:
            raise Mistake("beta is right, but one thread did all the work.", given)


@kernel_exercise
def modified_loss(answer: Answer, seed: int, runs: Runs) -> None:
    T, U = draw_sizes(seed, T=(4, 5), U=(2, 3))
    logits, targets, _, _ = random_batch(2, T, U, 4, seed=seed, dtype=torch.float64)
    frames, tops = torch.tensor([T, T - 1]), torch.tensor([U, U - 1])
    logits[1, -1] = logits[1, :, -1] = math.nan
    batch = logits.requires_grad_(), targets, frames, tops
    expected = rnnt_loss(*batch, blank=0, topology="modified", reduction="none", backend="loops")
    (slope,) = torch.autograd.grad(expected.sum(), logits)
    result = answer(*(x.detach().to(DEVICE) for x in batch))
    losses, gradient = unpack(result, "the losses", "the gradient")
    given = f"Ts={frames.tolist()}, Us={tops.tolist()}"
    compare("losses", losses, expected, axes="b", given=given)
    compare("gradient", gradient, slope, axes="btuv", given=given, absolute=FLOAT32)
    if runs == []:
        raise Mistake("The results are right, but no kernel was launched.")
