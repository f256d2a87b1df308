"""CTC's teaching kernels: one block for each utterance, and one thread for each state.

Every arc uses up a frame, so the block moves frame by frame, with no diagonals.
"""

import math

import torch
from numba import cuda
from torch import Tensor

from ...lattice.cuda.device import launch
from ..teaching import Array, log_add, row_kernel, start_tables, through_softmax


@row_kernel
def alpha_kernel(log_probs: Array, states: Array, Ts: Array, tops: Array, alpha: Array) -> None:
    b, s = cuda.blockIdx.x, cuda.threadIdx.x
    for t in range(Ts[b]):
        if s <= tops[b]:
            total = alpha[b, t, s]
            if s >= 1:
                total = log_add(total, alpha[b, t, s - 1])
            if s >= 2 and states[b, s] != states[b, s - 2]:
                total = log_add(total, alpha[b, t, s - 2])
            alpha[b, t + 1, s] = total + log_probs[b, t, states[b, s]]
        cuda.syncthreads()


@row_kernel
def beta_kernel(
    log_probs: Array, states: Array, Ts: Array, tops: Array, alpha: Array, beta: Array, flow: Array
) -> None:
    """beta, and the occupancy of each class at each frame."""
    b, s = cuda.blockIdx.x, cuda.threadIdx.x
    T, top = Ts[b], tops[b]
    log_total = log_add(alpha[b, T, top], alpha[b, T, top - 1] if top else -math.inf)
    for t in range(T - 1, -1, -1):
        if s <= top and log_total > -math.inf:
            for to in range(s, min(s + 2, top) + 1):
                if to < s + 2 or states[b, to] != states[b, s]:
                    onward = log_probs[b, t, states[b, to]] + beta[b, t + 1, to]
                    beta[b, t, s] = log_add(beta[b, t, s], onward)
            # Many states share a class, so their threads would race for this cell.
            occupancy = math.exp(alpha[b, t + 1, s] + beta[b, t + 1, s] - log_total)
            cuda.atomic.add(flow, (b, t, states[b, s]), occupancy)
        cuda.syncthreads()


def loss_and_gradient(
    logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor, *, blank: int
) -> tuple[Tensor, Tensor]:
    """The losses (B,) and the gradient of their sum. It trusts its input, all on one device."""
    (B, T, _), rows, tops = logits.shape, 2 * targets.shape[1] + 1, 2 * target_lengths
    states = targets.new_full((B, rows), blank)
    states[:, 1::2] = targets
    alpha, beta = start_tables(logit_lengths, tops, T, rows)
    beta[torch.arange(B), logit_lengths, (tops - 1).clamp(min=0)] = 0.0  # the second end
    log_probs = logits.detach().log_softmax(-1)
    flow = torch.zeros_like(log_probs)
    launch(alpha_kernel, B, rows, log_probs, states, logit_lengths, tops, alpha)
    launch(beta_kernel, B, rows, log_probs, states, logit_lengths, tops, alpha, beta, flow)
    return -beta[:, 0, 0].to(logits.dtype), through_softmax(log_probs, flow)
