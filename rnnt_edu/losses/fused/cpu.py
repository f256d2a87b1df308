"""The joiner's hidden layer on the CPU, in one pass each way. torch's tanh alone takes longer."""

import math
from typing import Any

import numpy as np
import torch
from numpy.polynomial import Chebyshev, Polynomial
from torch import Tensor

from ...lattice.cpu.jit import helper, kernel
from ...lattice.cpu.maths import exp, polynomial
from ...lattice.cpu.simd import LANES, by_precision, full, load, store, stretch, where
from ...lattice.cpu.threads import Schedule, my_items, run
from . import scalars
from .hidden import ACTIVATIONS, Dropout, HiddenLayer
from .wavefront import lay_out as lay_out

Array = Any
TANH, RELU, GELU = map(list(ACTIVATIONS).index, ("tanh", "relu", "gelu"))
scramble = helper(scalars.scramble)


def _tail_series(degree: int) -> tuple[float, ...]:
    """P(normal > a) / exp(-a^2 / 2), as a polynomial in z = (a - 3) / (a + 3), for a up to 9."""

    def ratio(z: float) -> float:
        a = 3 * (1 + z) / (1 - z)
        return math.erfc(a / math.sqrt(2)) / 2 * math.exp(a * a / 2)

    series = Chebyshev.interpolate(np.vectorize(ratio), degree, [-1, 0.5])
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


TAIL_32, TAIL_64 = _tail_series(7), _tail_series(18)  # the tail is then within 4e-8 and 2e-15


@helper
def value_and_slope(x: Any, activation: int) -> tuple[Any, Any]:
    """Each is worked out from |x|, so that no exponential can overflow."""
    negative = x < 0.0
    if activation == RELU:
        return where(negative, 0.0, x), where(full(x, 0.0) < x, full(x, 1.0), 0.0)
    size = where(negative, 0.0 - x, x)
    if activation == TANH:
        small = exp(size * -2.0)
        tanh = where(negative, small - 1.0, 1.0 - small) / (1.0 + small)
        return tanh, 1.0 - tanh * tanh
    if activation == GELU:
        bell, z = exp(size * size * -0.5), (size - 3.0) / (size + 3.0)
        tail = bell * polynomial(z, by_precision(x, TAIL_32, TAIL_64), full(x, 1.0))
        below = where(negative, tail, 1.0 - tail)
        return x * below, below + x * bell * (1 / math.sqrt(2 * math.pi))
    small = exp(0.0 - size)
    large = 1.0 / (1.0 + small)
    return where(negative, small * large, large), small * large * large


@helper
def drop(values: Array, node: int, first: int, dropout: Dropout) -> None:
    """Apply a node's mask to its channels from `first` on. The compiler vectorises this loop."""
    if dropout.threshold:
        key, threshold = scramble(dropout.seed, node), np.int32(dropout.threshold)
        gain, zero = values.dtype.type(dropout.gain), values.dtype.type(0)
        for d in range(len(values)):
            values[d] *= gain if np.int32(scramble(key, first + d)) >= threshold else zero


@helper
def sources(node: int, by_frame: Array, by_row: Array) -> tuple[int, int]:
    """Where the node's two vectors begin, in the flattened inputs."""
    (_, T, D), R = by_frame.shape, by_row.shape[1]
    frame, u = divmod(node, R)
    return frame * D, (frame // T * R + u) * D


@kernel
def activate_nodes(layer: Any, nodes: Array, out: Array, schedule: Schedule) -> None:
    by_frame, by_row, activation, dropout = layer
    D = out.shape[1]
    for i in my_items(schedule):
        frame, row = sources(nodes[i], by_frame, by_row)
        heard, predicted, hidden = stretch(by_frame, frame, D), stretch(by_row, row, D), out[i]
        for d in range(0, D, LANES):
            x = load(heard, d, 0.0) + load(predicted, d, 0.0)
            store(hidden, d, value_and_slope(x, activation)[0])
        drop(hidden, nodes[i], 0, dropout)


@kernel
def spread_channels(
    layer: Any, nodes: Array, upstream: Array, totals: Any, width: int, schedule: Schedule
) -> None:
    """An item of work is `width` channels of every node, so no two threads add to one number."""
    by_frame, by_row, activation, dropout = layer
    D = upstream.shape[1]
    for item in my_items(schedule):
        first = item * width
        size = min(width, D - first)
        for i in range(len(nodes)):
            frame, row = sources(nodes[i], by_frame, by_row)
            frame, row = frame + first, row + first
            heard, to_frame = stretch(by_frame, frame, size), stretch(totals[0], frame, size)
            predicted, to_row = stretch(by_row, row, size), stretch(totals[1], row, size)
            arriving = stretch(upstream, i * D + first, size)
            drop(arriving, nodes[i], first, dropout)
            for d in range(0, size, LANES):
                x = load(heard, d, 0.0) + load(predicted, d, 0.0)
                part = load(arriving, d, 0.0) * value_and_slope(x, activation)[1]
                store(to_frame, d, load(to_frame, d, 0.0) + part)
                store(to_row, d, load(to_row, d, 0.0) + part)


def _for_kernel(layer: HiddenLayer) -> tuple[Any, ...]:
    activation = list(ACTIVATIONS).index(layer.activation)
    return layer.by_frame.numpy(), layer.by_row.numpy(), activation, layer.dropout


def activate(layer: HiddenLayer, nodes: Tensor) -> Tensor:
    hidden = layer.by_frame.new_empty(len(nodes), layer.by_frame.shape[2])
    args = _for_kernel(layer), nodes.numpy(), hidden.numpy()
    run(activate_nodes, *args, items=len(nodes), work=hidden.numel())
    return hidden


def spread(layer: HiddenLayer, nodes: Tensor, upstream: Tensor, totals: list[Tensor]) -> None:
    D = upstream.shape[1]
    width = LANES * math.ceil(D / LANES / torch.get_num_threads())
    args = _for_kernel(layer), nodes.numpy(), upstream.numpy(), tuple(x.numpy() for x in totals)
    run(spread_channels, *args, width, items=math.ceil(D / width), work=upstream.numel())
