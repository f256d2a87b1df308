"""The joiner, run on one tile of nodes at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

ACTIVATIONS = {"tanh": torch.tanh, "relu": torch.relu}
COMPILED_FOR = "cpu"
"""The device whose hidden layer has a kernel of its own."""

TILE_NUMBERS = {"cpu": 1 << 19, "cuda": 1 << 24}
"""The size of a tile's widest tensor: for a CPU's cache, and to keep a GPU busy."""


def tile_size(weight: Tensor) -> int:
    """How many nodes a tile has."""
    numbers = TILE_NUMBERS.get(weight.device.type, TILE_NUMBERS["cuda"])
    # Fewer nodes than 256, and reading the weights would take longer than using them.
    return max(numbers // max(weight.shape), min(256, numbers))


class Nodes(NamedTuple):
    """A list of N lattice nodes."""

    b: Tensor
    t: Tensor
    u: Tensor


class Joiner:
    """activation(encoder_out[t] + predictor_out[u]) @ weight.T + bias, forward and back by hand."""

    def __init__(
        self,
        activation: str,
        encoder_out: Tensor,
        predictor_out: Tensor,
        weight: Tensor,
        bias: Tensor,
    ) -> None:
        self.T, self.rows = encoder_out.shape[1], predictor_out.shape[1]
        self.by_frame = encoder_out.contiguous().flatten(0, 1)
        self.by_row = predictor_out.contiguous().flatten(0, 1)
        self.weight, self.bias, self.activation = weight, bias, activation
        self.real = torch.promote_types(weight.dtype, torch.float32)

    def tiles(self, wanted: Tensor) -> Iterator[Nodes]:
        """The nodes that `wanted` (B, T, U+1) marks."""
        size = tile_size(self.weight)
        return (Nodes(*tile) for tile in wanted.nonzero().T.contiguous().split(size, 1))

    def forward(self, nodes: Nodes) -> tuple[Tensor, Tensor]:
        """The hidden layer (N, D) and the logits (N, V)."""
        frames, rows = self.indices(nodes)
        if self.weight.device.type == COMPILED_FOR:
            from .cpu import hidden_layer  # Numba is imported on first use

            hidden = hidden_layer(self.by_frame, self.by_row, frames, rows, self.activation)
        else:
            hidden = self.by_frame.index_select(0, frames).add_(self.by_row.index_select(0, rows))
            hidden = hidden.relu_() if self.activation == "relu" else hidden.tanh_()
        return hidden, torch.addmm(self.bias, hidden, self.weight.T)

    def indices(self, nodes: Nodes) -> tuple[Tensor, Tensor]:
        return nodes.b * self.T + nodes.t, nodes.b * self.rows + nodes.u

    def zero_gradients(self) -> list[Tensor]:
        """For encoder_out and predictor_out (flattened), weight and bias."""
        inputs = self.by_frame, self.by_row, self.weight, self.bias
        return [x.new_zeros(x.shape, dtype=self.real) for x in inputs]

    def backward(
        self, nodes: Nodes, hidden: Tensor, upstream: Tensor, totals: list[Tensor]
    ) -> None:
        """Add what follows from the logits' gradient (N, V) to the four totals."""
        totals[3] += upstream.sum(0)
        upstream = upstream.to(hidden.dtype)
        totals[2] += upstream.T @ hidden
        to_sum = upstream @ self.weight
        if self.activation == "relu":
            to_sum.mul_(hidden.ne_(0))
        else:  # times 1 - hidden^2, in one pass
            torch.ops.aten.tanh_backward(to_sum, hidden, grad_input=to_sum)
        to_sum = to_sum.to(self.real)
        for total, index in zip(totals, self.indices(nodes)):
            total.index_add_(0, index, to_sum)
