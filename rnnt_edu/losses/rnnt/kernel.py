"""RNN-T's teaching kernels: the loss and its gradient in CUDA, short and untuned.

One block works on one utterance, and thread u owns row u. The block climbs the diagonals
t + u = n together, with a barrier after each. `backend="cuda"` is the tuned, general form.
"""

import math

import torch
from numba import cuda
from torch import Tensor

from ...lattice.cuda.device import launch
from ..teaching import Array, log_add, row_kernel, start_tables


@row_kernel
def alpha_kernel(
    log_probs: Array, targets: Array, Ts: Array, Us: Array, blank: int, alpha: Array
) -> None:
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U = Ts[b], Us[b]
    for n in range(1, T + U + 1):
        t = n - u
        if 0 <= t <= T and u <= U:
            by_blank = by_label = -math.inf
            if t > 0:
                by_blank = alpha[b, t - 1, u] + log_probs[b, t - 1, u, blank]
            if u > 0 and t < T:
                by_label = alpha[b, t, u - 1] + log_probs[b, t, u - 1, targets[b, u - 1]]
            alpha[b, t, u] = log_add(by_blank, by_label)
        cuda.syncthreads()  # outside the `if`: every thread of the block must arrive


@row_kernel
def beta_kernel(
    log_probs: Array, targets: Array, Ts: Array, Us: Array, blank: int, beta: Array
) -> None:
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U = Ts[b], Us[b]
    for n in range(T + U - 1, -1, -1):
        t = n - u
        if 0 <= t < T and u <= U:
            by_blank = log_probs[b, t, u, blank] + beta[b, t + 1, u]
            by_label = -math.inf
            if u < U:
                by_label = log_probs[b, t, u, targets[b, u]] + beta[b, t, u + 1]
            beta[b, t, u] = log_add(by_blank, by_label)
        cuda.syncthreads()


@row_kernel
def gradient_kernel(
    log_probs: Array,
    targets: Array,
    Ts: Array,
    Us: Array,
    blank: int,
    alpha: Array,
    beta: Array,
    gradient: Array,
) -> None:
    """One block for each frame, and one thread for each node. No node waits for another."""
    b, t = divmod(cuda.blockIdx.x, log_probs.shape[1])
    u = cuda.threadIdx.x
    if t >= Ts[b] or u > Us[b] or beta[b, 0, 0] == -math.inf:
        return
    arrive = alpha[b, t, u] - beta[b, 0, 0]
    for v in range(log_probs.shape[3]):
        step = arrive + log_probs[b, t, u, v]
        value = math.exp(step + beta[b, t, u])  # the node's occupancy, times the softmax
        if v == blank:
            value -= math.exp(step + beta[b, t + 1, u])
        if u < Us[b] and v == targets[b, u]:
            value -= math.exp(step + beta[b, t, u + 1])
        gradient[b, t, u, v] = value


def loss_and_gradient(
    logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor, *, blank: int
) -> tuple[Tensor, Tensor]:
    """The losses (B,) and the gradient of their sum. It trusts its input, all on one device."""
    B, T, rows, _ = logits.shape
    alpha, beta = start_tables(logit_lengths, target_lengths, T, rows)
    log_probs = logits.detach().log_softmax(-1)
    gradient = torch.zeros_like(log_probs)
    batch = log_probs, targets, logit_lengths, target_lengths, blank
    launch(alpha_kernel, B, rows, *batch, alpha)
    launch(beta_kernel, B, rows, *batch, beta)
    launch(gradient_kernel, B * T, rows, *batch, alpha, beta, gradient)
    return -beta[:, 0, 0].to(logits.dtype), gradient
