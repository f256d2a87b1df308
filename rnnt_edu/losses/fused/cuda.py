"""The fused loss on a GPU: each tile of logits goes through the engine's own row kernels."""

import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ...lattice import cuda as rung
from ...lattice.autograd import refuse_second_derivative
from ...lattice.cuda.numbers import FORMATS
from ...lattice.plan import make_plan
from ..rnnt.lattice import rnnt_lattice
from .hidden import RUN, activate_kernel, spread_kernel
from .joiner import tile_size
from .tiled import SKIPPED, Settings, real_nodes


def losses_by_kernels(
    settings: Settings, encoder_out: Tensor, predictor_out: Tensor, weight: Tensor, bias: Tensor
) -> Tensor:
    """D and V are first made whole numbers of chunks, which matrix products want too."""
    more_V, more_D = (-size % FORMATS[weight.dtype].chunk for size in weight.shape)
    if more_V or more_D:
        encoder_out, predictor_out = (F.pad(x, (0, more_D)) for x in (encoder_out, predictor_out))
        weight = F.pad(weight, (0, more_D, 0, more_V))
        bias = F.pad(bias, (0, more_V), value=-math.inf)
    by_frame, by_row = (rung.as_table(x).view(x.shape) for x in (encoder_out, predictor_out))
    return _TiledLoss.apply(settings, by_frame, by_row, weight, bias)


def _tiles(
    nodes: Tensor, relu: bool, by_frame: Tensor, by_row: Tensor, weight: Tensor, bias: Tensor
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each tile's nodes, hidden layer and logits, in memory that the next tile will use again."""
    size, activate = min(tile_size(weight), len(nodes)), activate_kernel(weight.dtype, relu)
    hidden, logits = weight.new_empty(size, weight.shape[1]), weight.new_empty(size, len(weight))
    for tile in nodes.int().split(size) if size else ():
        if len(tile) < size:
            hidden, logits = hidden[: len(tile)], logits[: len(tile)]
        threads = hidden.numel() // FORMATS[weight.dtype].chunk
        activate(*rung.grid_for(threads), by_frame, by_row, tile, hidden)
        yield tile, hidden, torch.addmm(bias, hidden, weight.T, out=logits)


class _TiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, settings: Settings, *inputs: Tensor) -> Tensor:
        transcripts, options, activation, _, _ = settings
        by_frame, by_row, weight, _ = inputs
        real, R = real_nodes(transcripts, by_frame, by_row).flatten(), by_row.shape[1]
        plan = make_plan(rnnt_lattice(transcripts, options), by_frame.shape[1], len(weight))
        sent = rung.BACKEND.prepare(plan, weight.device)
        weights, overflow = rung.no_arcs(sent, weight.dtype)
        normalisers = weights.new_empty(len(real), 1, 2)
        count = int(transcripts.frames @ (transcripts.lengths + 1))
        nodes = real.nonzero_static(size=count)[:, 0]
        for tile, _, logits in _tiles(nodes, activation == "relu", *inputs):
            launch = rung.row_launcher(rung.score_kernel, logits)
            launch(sent, logits, tile, R, weights, normalisers, overflow)
        log_total, occupancy = rung.BACKEND.sweep(sent, weights, flow=any(ctx.needs_input_grad))
        ctx.settings, ctx.plan = settings, sent
        ctx.save_for_backward(occupancy, normalisers, overflow, *inputs)
        return (0.0 - log_total).masked_fill_(overflow, math.nan)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivative()
        occupancy, normalisers, overflow, *inputs = ctx.saved_tensors
        relu, clamp = ctx.settings.activation == "relu", float(ctx.settings.clamp or math.inf)
        weight, R = inputs[2], inputs[1].shape[1]
        flow = rung.BACKEND.from_fronts(ctx.plan, occupancy, overflow).sum(3)
        flow = F.pad(flow, (0, R - flow.shape[2])).flatten()
        nodes = (~(flow < SKIPPED[flow.dtype])).nonzero()[:, 0]  # NaN is not skipped
        scale = upstream.masked_fill(overflow, math.nan).contiguous()
        totals = [flow.new_zeros(x.shape) for x in inputs]
        to_frame, to_row, to_weight, to_bias = totals
        spread = spread_kernel(weight.dtype, relu)
        with torch.autocast(weight.device.type, enabled=False):
            for tile, hidden, logits in _tiles(nodes, relu, *inputs):
                launch = rung.row_launcher(rung.gradient_kernel, logits)
                gradient = logits  # written in their place
                launch(ctx.plan, logits, tile, R, normalisers, occupancy, scale, clamp, gradient)
                to_bias += gradient.sum(0, dtype=to_bias.dtype)
                to_weight += gradient.T @ hidden
                grid = rung.grid_for(math.ceil(len(tile) / RUN) * hidden.shape[1])
                spread(*grid, gradient @ weight, hidden, tile, to_frame, to_row)
        return None, *totals
