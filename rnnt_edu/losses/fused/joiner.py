"""The joiner, run forwards and back by hand on one tile of nodes at a time."""

from collections.abc import Sequence
from types import ModuleType

from torch import Tensor

from ...lattice.autograd import loss_dtype
from ..products import linear
from .hidden import Dropout, HiddenLayer

TILE_NUMBERS = {"cpu": 1 << 19, "cuda": 1 << 24}
"""The size of a tile's widest tensor: for a CPU's cache, and to keep a GPU busy."""


def tile_size(weight: Tensor) -> int:
    """How many nodes a tile has."""
    numbers = TILE_NUMBERS.get(weight.device.type, TILE_NUMBERS["cuda"])
    # Fewer nodes than 256, and reading the weights would take longer than using them.
    return max(numbers // max(weight.shape), min(256, numbers))


class Joiner:
    """hidden @ weight.T + bias. `kernels` is the rung's module for the hidden layer."""

    def __init__(
        self, kernels: ModuleType, activation: str, dropout: Dropout, *inputs: Tensor
    ) -> None:
        by_frame, by_row, self.weight, self.bias = self.inputs = inputs
        self.kernels, self.layer = kernels, HiddenLayer(by_frame, by_row, activation, dropout)
        self.size = tile_size(self.weight)

    def tiles(self, nodes: Tensor) -> Sequence[Tensor]:
        return nodes.split(self.size) if len(nodes) else ()

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The hidden layer (n, D) and the logits (n, V)."""
        hidden = self.kernels.activate(self.layer, nodes)
        return hidden, self._linear(nodes, hidden, self.weight, self.bias)

    def zero_gradients(
        self, by_frame: bool, by_row: bool, weight: bool, bias: bool
    ) -> list[Tensor | None]:
        """A total for each input that wants one. The hidden layer's two come together."""
        wanted = by_frame or by_row, by_frame or by_row, weight, bias
        return [
            x.new_zeros(x.shape, dtype=loss_dtype(x)) if wants else None
            for x, wants in zip(self.inputs, wanted)
        ]

    def backward(
        self, nodes: Tensor, hidden: Tensor, upstream: Tensor, totals: list[Tensor | None]
    ) -> None:
        """Add what follows from the logits' gradient (n, V) to the totals."""
        to_frame, to_row, to_weight, to_bias = totals
        if to_bias is not None:
            to_bias += upstream.sum(0, dtype=to_bias.dtype)
        if to_weight is not None:
            to_weight += self._linear(nodes, upstream.T, hidden.T)
        if to_frame is not None:
            to_hidden = self._linear(nodes, upstream, self.weight.T)
            self.kernels.spread(self.layer, nodes, to_hidden, [to_frame, to_row])

    def _linear(
        self, nodes: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        return linear(x, weight, bias, recurs=len(nodes) == self.size)
