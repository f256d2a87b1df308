"""TDT's teaching kernels: RNN-T's, with a loop over the durations.

`weights` holds the V token log-weights and then the durations' log-probabilities. Each arc reads
one of each, and its occupancy flows back to both.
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
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U, V = Ts[b], Us[b], weights.shape[3] - len(durations)
    for n in range(1, T + U + 1):
        t = n - u
        if 0 <= t <= T and u <= U:
            for i in range(len(durations)):
                s = t - durations[i]
                if 0 <= s < t:
                    arc = weights[b, s, u, blank] + weights[b, s, u, V + i]
                    alpha[b, t, u] = log_add(alpha[b, t, u], alpha[b, s, u] + arc)
                if s >= 0 and u > 0 and t < T:
                    arc = weights[b, s, u - 1, targets[b, u - 1]] + weights[b, s, u - 1, V + i]
                    alpha[b, t, u] = log_add(alpha[b, t, u], alpha[b, s, u - 1] + arc)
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
    """beta, and the occupancy that flows through each token and each duration."""
    b, u = cuda.blockIdx.x, cuda.threadIdx.x
    T, U, V = Ts[b], Us[b], weights.shape[3] - len(durations)
    for n in range(T + U - 1, -1, -1):
        t = n - u
        if 0 <= t < T and u <= U and alpha[b, T, U] > -math.inf:
            node, own_flow = weights[b, t, u], flow[b, t, u]
            arrive, total = alpha[b, t, u] - alpha[b, T, U], -math.inf
            for i in range(len(durations)):
                lands = t + durations[i]
                for du in range(2):  # the blank, and then the label
                    if (u < U and lands < T) if du else t < lands <= T:
                        token = targets[b, u] if du else blank
                        onward = node[token] + node[V + i] + beta[b, lands, u + du]
                        total, occupancy = log_add(total, onward), math.exp(arrive + onward)
                        own_flow[token] += occupancy
                        own_flow[V + i] += occupancy
            beta[b, t, u] = total
        cuda.syncthreads()


def loss_and_gradient(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    *,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """The losses (B,) and the gradient of their sum. It trusts its input, all on one device."""
    B, T, rows, columns = logits.shape
    alpha, beta = start_tables(logit_lengths, target_lengths, T, rows)
    sizes = [columns - len(durations), len(durations)]
    log_probs = [part.log_softmax(-1) for part in logits.detach().split(sizes, -1)]
    weights = torch.cat([log_probs[0] - sigma, log_probs[1]], -1)
    flow = torch.zeros_like(weights)
    batch = weights, targets, logit_lengths, target_lengths, blank, targets.new_tensor(durations)
    launch(alpha_kernel, B, rows, *batch, alpha)
    launch(beta_kernel, B, rows, *batch, alpha, beta, flow)
    gradients = [through_softmax(*pair) for pair in zip(log_probs, flow.split(sizes, -1))]
    return -beta[:, 0, 0].to(logits.dtype), torch.cat(gradients, -1)
