"""Runs a loss's `paths` or `loops` function as a rung.

Those functions handle one clean utterance and leave the gradient to autograd. This module gives
them what the engine's rungs have built in: batches, padding, overflow and clamping.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import starmap

import torch
from torch import Tensor

from .autograd import loss_dtype
from .cells import Cells
from .plan import Plan
from .stages import Forward, Semiring, poison
from .wavefront import Wavefront, finish_gradient

MAX_PATHS = 100_000
"""The most paths that `backend="paths"` will list for one utterance."""

Reference = Callable[[int, Tensor], Tensor]
"""Maps b and that utterance's float64 logits, (T_b, R, V), to its log-likelihood."""


class SlowRung(Wavefront):
    """A rung whose sums and gradients come from one loss's own function, and not from stages."""

    def __init__(self, name: str, reference: Reference) -> None:
        super().__init__(name)
        self.reference = reference

    def forward(self, plan: Plan, logits: Tensor, *, flow: bool) -> Forward:
        if self.name == "paths":
            self.refuse_too_many_paths(plan)
        cells = Cells(plan, logits.device)
        rows = logits[:, :, : plan.width]
        rows = rows.masked_fill(~cells.real_rows(rows), 0.0).cpu().double()
        log_totals, slopes = rows.new_empty(len(rows)), torch.zeros_like(rows)
        for b, frames in enumerate(plan.frames.tolist()):
            with torch.inference_mode(False), torch.set_grad_enabled(flow):
                utterance = rows[b, :frames].clone().requires_grad_(flow)
                log_total = self.reference(b, utterance)
                found = flow and log_total.isfinite() and torch.autograd.grad(log_total, utterance)
            log_totals[b] = log_total.detach()
            if found:
                slopes[b, :frames] = found[0]
        like = logits.device, loss_dtype(logits)
        return Forward(log_totals.to(*like), cells.find_overflow(logits), (slopes.to(*like),))

    def backward(
        self, plan: Plan, logits: Tensor, saved: tuple[Tensor, ...], scale: Tensor, clamp: float
    ) -> Tensor:
        (slopes,) = saved
        return finish_gradient(Cells(plan, logits.device), logits, 0.0 - slopes, scale, clamp)

    def sum_paths(self, plan: Plan, scores: Tensor, semiring: Semiring) -> tuple[Tensor, Tensor]:
        """The occupancy is the slope of the log of the total."""
        if semiring != "log":
            raise ValueError(f'backend="{self.name}" only sums paths, but semiring is {semiring!r}')
        log_total, overflow, (slopes,) = self.forward(plan, scores, flow=True)
        assert slopes is not None
        return poison(log_total, overflow), Cells(plan, scores.device).poison(slopes, overflow)

    def refuse_too_many_paths(self, plan: Plan) -> None:
        """Count the paths with one sweep in which every arc weighs 1, before anyone lists them."""
        cells = Cells(plan.unbiased(), torch.device("cpu"))
        ones = cells.to_fronts(torch.zeros(*cells.real.shape, len(plan.steps)))
        log_counts = self.sweep(plan, ones, flow=False).log_total
        b = int(log_counts.argmax())
        if log_counts[b] > math.log(MAX_PATHS + 0.5):
            raise ValueError(
                f'backend="paths" lists at most {MAX_PATHS:,} paths, but utterance {b} has about '
                f'10^{log_counts[b] / math.log(10):.1f}; use backend="loops" or "auto"'
            )


def slow_rungs(references: Mapping[str, Reference] | None) -> Iterator[SlowRung]:
    return starmap(SlowRung, (references or {}).items())
