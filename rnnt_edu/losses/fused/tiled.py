"""The fused loss's two passes. Only the two arc scores of each node live between them."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...lattice import sum_paths
from ...lattice.autograd import refuse_second_derivative
from ..checks import Transcripts, real_steps
from ..rnnt.lattice import Options, rnnt_lattice
from .joiner import Joiner

SKIPPED = {torch.float32: 1e-7, torch.float64: 1e-15}
"""The backward pass skips nodes whose occupancy is below this.

A node's gradient at the logits has an absolute sum of at most twice its occupancy, times
1 + fastemit_lambda. So that much, for each node skipped, bounds what the gradient loses.
"""


class Settings(NamedTuple):
    transcripts: Transcripts
    options: Options
    activation: str
    clamp: float | None
    backend: str


def real_nodes(transcripts: Transcripts, encoder_out: Tensor, predictor_out: Tensor) -> Tensor:
    """(B, T, U+1) which nodes are not padding."""
    frames = real_steps(transcripts.frames, encoder_out)
    return frames[:, :, None] & real_steps(transcripts.lengths + 1, predictor_out)[:, None]


class TiledLoss(torch.autograd.Function):
    """Losses (B,) from the settings, encoder_out, predictor_out, weight and bias."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, *inputs: Tensor) -> Tensor:
        transcripts, options, activation, _, backend = settings
        joiner = Joiner(activation, *inputs)
        real = real_nodes(transcripts, *inputs[:2])
        classes = transcripts.arc_classes(options.blank, real.device)
        scores = real.new_zeros(*real.shape, 2, dtype=joiner.real)
        for nodes in joiner.tiles(real):
            log_probs = joiner.forward(nodes)[1].log_softmax(1, dtype=joiner.real)
            scores[nodes] = log_probs.gather(1, classes[nodes.b, nodes.u])
        log_total, occupancy = sum_paths(
            rnnt_lattice(transcripts, options), scores, backend=backend
        )
        ctx.settings = settings
        ctx.save_for_backward(occupancy, classes, real, log_total.isnan(), *inputs)
        return 0.0 - log_total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivative()
        _, options, activation, clamp, _ = ctx.settings
        occupancy, classes, real, overflow, *inputs = ctx.saved_tensors
        joiner = Joiner(activation, *inputs)
        wanted = (occupancy.sum(3) >= SKIPPED[joiner.real]) | (real & overflow[:, None, None])
        scale, totals = upstream.masked_fill(overflow, math.nan), joiner.zero_gradients()
        flow = torch.stack(
            [occupancy[..., 0], occupancy[..., 1] * (1 + options.fastemit_lambda)], 3
        )
        with torch.autocast(real.device.type, enabled=False):
            for nodes in joiner.tiles(wanted):
                hidden, logits = joiner.forward(nodes)
                leaving = flow[nodes]
                gradient = logits.softmax(1, dtype=joiner.real).mul_(leaving.sum(1, keepdim=True))
                gradient.scatter_add_(1, classes[nodes.b, nodes.u], -leaving)
                if clamp:
                    gradient.clamp_(-clamp, clamp)
                joiner.backward(nodes, hidden, gradient.mul_(scale[nodes.b, None]), totals)
        return None, *(total.view(x.shape) for total, x in zip(totals, inputs))
