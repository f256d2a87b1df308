"""Parakeet's predictor and joiner, called as the package's own are."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from ...decoding.model import State
from ...losses.products import linear

FEW_ROWS = 32
"""Up to this many rows, a search meets the same shapes again and again."""


def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return linear(x, weight, bias, recurs=x.ndim == 2 and len(x) <= FEW_ROWS)


class LSTMPredictor(nn.Module):
    """Labels (B, U) -> (B, U+1, width). Row u has seen all of the first u labels."""

    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.blank = decoder.blank_token_id
        self.embedding, self.lstm = decoder.embedding, decoder.lstm
        self.output = decoder.decoder_projector

    def forward(self, labels: Tensor) -> Tensor:
        hidden, _ = self.lstm(self.embedding(F.pad(labels, (1, 0), value=self.blank)))
        return self.output(hidden)

    def step(self, labels: Tensor, state: State | None) -> tuple[Tensor, State]:
        """One more label (N,) for a search. The state is each layer's output and cell, in turn."""
        x = self.embedding(labels)
        state = state or (x.new_zeros(len(x), self.lstm.hidden_size),) * (2 * self.lstm.num_layers)
        after: list[Tensor] = []
        # On a CPU, calling the LSTM itself would repack all its weights for this one step.
        for layer, (from_input, from_hidden, *biases) in enumerate(self.lstm.all_weights):
            hidden, cell = state[2 * layer : 2 * layer + 2]
            gates = _linear(x, from_input, biases[0]) + _linear(hidden, from_hidden, biases[1])
            let_in, keep, new, let_out = gates.chunk(4, dim=1)
            cell = keep.sigmoid() * cell + let_in.sigmoid() * new.tanh()
            x = let_out.sigmoid() * cell.tanh()
            after += x, cell
        return self.output(x), tuple(after)


class SumJoiner(nn.Module):
    """Encoder and predictor vectors of one width -> logits. Leading axes broadcast."""

    def __init__(self, joint: Any) -> None:
        super().__init__()
        self.activation, self.output = joint.activation, joint.head

    def forward(self, encoded: Tensor, predicted: Tensor) -> Tensor:
        return _linear(self.activation(encoded + predicted), self.output.weight, self.output.bias)
