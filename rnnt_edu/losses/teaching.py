"""What the teaching kernels share: a sum in log space, and the tensors around a launch."""

import math
from typing import Any

import torch
from numba import cuda
from torch import Tensor

from ..lattice.cuda.device import SIMULATED

Array = Any
MAX_THREADS = 1024

row_kernel = cuda.jit if SIMULATED else cuda.jit(launch_bounds=MAX_THREADS)
"""`cuda.jit` for a thread to each row. A block shares 65,536 registers, so the compiler must know
how large it may be, or the launch fails just short of the limit."""


@cuda.jit(device=True)
def log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    if low == -math.inf:
        return high
    return high + math.log1p(math.exp(low - high))


def start_tables(frames: Tensor, tops: Tensor, T: int, rows: int) -> tuple[Tensor, Tensor]:
    """alpha and beta, (B, T+1, rows): log 1 at the start and at the end, and log 0 elsewhere."""
    if rows > MAX_THREADS:
        raise ValueError(f"the lattice has {rows} rows, but a block has {MAX_THREADS} threads")
    alpha = frames.new_full((len(frames), T + 1, rows), -math.inf, dtype=torch.float64)
    beta = alpha.clone()
    alpha[:, 0, 0] = 0.0
    beta[torch.arange(len(frames)), frames, tops] = 0.0
    return alpha, beta


def through_softmax(log_probs: Tensor, flow: Tensor) -> Tensor:
    """The gradient at the logits, from the occupancy that flows through each class."""
    return log_probs.exp() * flow.sum(-1, keepdim=True) - flow
