"""The CUDA rung: a warp for each token or frame, with its threads striding over the channels."""

import torch
from numba import cuda
from torch import Tensor

from ...lattice.cuda import SIZES, grid_for
from ...lattice.cuda.kernels import Kernel
from ...lattice.cuda.primitives import device_function
from ...lattice.cuda.softmax import team_sum
from . import scalars
from .scalars import Array

WARP = SIZES.warp
fill_token = device_function(scalars.fill_token)
frame_gradient = device_function(scalars.frame_gradient)


@Kernel
def fill_tokens(hidden: Array, position: Array, Ts: Array, out: Array) -> None:
    warp, lane = divmod(cuda.grid(1), WARP)
    for item in range(warp, out.shape[0] * out.shape[1], cuda.gridsize(1) // WARP):
        b, i = divmod(item, out.shape[1])
        fill_token(hidden[b], position[b], Ts[b], i, out[b, i], lane, WARP)


@Kernel
def frame_gradients(
    hidden: Array, position: Array, Ts: Array, upstream: Array, to_hidden: Array, to_position: Array
) -> None:
    warp, lane = divmod(cuda.grid(1), WARP)
    for item in range(warp, hidden.shape[0] * hidden.shape[1], cuda.gridsize(1) // WARP):
        b, t = divmod(item, hidden.shape[1])
        if t < Ts[b]:
            own = hidden[b], position[b], Ts[b], upstream[b]
            total = team_sum(frame_gradient(*own, t, to_hidden[b, t], lane, WARP), WARP)
            if lane == 0:
                to_position[b, t] = total


def forward(hidden: Tensor, position: Tensor, frames: Tensor, count: int) -> Tensor:
    tokens = hidden.new_zeros(len(hidden), count, hidden.shape[2])
    fill_tokens(*grid_for(len(hidden) * count * WARP), hidden, position, frames, tokens)
    return tokens


def backward(
    hidden: Tensor, position: Tensor, frames: Tensor, upstream: Tensor
) -> tuple[Tensor, Tensor]:
    results = torch.zeros_like(hidden), torch.zeros_like(position)
    grid = grid_for(position.numel() * WARP)
    frame_gradients(*grid, hidden, position, frames, upstream, *results)
    return results
