"""The pruned loss's teaching kernels: W threads, however many labels there are.

Thread w owns column w of the band. Its node in frame t is on diagonal t + start[t] + w, so it
waits for that diagonal, works, and moves to the next frame. The band must never fall.
"""

import math

import torch
from numba import cuda
from torch import Tensor

from ...lattice.cuda.device import launch
from ..teaching import Array, log_add, row_kernel, through_softmax


@row_kernel
def alpha_kernel(
    log_probs: Array, targets: Array, Ts: Array, Us: Array, start: Array, blank: int, alpha: Array
) -> None:
    b, w, W = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    T, U, t = Ts[b], Us[b], 0
    for n in range(T + U):
        if t < T and t + start[b, t] + w == n:
            u = start[b, t] + w
            total = 0.0 if n == 0 else -math.inf
            if t > 0 and u <= U and u - start[b, t - 1] < W:
                before = u - start[b, t - 1]
                total = alpha[b, t - 1, before] + log_probs[b, t - 1, before, blank]
            if w > 0 and u <= U:
                by_label = alpha[b, t, w - 1] + log_probs[b, t, w - 1, targets[b, u - 1]]
                total = log_add(total, by_label)
            alpha[b, t, w] = total
            t += 1
        cuda.syncthreads()


@row_kernel
def beta_kernel(
    log_probs: Array,
    targets: Array,
    Ts: Array,
    Us: Array,
    start: Array,
    blank: int,
    beta: Array,
    onward: Array,
) -> None:
    """beta, and its two terms: `onward[b, t, w, v]` is class v's arc and all that follows it."""
    b, w, W = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    T, U = Ts[b], Us[b]
    t = T - 1
    while t >= 0 and start[b, t] + w > U:  # these nodes are above the lattice
        t -= 1
    for n in range(T + U - 1, -1, -1):
        if t >= 0 and t + start[b, t] + w == n:
            u = start[b, t] + w
            after = 0.0 if t == T - 1 and u == U else -math.inf
            if t < T - 1 and u >= start[b, t + 1]:
                after = beta[b, t + 1, u - start[b, t + 1]]
            beta[b, t, w] = onward[b, t, w, blank] = log_probs[b, t, w, blank] + after
            if w + 1 < W and u < U:
                by_label = log_probs[b, t, w, targets[b, u]] + beta[b, t, w + 1]
                onward[b, t, w, targets[b, u]] = by_label
                beta[b, t, w] = log_add(beta[b, t, w], by_label)
            t -= 1
        cuda.syncthreads()


def loss_and_gradient(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    *,
    band: Tensor,
    blank: int,
) -> tuple[Tensor, Tensor]:
    """The losses (B,) and the gradient of their sum, for a band that holds a path."""
    B, T, W, _ = logits.shape
    log_probs = logits.detach().log_softmax(-1)
    onward = torch.full_like(log_probs, -math.inf, dtype=torch.float64)
    alpha, beta = onward.new_full((2, B, T, W), -math.inf)
    start = band[:, :, 0].to(logits.device).contiguous()
    batch = log_probs, targets, logit_lengths, target_lengths, start, blank
    launch(alpha_kernel, B, W, *batch, alpha)
    launch(beta_kernel, B, W, *batch, beta, onward)
    log_total = beta[:, 0, 0]
    flow = (alpha[..., None] + onward - log_total[:, None, None, None]).exp()
    return -log_total.to(logits.dtype), through_softmax(log_probs, flow.to(logits.dtype))
