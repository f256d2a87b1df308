"""The Numba rung of `wavefront.py`. Its backward pass skips the nodes that carry no flow."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...lattice.cpu import ARC_WORK, as_array
from ...lattice.cpu.jit import helper, inlined, kernel, kernel_with_scratch
from ...lattice.cpu.maths import exp, exp_above
from ...lattice.cpu.places import frame_at
from ...lattice.cpu.simd import LANES, by_precision, full, load, prefetch, store, stretch
from ...lattice.cpu.softmax import find_peak, normalise_long
from ...lattice.cpu.threads import Schedule, my_items, run
from .wavefront import product

Array = Any


@kernel
def exponentiate(
    logits: Array, classes: Array, exps: Array, gaps: Array, schedule: Schedule
) -> None:
    """exps[b, i] = exp(row - its peak), and gaps[b, i] = row[classes[b, i]] - its peak.

    If `classes` has one row for an utterance, all its rows share it.
    """
    for item in my_items(schedule):
        b, i = frame_at(item, logits.shape[1])
        row, peak = logits[b, i], find_peak(logits[b, i])
        for v in range(0, len(row), LANES):
            gap = load(row, v, 0.0) - peak
            # A small term counts here, because the other factor may peak on its class.
            store(exps[b, i], v, exp_above(gap, by_precision(gap, 116, 866)))
        columns = classes[b, min(i, classes.shape[1] - 1)]
        for k in range(len(columns)):
            gaps[b, i, k] = row[np.uint64(columns[k])] - peak


@kernel
def join_gaps(gaps: Array, lm_gaps: Array, normalisers: Array, schedule: Schedule) -> None:
    """Turn am's gaps (B, T, U+1, 2) into log-probabilities."""
    for item in my_items(schedule):
        b, t = frame_at(item, gaps.shape[1])
        for u in range(gaps.shape[2]):
            for k in range(2):
                gaps[b, t, u, k] = gaps[b, t, u, k] + lm_gaps[b, u, k] - normalisers[b, u, t]


@helper
def find_ratios(flow: Array, sums: Array, ratios: Array) -> tuple[int, int]:
    """ratios[m, i] = -(flow out of node (i, m)) / its sum. Returns the span of m that has flow."""
    low, high = len(ratios), 0
    stretch(ratios, 0, ratios.size)[:] = 0
    for i in range(len(flow)):
        for m in range(len(ratios)):
            if flow[i, m, 0] != 0 or flow[i, m, 1] != 0:
                ratios[m, i] = -(flow[i, m, 0] + flow[i, m, 1]) / sums[i, m]
                low = min(low, m)
                high = max(high, m + 1)
    return low, high


@helper
def mix_rows(ratios: Array, others: Array, own: Array, out: Array) -> None:
    """out = own * (ratios.T @ others), for up to four rows, which share each load of `others`."""
    V = own.shape[1]
    for start in range(0, V, LANES):
        v = max(min(start, V - LANES), 0)  # the last vector may overlap the one before it
        p = q = r = s = full(own, 0.0)
        for m in range(len(ratios)):
            prefetch(others, m * V + v + 2 * LANES)  # a walk down columns is hard to foresee
            other = load(stretch(others, m * V + v, min(V, LANES)), 0, 0.0)
            p, q = p + other * ratios[m, 0], q + other * ratios[m, 1]
            r, s = r + other * ratios[m, 2], s + other * ratios[m, 3]
        for i, total in enumerate((p, q, r, s)):
            if i < len(out):
                prefetch(own, (i + 4) * V + v)
                prefetch(out, (i + 4) * V + v)
                store(out[i], v, total * load(own[i], v, 0.0))


@helper
def gradient_group(
    ratios: Array, by_node: Any, own: Array, others: Array, out: Array, item: int
) -> None:
    """The gradient of four rows i, from the nodes (i, m) that they share with the other side's."""
    upstream, classes, sums = by_node
    b, group = frame_at(item, -(-out.shape[1] // 4))
    rows = slice(4 * group, 4 * group + 4)
    flow, columns, target = upstream[b, rows], classes[b, rows], out[b, rows]
    low, high = find_ratios(flow, sums[b, rows], ratios)
    mix_rows(ratios[low:high], others[b, low:high], own[b, rows], target)
    for m in range(low, high):
        for i in range(len(flow)):
            for k in range(2):
                target[i, np.uint64(columns[i, m, k])] += flow[i, m, k]


@kernel_with_scratch
def gradient_rows(by_node: Any, own: Array, others: Array, out: Array, schedule: Schedule) -> None:
    ratios = np.empty((others.shape[1], 4), out.dtype)
    for item in my_items(schedule):
        gradient_group(ratios, by_node, own, others, out, item)


@helper
def build_node(am_row: Array, lm_row: Array, node: Any) -> None:
    """Fill in one node's logits (1, V), and their peak (1,) and rest (1,)."""
    logits, peak, rest = node
    for v in range(len(am_row)):
        logits[0, v] = am_row[v] + lm_row[v]
    normalise_long(logits, 0, len(am_row), peak, rest)


@inlined
def new_node(am: Array) -> Any:
    return np.empty((1, am.shape[2]), am.dtype), np.empty(1, am.dtype), np.empty(1, am.dtype)


@helper
def score_lost_frame(inputs: Any, classes: Array, scores: Array, item: int, node: Any) -> None:
    (lost, am, lm), (logits, peak, rest) = inputs, node
    b, t = frame_at(item, lost.shape[1])
    for u in range(lost.shape[2]):
        if lost[b, t, u]:
            build_node(am[b, t], lm[b, u], node)
            log_sum = math.log1p(rest[0])
            for k in range(2):
                scores[b, t, u, k] = logits[0, classes[b, u, k]] - peak[0] - log_sum


@kernel_with_scratch
def score_lost_frames(inputs: Any, classes: Array, scores: Array, schedule: Schedule) -> None:
    node = new_node(inputs[1])
    for item in my_items(schedule):
        score_lost_frame(inputs, classes, scores, item, node)


@helper
def lost_gradient(inputs: Any, flow: Array, to_am: Array, to_lm: Array, b: int, node: Any) -> None:
    (lost, am, lm), (logits, peak, rest) = inputs, node
    for t in range(lost.shape[1]):
        for u in range(lost.shape[2]):
            total = flow[b, t, u, 0] + flow[b, t, u, 1]
            if lost[b, t, u] and total != 0:
                build_node(am[b, t], lm[b, u], node)
                for v in range(0, am.shape[2], LANES):
                    expected = exp(load(logits[0], v, 0.0) - peak[0]) * (total / (1 + rest[0]))
                    store(to_am[b, t], v, load(to_am[b, t], v, 0.0) - expected)
                    store(to_lm[b, u], v, load(to_lm[b, u], v, 0.0) - expected)


@kernel_with_scratch
def lost_gradients(
    inputs: Any, flow: Array, to_am: Array, to_lm: Array, schedule: Schedule
) -> None:
    node = new_node(inputs[1])
    for b in my_items(schedule):
        lost_gradient(inputs, flow, to_am, to_lm, b, node)


def score_lost(lost: Tensor, am: Tensor, lm: Tensor, classes: Tensor, scores: Tensor) -> None:
    inputs, (B, T, _) = (lost.numpy(), as_array(am), as_array(lm)), am.shape
    work = int(lost.sum()) * (ARC_WORK + am.shape[2])
    run(score_lost_frames, inputs, classes.numpy(), scores.numpy(), items=B * T, work=work)


def add_lost_gradient(
    lost: Tensor, am: Tensor, lm: Tensor, upstream: Tensor, to_am: Tensor, to_lm: Tensor
) -> None:
    inputs = lost.numpy(), as_array(am), as_array(lm)
    args = inputs, upstream.numpy(), to_am.numpy(), to_lm.numpy()
    run(lost_gradients, *args, items=len(am), work=lost.numel() * am.shape[2])


def forward(am: Tensor, lm: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    (B, T, _), by_row = am.shape, classes.numpy()
    exp_am, gaps = _exponentials(am, by_row.reshape(B, 1, -1))
    exp_lm, lm_gaps = _exponentials(lm, by_row)
    sums = product(exp_lm, exp_am.mT)  # MKL is quicker with the long axis last
    gaps = gaps.reshape(B, T, -1, 2)
    run(join_gaps, gaps, lm_gaps, sums.log().numpy(), items=B * T, work=gaps.size)
    return torch.from_numpy(gaps), exp_am, exp_lm, sums.mT


def _exponentials(logits: Tensor, classes: np.ndarray) -> tuple[Tensor, np.ndarray]:
    x = as_array(logits)
    B, N, _ = x.shape
    exps, gaps = np.empty_like(x), np.empty((B, N, classes.shape[2]), x.dtype)
    run(exponentiate, x, classes, exps, gaps, items=B * N, work=x.size)
    return torch.from_numpy(exps), gaps


def backward(
    upstream: Tensor, classes: Tensor, exp_am: Tensor, exp_lm: Tensor, sums: Tensor
) -> tuple[Tensor, Tensor]:
    flow = upstream.numpy()
    by_node = flow, np.broadcast_to(classes.numpy()[:, None], flow.shape), sums.numpy()
    transposed = (table.swapaxes(1, 2) for table in by_node)
    return _gradient(exp_am, exp_lm, *by_node), _gradient(exp_lm, exp_am, *transposed)


def _gradient(own: Tensor, others: Tensor, *by_node: np.ndarray) -> Tensor:
    (B, N, V), M = own.shape, others.shape[1]
    out = np.empty_like(own.numpy())
    args = by_node, own.numpy(), others.numpy(), out
    run(gradient_rows, *args, items=B * -(-N // 4), work=B * N * M * (ARC_WORK + V // LANES))
    return torch.from_numpy(out)
