"""Checks for chapter 6. They launch the reader's kernels on a GPU, or else in the simulator."""

import inspect
import math
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from ... import inspect_rnnt, rnnt_loss
from ...examples import random_batch
from ...lattice.cuda.device import SIMULATED, launch
from ..checking import (
    Mistake,
    compare,
    unpack,
)
from .trials import FLOAT32, Answer, draw_sizes, exercise

if SIMULATED:
    from ...lattice.cuda.simulator import audit
else:
    audit = nullcontext  # type: ignore[assignment]

DEVICE = "cpu" if SIMULATED else "cuda"


def _launch(answer: Answer, blocks: int, threads: int, *args: Tensor) -> Any:
    """The simulator's `Run`. A GPU tells nothing."""
    if not hasattr(answer.function, "forall"):
        raise Mistake("This is not a kernel yet: put @cuda.jit above it.")
    with audit() as runs:
        answer.run(launch, answer.function, blocks, threads, *args)
    return runs and runs[0]


@exercise
def normaliser_kernel(answer: Answer, seed: int) -> None:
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


@exercise
def tall_beta_kernel(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(2, 3), U=(4, 6))
    batch = random_batch(1, T, U, 4, seed=seed, dtype=torch.float64)
    log_probs = batch.logits[0].log_softmax(-1)
    blank, label = log_probs[:, :, 0], log_probs[:, torch.arange(U), batch.targets[0]]
    tables = [x.contiguous().to(DEVICE) for x in (blank, label)]
    expected = inspect_rnnt(*batch, blank=0)[0].beta
    for threads in 3, 2, U + 3:
        beta = torch.full((T + 1, U + 1), -math.inf, dtype=torch.float64, device=DEVICE)
        beta[T, U] = 0.0
        run, given = _launch(answer, 1, threads, *tables, beta), f"T={T}, U={U}, {threads} threads"
        compare("beta", beta, expected, axes="tu", backwards=True, given=given)
        if run and run.barriers[0] > T + U:
            fault = f"beta is right, but takes {run.barriers[0]} barriers; {T + U} will do."
            raise Mistake(fault, given)
        if run and run.users(list(inspect.signature(answer.function.py_func).parameters)[-1]) < 2:
            raise Mistake("beta is right, but one thread did all the work.", given)


@exercise
def modified_loss(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(4, 5), U=(2, 3))
    logits, targets, _, _ = random_batch(2, T, U, 4, seed=seed, dtype=torch.float64)
    frames, tops = torch.tensor([T, T - 1]), torch.tensor([U, U - 1])
    logits[1, -1] = logits[1, :, -1] = math.nan
    batch = logits.requires_grad_(), targets, frames, tops
    expected = rnnt_loss(*batch, blank=0, topology="modified", reduction="none", backend="loops")
    (slope,) = torch.autograd.grad(expected.sum(), logits)
    with audit() as runs:
        result = answer(*(x.detach().to(DEVICE) for x in batch))
    losses, gradient = unpack(result, "the losses", "the gradient")
    given = f"Ts={frames.tolist()}, Us={tops.tolist()}"
    compare("losses", losses, expected, axes="b", given=given)
    compare("gradient", gradient, slope, axes="btuv", given=given, absolute=FLOAT32)
    if runs == []:
        raise Mistake("The results are right, but no kernel was launched.")
