"""The multi-blank teaching kernels: RNN-T's, with a loop over the blanks.

A long arc comes from an earlier diagonal, which is finished, so it needs no new barrier.
"""

import math
from collections.abc import Sequence

import torch
from numba import cuda
from torch import Tensor

from ...lattice.cuda.device import launch
from ..teaching import Array, log_add, row_kernel, start_tables, through_softmax


@row_kernel
def alpha_kernel(
    weights: Array, targets: Array, Ts: Array, Us: Array, blank: int, durations: Array, alpha: Array
) -> None:
    """Class `blank - i` moves on `durations[i]` frames."""
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U = Ts[b], Us[b]
    for n in range(1, T + U + 1):
        t = n - u
        if 0 <= t <= T and u <= U:
            total = -math.inf
            for i in range(len(durations)):
                s = t - durations[i]
                if s >= 0:
                    total = log_add(total, alpha[b, s, u] + weights[b, s, u, blank - i])
            if u > 0 and t < T:
                total = log_add(total, alpha[b, t, u - 1] + weights[b, t, u - 1, targets[b, u - 1]])
            alpha[b, t, u] = total
        cuda.syncthreads()


@row_kernel
def beta_kernel(
    weights: Array,
    targets: Array,
    Ts: Array,
    Us: Array,
    blank: int,
    durations: Array,
    alpha: Array,
    beta: Array,
    flow: Array,
) -> None:
    """beta and, from the same terms, the occupancy of each arc."""
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U = Ts[b], Us[b]
    for n in range(T + U - 1, -1, -1):
        t = n - u
        if 0 <= t < T and u <= U and alpha[b, T, U] > -math.inf:
            arrive = alpha[b, t, u] - alpha[b, T, U]
            for i in range(len(durations)):
                if t + durations[i] <= T:
                    onward = weights[b, t, u, blank - i] + beta[b, t + durations[i], u]
                    beta[b, t, u] = log_add(beta[b, t, u], onward)
                    flow[b, t, u, blank - i] = math.exp(arrive + onward)
            if u < U:
                onward = weights[b, t, u, targets[b, u]] + beta[b, t, u + 1]
                beta[b, t, u] = log_add(beta[b, t, u], onward)
                flow[b, t, u, targets[b, u]] = math.exp(arrive + onward)
        cuda.syncthreads()


def loss_and_gradient(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    *,
    blank: int,
    big_blank_durations: Sequence[int],
    sigma: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """The losses (B,) and the gradient of their sum. It trusts its input, all on one device."""
    B, T, rows, _ = logits.shape
    alpha, beta = start_tables(logit_lengths, target_lengths, T, rows)
    log_probs = logits.detach().log_softmax(-1)
    durations, flow = targets.new_tensor([1, *big_blank_durations]), torch.zeros_like(log_probs)
    batch = log_probs - sigma, targets, logit_lengths, target_lengths, blank, durations
    launch(alpha_kernel, B, rows, *batch, alpha)
    launch(beta_kernel, B, rows, *batch, alpha, beta, flow)
    return -beta[:, 0, 0].to(logits.dtype), through_softmax(log_probs, flow)
