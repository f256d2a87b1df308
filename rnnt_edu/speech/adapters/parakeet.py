"""Parakeet's predictor and joiner, called as the package's own are."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...decoding.model import State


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
        for layer, weights in enumerate(self.lstm.all_weights):
            x, cell = torch.lstm_cell(x, tuple(state[2 * layer : 2 * layer + 2]), *weights)
            after += x, cell
        return self.output(x), tuple(after)


class SumJoiner(nn.Module):
    """Encoder and predictor vectors of one width -> logits. Leading axes broadcast."""

    def __init__(self, joint: Any) -> None:
        super().__init__()
        self.activation, self.output = joint.activation, joint.head

    def forward(self, encoded: Tensor, predicted: Tensor) -> Tensor:
        return self.output(self.activation(encoded + predicted))
