"""The CUDA rung, on the engine's softmax: one kernel each way, and no log-probabilities stored."""

import functools
from typing import Any

import torch
from numba import cuda
from torch import Tensor

from ...lattice.autograd import loss_dtype
from ...lattice.cuda import as_table, row_launcher
from ...lattice.cuda.kernels import Kernel
from ...lattice.cuda.numbers import FORMATS
from ...lattice.cuda.primitives import device_function, from_boundary, int32, memory, stride
from ...lattice.cuda.softmax import LOADS, Teams, normaliser, row_access, team_sum, tile_writer
from . import scalars

Array = Any
token_loss = device_function(scalars.token_loss)


@functools.cache
def loss_kernel(dtype: torch.dtype, teams: Teams) -> Kernel:
    _, real, decode, _, _ = FORMATS[dtype]
    CHUNK, TEAM, zero = FORMATS[dtype].chunk, teams.size, real(0)
    (fetch_tile, read, _, STRIDE), normalise = row_access(dtype, TEAM), normaliser(dtype, TEAM)

    def loss(
        logits: Array, labels: Array, on: float, off: float, normalisers: Array, out: Array
    ) -> None:
        values = memory.local.array(CHUNK, real)
        team, lane = divmod(cuda.grid(1), TEAM)
        for row in stride(team, len(labels), cuda.gridsize(1) // TEAM):
            if labels[row] < 0:
                continue
            numbers, first = from_boundary(logits, row)
            stop, label = int32(first + logits.shape[1]), int32(first + labels[row])
            peak, log_sum = normalise(numbers, first, stop, lane)
            others = zero
            for tile in stride(lane * CHUNK, stop if off else 0, LOADS * STRIDE):
                chunks = fetch_tile(numbers, tile, first, stop)
                for load in range(LOADS):
                    at = int32(tile + load * STRIDE)
                    read(chunks[load], values)
                    for i in range(CHUNK):
                        if first <= int32(at + i) < stop and int32(at + i) != label:
                            others += values[i] - peak
            others = team_sum(others, TEAM)
            if lane == 0:
                normalisers[row][0], normalisers[row][1] = peak, log_sum
                gap, log_sum = decode(numbers[label]) - peak, log_sum + (peak - peak)  # NaN for inf
                out[row] = token_loss(on, off, gap, others, log_sum)

    return Kernel(loss, dtype, teams)


@functools.cache
def gradient_kernel(dtype: torch.dtype, teams: Teams) -> Kernel:
    _, real, _, _, exp = FORMATS[dtype]
    CHUNK, TEAM, zero = FORMATS[dtype].chunk, teams.size, real(0)
    fetch_tile, _, _, STRIDE = row_access(dtype, TEAM)

    @device_function
    def differentiate(values: Array, load: int, at: int, details: Any) -> None:
        peak, log_sum, label, on, off, factor = details
        for i in range(CHUNK):
            q = on if int32(label - at) == i else off
            values[i] = (exp(values[i] - peak - log_sum) - q) * factor

    write_tile = tile_writer(dtype, TEAM, differentiate)

    def gradient(
        logits: Array,
        labels: Array,
        on: float,
        off: float,
        normalisers: Array,
        scale: Array,
        out: Array,
    ) -> None:
        """scale * (softmax - q)."""
        team, lane = divmod(cuda.grid(1), TEAM)
        for row in stride(team, len(labels), cuda.gridsize(1) // TEAM):
            (numbers, first), (results, _) = from_boundary(logits, row), from_boundary(out, row)
            stop, label = int32(first + logits.shape[1]), int32(first + labels[row])
            factor = scale[row] if labels[row] >= 0 else zero
            # A row with no gradient is not read: its numbers count as -inf.
            read_to = int32(0) if factor == zero else stop
            for at in stride(lane * CHUNK, stop, LOADS * STRIDE):
                details = (
                    normalisers[row][0],
                    normalisers[row][1],
                    label,
                    real(on),
                    real(off),
                    factor,
                )
                chunks = fetch_tile(numbers, at, first, read_to)
                write_tile(chunks, results, (at, first, stop), details)

    return Kernel(gradient, dtype, teams)


def forward(logits: Tensor, labels: Tensor, on: float, off: float) -> tuple[Tensor, Tensor]:
    table, losses = as_table(logits), logits.new_zeros(len(logits), dtype=loss_dtype(logits))
    normalisers = losses.new_zeros(len(logits), 2)
    row_launcher(loss_kernel, table)(table, labels, on, off, normalisers, losses)
    return losses, normalisers


def gradient(
    logits: Tensor, labels: Tensor, on: float, off: float, normalisers: Tensor, scale: Tensor
) -> Tensor:
    table = as_table(logits)
    result = torch.empty_like(table)
    row_launcher(gradient_kernel, table)(table, labels, on, off, normalisers, scale, result)
    return result
