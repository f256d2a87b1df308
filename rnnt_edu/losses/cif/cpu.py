"""The Numba rung: tokens are shared among threads going forward, and frames going back."""

import numba
import numpy as np
import torch
from torch import Tensor

from ...lattice.cpu import as_array
from ...lattice.cpu.jit import inlined, kernel
from ...lattice.cpu.threads import Schedule, my_items, run
from . import scalars
from .scalars import Array

fill_token = inlined(scalars.fill_token)  # so that its step is a constant
some_channels = inlined(scalars.frame_gradient)


# Reordering a dot product lets it be vectorised, and leaves NaN and inf alone.
@numba.njit(forceinline=True, fastmath={"reassoc"})
def frame_gradient(
    hidden: Array, position: Array, T: int, upstream: Array, t: int, out: Array
) -> float:
    """The step must be a constant here, or the vectors are gathered a number at a time."""
    return some_channels(hidden, position, T, upstream, t, out, 0, 1)


@kernel
def fill_tokens(hidden: Array, position: Array, Ts: Array, out: Array, schedule: Schedule) -> None:
    for item in my_items(schedule):
        b, i = divmod(item, out.shape[1])
        fill_token(hidden[b], position[b], Ts[b], i, out[b, i], 0, 1)


@kernel
def frame_gradients(
    hidden: Array,
    position: Array,
    Ts: Array,
    upstream: Array,
    to_hidden: Array,
    to_position: Array,
    schedule: Schedule,
) -> None:
    for item in my_items(schedule):
        b, t = divmod(item, hidden.shape[1])
        if t < Ts[b]:
            own = hidden[b], position[b], Ts[b], upstream[b]
            to_position[b, t] = frame_gradient(*own, t, to_hidden[b, t])


def forward(hidden: Tensor, position: Tensor, frames: Tensor, count: int) -> Tensor:
    h = as_array(hidden)
    tokens = np.zeros((len(h), count, h.shape[2]), h.dtype)
    run(
        fill_tokens,
        h,
        as_array(position),
        frames.numpy(),
        tokens,
        items=len(h) * count,
        work=h.size,
    )
    return torch.from_numpy(tokens)


def backward(
    hidden: Tensor, position: Tensor, frames: Tensor, upstream: Tensor
) -> tuple[Tensor, Tensor]:
    h = as_array(hidden)
    to_hidden, to_position = np.zeros(h.shape, h.dtype), np.zeros(position.shape)
    args = h, as_array(position), frames.numpy(), as_array(upstream), to_hidden, to_position
    run(frame_gradients, *args, items=position.numel(), work=h.size)
    return torch.from_numpy(to_hidden), torch.from_numpy(to_position)
