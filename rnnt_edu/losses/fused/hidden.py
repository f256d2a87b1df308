"""The joiner's hidden layer: dropout(activation(by_frame[b, t] + by_row[b, u])).

A node is named by its place in (B, T, R), flattened. Each rung's module has three functions:

    lay_out(by_frame, by_row, weight, bias)   the joiner's inputs as the rung wants them stored
    activate(layer, nodes)                    the hidden layer (n, D) at those nodes
    spread(layer, nodes, upstream, totals)    adds what its gradient (n, D) gives the two inputs
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .scalars import LARGEST_HASH

ACTIVATIONS = {"tanh": torch.tanh, "relu": torch.relu, "gelu": F.gelu, "sigmoid": torch.sigmoid}


class Dropout(NamedTuple):
    """Channel d of a node is dropped if scramble(scramble(seed, node), d) is below the threshold.

    No mask is stored, yet both passes and all rungs find the same one, however they cut up tiles.
    """

    seed: int
    threshold: int
    gain: float
    """What multiplies the channels that are kept."""


def new_dropout(probability: float) -> Dropout:
    """The seed comes from the CPU's generator, because reading a GPU's would mean a wait."""
    seed = int(torch.randint(LARGEST_HASH, (), device="cpu")) if probability else 0
    gain = 1 / (1 - probability) if probability < 1 else 0.0
    return Dropout(seed, round(probability * LARGEST_HASH), gain)


class HiddenLayer(NamedTuple):
    by_frame: Tensor
    """(B, T, D)."""
    by_row: Tensor
    """(B, R, D)."""
    activation: str
    dropout: Dropout
