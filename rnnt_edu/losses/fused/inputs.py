"""The way from a joiner's inputs to a loss, which is the same for all three fused losses."""

import functools
import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ...lattice.backends import load_backend
from ...lattice.checks import IntegerInput, check_choice, check_clamp, check_floats, check_number
from ...lattice.plan import make_plan
from ...lattice.reference import SlowRung, slow_rungs
from ...lattice.stages import Backend
from ..checks import NodeBatch, Transcripts, check_companion, zero_padding
from ..objective import Objective
from ..reduction import check_reduction, reduce
from .hidden import ACTIVATIONS, HiddenLayer, new_dropout
from .joiner import Joiner
from .tiled import TiledLoss
from .wavefront import fire


class JoinerInputs:
    """A checked joiner."""

    def __init__(
        self,
        encoder_out: Tensor,
        predictor_out: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        activation: str,
        dropout: float,
    ) -> None:
        check_choice("activation", activation, tuple(ACTIVATIONS))
        check_number("dropout", dropout, 0, 1)
        check_floats("encoder_out", encoder_out, ("B", "T", "D"))
        check_floats("predictor_out", predictor_out, ("B", "U+1", "D"))
        check_companion("predictor_out", predictor_out, "encoder_out", encoder_out)
        check_floats("weight", weight, ("V", "D"))
        bias = weight.new_zeros(len(weight)) if bias is None else bias
        check_floats("bias", bias, ("V",))
        V, D, device = len(weight), encoder_out.shape[2], encoder_out.device
        for name, x, shape in ("weight", weight, (V, D)), ("bias", bias, (V,)):
            if (x.shape, x.device) != (shape, device):
                expected = f"(V, D={D})" if name == "weight" else f"(V={V},), as weight has,"
                raise ValueError(
                    f"{name} has shape {tuple(x.shape)} on {x.device}; "
                    f"expected {expected} on {device}"
                )
        self.tensors = encoder_out, predictor_out, weight, bias
        self.activation, self.dropout = activation, float(dropout)

    def batch(
        self, targets: IntegerInput, logit_lengths: IntegerInput, target_lengths: IntegerInput
    ) -> NodeBatch:
        encoder_out, predictor_out, weight, _ = self.tensors
        shape = *encoder_out.shape[:2], predictor_out.shape[1], len(weight)
        return NodeBatch(shape, targets, logit_lengths, target_lengths, "predictor_out")

    def loss(
        self,
        objective: Objective,
        reduction: str,
        zero_infinity: bool,
        backend: str,
        clamp: float | None = None,
    ) -> Tensor:
        check_reduction(reduction)
        check_clamp(clamp)
        encoder_out, predictor_out, weight, bias = self.tensors
        rung = load_backend(backend, weight.device, slow_rungs(objective.references))
        plan = make_plan(objective.lattice, encoder_out.shape[1], len(weight))
        dtype, dropout = self._product_dtype(rung), new_dropout(self.dropout)
        inputs = [x.to(dtype) for x in (encoder_out, predictor_out[:, : plan.width], weight, bias)]
        with torch.autocast(weight.device.type, enabled=False):
            if isinstance(rung, SlowRung):
                layer = HiddenLayer(inputs[0], inputs[1], self.activation, dropout)
                logits = F.linear(_whole_layer(layer, objective.transcripts), *inputs[2:])
                return objective.loss(logits, reduction, zero_infinity, backend, clamp)
            kernels = rung.own_part(__package__)
            make_joiner = functools.partial(Joiner, kernels, self.activation, dropout)
            bound = float(clamp or math.inf)
            losses = TiledLoss.apply(plan, rung, make_joiner, bound, *kernels.lay_out(*inputs))
        return reduce(losses, objective.transcripts.lengths, reduction, zero_infinity)

    def _product_dtype(self, rung: Backend[Any]) -> torch.dtype:
        """Half precision only on a GPU, where it is quicker, and only if asked for."""
        dtype = functools.reduce(torch.promote_types, (x.dtype for x in self.tensors))
        if not (self.tensors[0].is_cuda or rung.name == "cuda"):
            return torch.promote_types(dtype, torch.float32)
        if torch.is_autocast_enabled("cuda") and dtype != torch.float64:
            return torch.get_autocast_dtype("cuda")
        return dtype


def _whole_layer(layer: HiddenLayer, transcripts: Transcripts) -> Tensor:
    """(B, T, R, D) the hidden layer at every node, for the slow rungs."""
    by_frame = zero_padding(layer.by_frame, transcripts.frames)
    sums = by_frame[:, :, None] + zero_padding(layer.by_row, transcripts.lengths + 1)[:, None]
    nodes = torch.arange(sums[..., 0].numel(), device=sums.device).view(sums.shape[:3])
    return fire(layer, nodes, sums)
