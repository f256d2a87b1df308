"""The two passes of a fused loss, for any lattice and rung.

The joiner makes one tile of logits at a time, and the rung's own stages take it from there. Only
the arcs' occupancy and the rows' normalisers live between the passes.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ...lattice.autograd import refuse_second_derivative
from ...lattice.plan import Plan
from ...lattice.stages import Backend, poison
from ..checks import real_steps
from .joiner import Joiner

SKIPPED = {torch.float32: 1e-7, torch.float64: 1e-15}
"""The backward pass skips nodes whose occupancy is below this.

A node's gradient at the logits has an absolute sum of at most twice its occupancy for each softmax,
and FastEmit multiplies the tokens' part by 1 + lambda. That bounds what each skipped node loses.
"""


def real_nodes(plan: Plan, by_frame: Tensor, by_row: Tensor) -> Tensor:
    """The nodes that are not padding. The host knows how many, so a GPU need not be asked."""
    real = (
        real_steps(plan.frames, by_frame)[:, :, None] & real_steps(plan.tops + 1, by_row)[:, None]
    )
    return real.flatten().nonzero_static(size=int(plan.frames @ (plan.tops + 1)))[:, 0]


def visited_nodes(occupancy: Tensor) -> Tensor:
    """The nodes that are not skipped, from their arcs' occupancy (B, T, W, K). NaN is kept."""
    skipped = occupancy.sum(3).flatten() < SKIPPED[occupancy.dtype]
    return skipped.logical_not_().nonzero()[:, 0]


class TiledLoss(torch.autograd.Function):
    """Losses (B,). The inputs, by_frame, by_row, weight and bias, are for `make_joiner`."""

    @staticmethod
    def forward(
        ctx: Any,
        plan: Plan,
        rung: Backend[Any],
        make_joiner: Callable[..., Joiner],
        clamp: float,
        *inputs: Tensor,
    ) -> Tensor:
        joiner, tables = make_joiner(*inputs), rung.prepare(plan, inputs[0].device)
        weights, overflow, normalisers = scored = rung.unscored(tables, joiner.weight)
        for nodes in joiner.tiles(real_nodes(plan, *inputs[:2])):
            rung.score_tile(tables, joiner.forward(nodes)[1], nodes, scored)
        log_total, occupancy = rung.sweep(tables, weights, flow=any(ctx.needs_input_grad))
        ctx.rung, ctx.tables, ctx.make_joiner, ctx.clamp = rung, tables, make_joiner, clamp
        ctx.save_for_backward(occupancy, normalisers, overflow, *inputs)
        return poison((0.0 - log_total).to(weights.dtype), overflow)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivative()
        occupancy, normalisers, overflow, *inputs = ctx.saved_tensors
        rung, tables, joiner = ctx.rung, ctx.tables, ctx.make_joiner(*inputs)
        visited = visited_nodes(rung.from_fronts(tables, occupancy, overflow))
        rest = normalisers, occupancy, poison(upstream, overflow).contiguous(), ctx.clamp
        totals = joiner.zero_gradients(*ctx.needs_input_grad[-4:])
        with torch.autocast(upstream.device.type, enabled=False):
            for nodes in joiner.tiles(visited):
                hidden, logits = joiner.forward(nodes)
                gradient = rung.gradient_tile(tables, logits, nodes, *rest)
                del logits
                joiner.backward(nodes, hidden, gradient, totals)
                del hidden, gradient  # so that the next tile can have their memory
        return None, None, None, None, *totals
