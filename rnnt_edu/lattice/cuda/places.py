"""Moving arc scores between the frame-by-frame layout (B, T, W, K) and the fronts."""

import math
from typing import Any

from numba import cuda

from ..plan import Plan
from .kernels import Kernel
from .nodes import arc_bias, has_arc, locate, served_by
from .primitives import raise_flag, stride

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
            if has_arc(plan, nodes, u, k):
                bias = scores.dtype.type(arc_bias(plan, nodes.b, nodes.t, k))
                weights[nodes.b][n, k, j] = scores[i][k] + bias


@Kernel
def collect(plan: Plan, by_front: Array, overflow: Array, W: int, out: Array) -> None:
    """The way back, with 0 where there is no arc, and NaN for an utterance that overflowed."""
    for i in stride(cuda.grid(1), len(out), cuda.gridsize(1)):
        nodes = served_by(plan, None, i, W)
        for arc in stride(0, nodes.arcs, 1):
            u, n, k, j = locate(plan, nodes, arc)
            value = by_front[nodes.b][n, k, j] if has_arc(plan, nodes, u, k) else 0
            out[i][k] = math.nan if overflow is not None and overflow[nodes.b] else value
        for k in stride(nodes.arcs, out.shape[1], 1):
            out[i][k] = 0
