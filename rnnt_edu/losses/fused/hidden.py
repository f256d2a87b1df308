"""The joiner's hidden layer on a GPU: one kernel each way, over a list of nodes.

A node is named by its row in (B, T, R). The width D is a whole number of chunks.
"""

import functools
import math
from typing import Any

import torch
from numba import cuda

from ...lattice.cuda.kernels import Kernel
from ...lattice.cuda.nodes import divide
from ...lattice.cuda.numbers import FORMATS
from ...lattice.cuda.primitives import atomic_add, device_function, load_chunk, memory, stride
from ...lattice.cuda.softmax import row_access

Array = Any
RUN = 16
"""How many neighbouring nodes a thread takes on the way back. Most share a frame."""


@device_function
def sources(node: int, by_frame: Array, by_row: Array) -> tuple[int, int, int]:
    """(b, t, u), for inputs (B, T, D) and (B, R, D)."""
    frame, u = divide(node, by_row.shape[1])
    b, t = divide(frame, by_frame.shape[1])
    return b, t, u


@functools.cache
def activate_kernel(dtype: torch.dtype, relu: bool) -> Kernel:
    """out (n, D) = activation(by_frame[b, t] + by_row[b, u]), with a thread for each chunk."""
    real, CHUNK = FORMATS[dtype].real, FORMATS[dtype].chunk
    (_, read, write, _), zero = row_access(dtype, 1), real(0)

    def activate(by_frame: Array, by_row: Array, nodes: Array, out: Array) -> None:
        heard = memory.local.array(CHUNK, real)
        predicted = memory.local.array(CHUNK, real)
        D = out.shape[1]
        for first in stride(cuda.grid(1) * CHUNK, len(out) * D, cuda.gridsize(1) * CHUNK):
            i, at = divide(first, D)
            b, t, u = sources(nodes[i], by_frame, by_row)
            read(load_chunk(by_frame[b, t], at), heard)
            read(load_chunk(by_row[b, u], at), predicted)
            for e in range(CHUNK):
                x = heard[e] + predicted[e]
                heard[e] = (zero if x < zero else x) if relu else real(math.tanh(x))
            write(out[i], at, 0, D, heard)

    return Kernel(activate, dtype, relu)


@functools.cache
def spread_kernel(dtype: torch.dtype, relu: bool) -> Kernel:
    """Add the hidden layer's gradient (n, D), times the activation's slope, to its two inputs'."""
    _, real, decode, _, _ = FORMATS[dtype]
    zero, one = real(0), real(1)

    def spread(
        upstream: Array, hidden: Array, nodes: Array, to_frame: Array, to_row: Array
    ) -> None:
        n, D = hidden.shape
        for item in stride(cuda.grid(1), (n + RUN - 1) // RUN * D, cuda.gridsize(1)):
            run, d = divide(item, D)
            last, total = min((run + 1) * RUN, n) - 1, zero
            for i in stride(run * RUN, last + 1, 1):
                h, (b, t, u) = decode(hidden[i, d]), sources(nodes[i], to_frame, to_row)
                slope = (zero if h == zero else one) if relu else one - h * h
                part = decode(upstream[i, d]) * slope
                atomic_add(to_row[b, u], d, part)
                total += part
                if i == last or nodes[i + 1] - nodes[i] >= to_row.shape[1] - u:  # the frame ends
                    atomic_add(to_frame[b, t], d, total)
                    total = zero

    return Kernel(spread, dtype, relu)
