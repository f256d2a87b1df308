"""The joiner's hidden layer on a GPU: one kernel each way."""

import functools
import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import cuda
from torch import Tensor

from ...lattice.cuda import as_table, grid_for
from ...lattice.cuda.kernels import Kernel
from ...lattice.cuda.nodes import divide
from ...lattice.cuda.numbers import FORMATS
from ...lattice.cuda.primitives import (
    atomic_add,
    device_function,
    int32,
    load_chunk,
    memory,
    stride,
)
from ...lattice.cuda.softmax import row_access
from . import scalars
from .hidden import HiddenLayer

Array = Any
RUN = 16
"""How many neighbouring nodes a thread takes on the way back. Most share a frame."""
_scramble = device_function(scalars.scramble)


@device_function
def scramble(key: int, counter: int) -> int:
    return int32(_scramble(np.int64(key), np.int64(counter)))


@device_function
def sources(node: int, by_frame: Array, by_row: Array) -> tuple[int, int, int]:
    """(b, t, u)."""
    frame, u = divide(node, by_row.shape[1])
    b, t = divide(frame, by_frame.shape[1])
    return b, t, u


def activation_function(dtype: torch.dtype, activation: str) -> Any:
    """A device function that gives the value and the slope. The compiler drops the one not used."""
    real = FORMATS[dtype].real
    zero, half, one = real(0), real(0.5), real(1)
    root_half, bell_height = real(math.sqrt(0.5)), real(1 / math.sqrt(2 * math.pi))

    def tanh(x: float) -> tuple[float, float]:
        value = real(math.tanh(x))
        return value, one - value * value

    def relu(x: float) -> tuple[float, float]:
        return zero if x < zero else x, one if x > zero else zero

    def gelu(x: float) -> tuple[float, float]:
        below = half + half * real(math.erf(x * root_half))
        return x * below, below + x * bell_height * real(math.exp(-half * x * x))

    def sigmoid(x: float) -> tuple[float, float]:
        small = real(math.exp(-abs(x)))
        large = one / (one + small)
        return small * large if x < zero else large, small * large * large

    functions = {"tanh": tanh, "relu": relu, "gelu": gelu, "sigmoid": sigmoid}
    return device_function(functions[activation])


@functools.cache
def activate_kernel(dtype: torch.dtype, activation: str) -> Kernel:
    """out (n, D) is the hidden layer, with a thread for each chunk."""
    real, CHUNK = FORMATS[dtype].real, FORMATS[dtype].chunk
    (_, read, write, _), zero = row_access(dtype, 1), real(0)
    value_and_slope = activation_function(dtype, activation)

    def activate(
        by_frame: Array,
        by_row: Array,
        seed: int,
        threshold: int,
        gain: float,
        nodes: Array,
        out: Array,
    ) -> None:
        values = memory.local.array(CHUNK, real)
        predicted = memory.local.array(CHUNK, real)
        D, kept = out.shape[1], real(gain)
        for first in stride(cuda.grid(1) * CHUNK, len(out) * D, cuda.gridsize(1) * CHUNK):
            i, at = divide(first, D)
            b, t, u = sources(nodes[i], by_frame, by_row)
            read(load_chunk(by_frame[b, t], at), values)
            read(load_chunk(by_row[b, u], at), predicted)
            for e in range(CHUNK):
                values[e] = value_and_slope(values[e] + predicted[e])[0]
            if threshold:
                key = scramble(seed, nodes[i])
                for e in range(CHUNK):
                    values[e] *= kept if scramble(key, at + e) >= threshold else zero
            write(out[i], at, 0, D, values)

    return Kernel(activate, dtype, activation)


@functools.cache
def spread_kernel(dtype: torch.dtype, activation: str) -> Kernel:
    """Add the hidden layer's gradient (n, D), times its slope, to its two inputs' gradients."""
    _, real, decode, _, _ = FORMATS[dtype]
    value_and_slope, zero = activation_function(dtype, activation), real(0)

    def spread(
        by_frame: Array,
        by_row: Array,
        seed: int,
        threshold: int,
        gain: float,
        nodes: Array,
        upstream: Array,
        to_frame: Array,
        to_row: Array,
    ) -> None:
        (n, D), kept = upstream.shape, real(gain)
        for item in stride(cuda.grid(1), (n + RUN - 1) // RUN * D, cuda.gridsize(1)):
            run, d = divide(item, D)
            last, total = min((run + 1) * RUN, n) - 1, zero
            for i in stride(run * RUN, last + 1, 1):
                b, t, u = sources(nodes[i], by_frame, by_row)
                x = decode(by_frame[b, t][d]) + decode(by_row[b, u][d])
                part = decode(upstream[i, d]) * value_and_slope(x)[1]
                if threshold:
                    part *= kept if scramble(scramble(seed, nodes[i]), d) >= threshold else zero
                atomic_add(to_row[b, u], d, part)
                total += part
                if i == last or nodes[i + 1] - nodes[i] >= to_row.shape[1] - u:  # the frame ends
                    atomic_add(to_frame[b, t], d, total)
                    total = zero

    return Kernel(spread, dtype, activation)


def lay_out(by_frame: Tensor, by_row: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    """Zeros make D and V whole numbers of chunks, which matrix products want too.

    The plan keeps the true V, so the new columns are in no softmax, and their gradient is zero.
    """
    more_V, more_D = (-size % FORMATS[weight.dtype].chunk for size in weight.shape)
    if more_D:
        by_frame, by_row = F.pad(by_frame, (0, more_D)), F.pad(by_row, (0, more_D))
    if more_V or more_D:
        weight, bias = F.pad(weight, (0, more_D, 0, more_V)), F.pad(bias, (0, more_V))
    return [as_table(by_frame).view_as(by_frame), as_table(by_row).view_as(by_row), weight, bias]


def activate(layer: HiddenLayer, nodes: Tensor) -> Tensor:
    by_frame, by_row, activation, dropout = layer
    hidden = by_frame.new_empty(len(nodes), by_frame.shape[2])
    grid = grid_for(hidden.numel() // FORMATS[hidden.dtype].chunk)
    activate_kernel(hidden.dtype, activation)(*grid, by_frame, by_row, *dropout, nodes, hidden)
    return hidden


def spread(layer: HiddenLayer, nodes: Tensor, upstream: Tensor, totals: list[Tensor]) -> None:
    by_frame, by_row, activation, dropout = layer
    grid = grid_for(math.ceil(len(nodes) / RUN) * upstream.shape[1])
    kernel = spread_kernel(upstream.dtype, activation)
    kernel(*grid, by_frame, by_row, *dropout, nodes, upstream, *totals)
