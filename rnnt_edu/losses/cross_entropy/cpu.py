"""The Numba rung, on the engine's softmax: each row comes from memory once in each direction."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...lattice.cpu import as_array, as_tensor
from ...lattice.cpu.jit import helper, kernel
from ...lattice.cpu.simd import LANES, full, lane_sum, load
from ...lattice.cpu.softmax import normalise_long, write_terms
from ...lattice.cpu.threads import Schedule, my_items, run
from . import scalars

Array = Any
token_loss = helper(scalars.token_loss)


@helper
def sum_gaps(values: Array, peak: float) -> float:
    total = full(values, 0.0)
    for v in range(0, len(values), LANES):
        total += load(values, v, peak) - peak
    return lane_sum(total)


@kernel
def loss_rows(
    logits: Array,
    labels: Array,
    on: float,
    off: float,
    normalisers: Array,
    out: Array,
    schedule: Schedule,
) -> None:
    for i in my_items(schedule):
        row, label = logits[i], labels[i]
        if label >= 0:
            normalise_long(logits[i : i + 1], 0, len(row), normalisers[i, 0], normalisers[i, 1])
            peak, log_sum = normalisers[i, 0, 0], math.log1p(normalisers[i, 1, 0])
            others = sum_gaps(row[:label], peak) + sum_gaps(row[label + 1 :], peak) if off else 0.0
            out[i] = token_loss(on, off, row[label] - peak, others, log_sum)


@kernel
def gradient_rows(
    logits: Array,
    labels: Array,
    on: float,
    off: float,
    normalisers: Array,
    scale: Array,
    factors: Array,
    out: Array,
    schedule: Schedule,
) -> None:
    """scale * (softmax - q), where `factors` is scale over each row's sum."""
    for i in my_items(schedule):
        if labels[i] >= 0 and scale[i] != 0:
            row, one = out[i], slice(i, i + 1)
            write_terms(logits[one], 0, len(row), normalisers[i, 0], factors[one], out[one], True)
            at_label, floor = row[labels[i]] - on * scale[i], out.dtype.type(off * scale[i])
            for v in range(len(row) if off else 0):
                row[v] -= floor
            row[labels[i]] = at_label


def forward(logits: Tensor, labels: Tensor, on: float, off: float) -> tuple[Tensor, Tensor]:
    x = as_array(logits)
    normalisers, losses = np.zeros((len(x), 2, 1), x.dtype), np.zeros(len(x), x.dtype)
    run(loss_rows, x, labels.numpy(), on, off, normalisers, losses, items=len(x), work=x.size)
    return torch.from_numpy(losses), torch.from_numpy(normalisers)


def gradient(
    logits: Tensor, labels: Tensor, on: float, off: float, normalisers: Tensor, scale: Tensor
) -> Tensor:
    x = as_array(logits)
    result = np.zeros(x.shape, x.dtype)
    factors = as_array(scale) / (1 + normalisers.numpy()[:, 1, 0])
    args = x, labels.numpy(), on, off, normalisers.numpy(), as_array(scale), factors, result
    run(gradient_rows, *args, items=len(x), work=x.size)
    return as_tensor(result, logits.dtype)
