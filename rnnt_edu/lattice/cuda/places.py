"""Moving arc scores between the frame-by-frame layout (B, T, W, K) and the fronts."""

import math
from typing import Any

from numba import cuda

from ..plan import Plan
from .kernels import Kernel
from .primitives import raise_flag, stride
from .rows import arc_bias, has_arc, locate, served_by

Array = Any


@Kernel
def place(plan: Plan, scores: Array, W: int, weights: Array, overflow: Array) -> None:
    """Weights from scores (B * T * W, K), with a thread for each node."""
    for i in stride(cuda.grid(1), len(scores), cuda.gridsize(1)):
        nodes = served_by(plan, None, i, W)
        for arc in stride(0, nodes.arcs, 1):
            u, n, k, j = locate(plan, nodes, arc)
            if not scores[i][k] < math.inf:
                raise_flag(overflow, nodes.b)
            if has_arc(plan, nodes.b, u, n, k, j):
                weights[nodes.b][n, k, j] = scores[i][k] + arc_bias(plan, nodes.b, nodes.t, k)


@Kernel
def collect(plan: Plan, occupancy: Array, overflow: Array, W: int, out: Array) -> None:
    """The way back, with 0 in the padding and NaN for an utterance that overflowed."""
    for i in stride(cuda.grid(1), len(out), cuda.gridsize(1)):
        nodes = served_by(plan, None, i, W)
        for arc in stride(0, nodes.arcs, 1):
            _, n, k, j = locate(plan, nodes, arc)
            out[i][k] = math.nan if overflow[nodes.b] else occupancy[nodes.b][n, k, j]
        for k in stride(nodes.arcs, out.shape[1], 1):
            out[i][k] = 0
