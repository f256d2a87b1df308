"""Checks for assignment 3. Each kernel gets correct input, so that the stages stand alone."""

import inspect
from typing import Any

import torch
from torch import Tensor

from ... import inspect_rnnt, rnnt_loss
from ...lattice import KernelFault
from ...lattice.cuda.device import SIMULATED, launch
from ...lattice.cuda.simulator import Run, audit
from ..checking import Mistake
from .asking import unaided
from .cases import Case

VISIBLE = [(3, 2), (2, 3)]
MORE_VISIBLE = {
    "all": [(1, 0, 11)],
    "log_softmax_kernel": [(3, 1, 12)],
    "loss_kernel": [(36, 1, 12)],
}
UNTOUCHED = 777.0

if not SIMULATED:
    raise RuntimeError("numba.cuda was imported without the simulator; restart the kernel")


class _Tables:
    """What each kernel should write for a padded batch, with NaN in the padding."""

    def __init__(self, case: Case) -> None:
        self.batch = case.batch()
        self.lengths = self.batch[2:]
        B, T, self.rows, _ = self.batch.logits.shape
        self.weights, self.flow = torch.full((2, B, T, self.rows, 2), torch.nan).double()
        self.beta = torch.full((B, T + 1, self.rows), torch.nan).double()
        for b, one in enumerate(inspect_rnnt(*self.batch, blank=case.blank)):
            self.weights[b, : one.frames, : one.top + 1] = one.weights[:-1]
            self.flow[b, : one.frames, : one.top + 1] = one.arc_occupancy[:-1]
            self.beta[b, : one.frames + 1, : one.top + 1] = one.beta


def _run(
    kernel: Any, blocks: int, threads: int, inputs: tuple, like: Tensor, sharers: int = 1
) -> Tensor:
    """The kernel's output. `sharers` threads of block 0 are meant to work on it together."""
    if not hasattr(kernel, "forall"):
        raise Mistake("This is not a kernel: keep @cuda.jit above it.")
    out = torch.full_like(like, UNTOUCHED)
    copies = [x.clone() if isinstance(x, Tensor) else x for x in inputs]
    try:
        with audit() as runs:
            unaided(launch, kernel, blocks, threads, *copies, out)
    except KernelFault as fault:
        raise Mistake(str(fault)) from None
    if sharers > 1 and (out != UNTOUCHED).any():
        _check_sharing(kernel, runs[0], shares_output=like.ndim > 1)
    return out


def _check_sharing(kernel: Any, run: Run, shares_output: bool) -> None:
    """One thread that does everything has no race, and has missed the point."""
    source, *_, output = inspect.signature(kernel.py_func).parameters
    for name in (source, output) if shares_output else (source,):
        if run.users(name) < 2:
            raise Mistake(f"Only one thread uses `{name}`. The stage asks them to share the work.")
    if not run.barriers[0]:
        raise Mistake(
            "Each thread works alone. They must use each other's results, after a barrier."
        )


def _padded(table: Tensor) -> Tensor:
    return table.masked_fill(table.isnan(), UNTOUCHED)


def weights_kernel(answer: Any, case: Case) -> None:
    tables = _Tables(case)
    logits, *rest = tables.batch
    got = _run(answer, 2, 2, (logits.log_softmax(-1), *rest, case.blank), tables.weights)
    case.expect("weights", got, _padded(tables.weights), "btuk")


def log_softmax_kernel(answer: Any, case: Case) -> None:
    classes, threads = 3 * case.U + 1, 2 ** min(case.T, 3)
    logits = case.normal(2, classes) + torch.tensor([[0.0], [1000.0]])
    case.given = f"V={classes}, {threads} threads and row 1 near 1000"
    case.kind = "more threads than classes" if threads > classes else "another size of block"
    got = _run(answer, 2, threads, (logits,), logits, min(threads, classes))
    case.expect("out", got, logits.log_softmax(1), "rv")


def beta_kernel(answer: Any, case: Case) -> None:
    tables = _Tables(case)
    got = _run(answer, 3, tables.rows, (tables.weights, *tables.lengths), tables.beta, tables.rows)
    case.expect("beta", got, _padded(tables.beta), "btu", backwards=True)


def loss_kernel(answer: Any, case: Case) -> None:
    tables = _Tables(case)
    expected = -tables.beta[:, 0, 0]
    got = _run(answer, 3, tables.rows, (tables.weights, *tables.lengths), expected, tables.rows)
    case.expect("losses", got, expected, "b")


def flow_kernel(answer: Any, case: Case) -> None:
    tables = _Tables(case)
    inputs = tables.weights, tables.beta, *tables.lengths
    got = _run(answer, 3, tables.rows, inputs, tables.flow, tables.rows)
    case.expect("flow", got, _padded(tables.flow), "btuk")


def gradient_kernel(answer: Any, case: Case) -> None:
    tables = _Tables(case)
    logits, *rest = tables.batch
    inputs = logits.log_softmax(-1), tables.flow, *rest, case.blank
    got = _run(answer, 2, 4, inputs, logits)
    logits.requires_grad_()
    rnnt_loss(logits, *rest, blank=case.blank, reduction="sum", backend="wavefront").backward()
    case.expect("gradient", got, logits.grad, "btuv")
