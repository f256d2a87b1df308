"""CTC's best path, in far less memory than its lattice. It is the path of `semiring="max"`.

A *front* holds, for each state, the score of the best way to spend one frame in that state and go
on to the end. It has two rows: blank i, which comes before label i, and label i. Each front
follows from the next one, with weights that are read straight from the frame's logits:

    blank[i] = weight of the blank + max(blank[i], label[i])
    label[i] = weight of label i   + max(label[i], blank[i+1], label[i+1] if it is another class)

Walking from the start, the best path always moves to the best state that it can reach. That needs
every front, and an hour of speech has 144 GB of them. So the frames are cut into *spans*:

1. Sweep from the end to the start, and keep only the first front of each span: its checkpoint.
2. Walk from the start. On entering a span, compute its fronts again from the next checkpoint.
   That is cheap: the path passes at most one label in a frame, so few states are within reach.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..description import Integers
from ..plan import Plan
from . import as_array
from .frame_weights import FrameWeights, frame_weights
from .jit import helper, inlined, kernel_with_scratch
from .maths import maximum
from .simd import LANES, convert, load, store, stretch
from .threads import Schedule, my_items, run

Array = Any

BLANK, LABEL = 0, 1
"""The rows of a front. State 2i is blank i, and state 2i + 1 is label i."""
SPARE = LANES + 1
"""Room after the last label, for the final blank and for a vector that runs over."""
AT_ONCE = 1 << 27
"""About the most labels times frames in one call. Python sees Ctrl-C only between calls."""


class Batch(NamedTuple):
    """What the kernels read."""

    weights: FrameWeights  # of the blank, and then of each label
    frames: Array  # (B,)
    lengths: Array  # (B,)
    skips: Array  # (B, U + SPARE) 0 if label i + 1 may directly follow label i, or else -inf
    span: int  # the frames from one checkpoint to the next


class Walk(NamedTuple):
    """What is known of the best paths so far."""

    log_probs: Array  # (B,)
    states: Array  # (B,) where each has got to
    frames: Array  # (2, B, U) each label's first and last frame, or -1


@helper
def get(row: Array, i: int) -> Any:
    """row[i : i + LANES]."""
    return load(stretch(row, i, LANES), 0, 0.0)


@inlined
def rows_from(front: Array, low: int) -> tuple[Array, Array]:
    """A front's blanks and labels, from number `low` on."""
    width = front.shape[1]
    return stretch(front, low, width - low), stretch(front, width + low, width - low)


@helper
def step_back(
    batch: Batch, b: int, t: int, low: int, high: int, after: Any, out: Any, picked: Array
) -> None:
    """Frame t's front from the one after it, for blanks and labels low..high.

    `after` and `out` are pairs of rows that begin at `low`. They may be the same rows.
    """
    size = max(high - low + LANES, 0) // LANES * LANES
    logits, columns, peaks, log_sums = batch.weights
    row, peak, log_sum = logits[b, t], peaks[b, t], log_sums[b, t]
    labels, skips = stretch(columns[b], 1 + low, size), stretch(batch.skips[b], low, size)
    for i in range(size):
        picked[i] = row[labels[i]]
    blank_weight = row[columns[b, 0]] - peak - log_sum
    for i in range(0, size, LANES):
        label_weight = convert(get(picked, i) - peak - log_sum, skips)
        blank, label = get(after[BLANK], i), get(after[LABEL], i)
        move_on = maximum(get(after[BLANK], i + 1), get(after[LABEL], i + 1) + get(skips, i))
        store(stretch(out[BLANK], i, LANES), 0, blank_weight + maximum(blank, label))
        store(stretch(out[LABEL], i, LANES), 0, label_weight + maximum(label, move_on))
    out[BLANK][size] = out[LABEL][size] = -math.inf  # the next step reads one further


@helper
def sweep_span(batch: Batch, b: int, n: int, checkpoints: Array, picked: Array) -> None:
    """Checkpoint n from checkpoint n + 1."""
    T, U, front = batch.frames[b], batch.lengths[b], checkpoints[n]
    for kind in (BLANK, LABEL):
        for i in range(U + SPARE):
            front[kind, i] = checkpoints[n + 1, kind, i]
    for t in range(min((n + 1) * batch.span, T) - 1, n * batch.span - 1, -1):
        # A lower state cannot reach the end in time, and the start cannot reach a higher one.
        low, high = max(U - (T - t), 0), min(t, U)
        step_back(batch, b, t, low, high, rows_from(front, low), rows_from(front, low), picked)


@kernel_with_scratch
def sweep_spans(
    batch: Batch, start: int, stop: int, checkpoints: Array, schedule: Schedule
) -> None:
    picked = np.empty(batch.skips.shape[1], batch.weights.logits.dtype)
    for b in my_items(schedule):
        for n in range(stop - 1, start - 1, -1):
            if n * batch.span < batch.frames[b]:
                sweep_span(batch, b, n, checkpoints[b], picked)


@helper
def best_move(front: Array, low: int, state: int, may_skip: bool) -> int:
    """The best of the states within one arc. Of equals, the lowest: staying comes first."""
    best, score = state, front[state % 2, state // 2 - low]
    for rival in range(state + 1, state + 2 + may_skip):
        if front[rival % 2, rival // 2 - low] > score:
            best, score = rival, front[rival % 2, rival // 2 - low]
    return best


@helper
def walk_span(batch: Batch, b: int, n: int, checkpoint: Array, walk: Walk, scratch: Any) -> None:
    """Take the walk through span n, given the checkpoint that follows it."""
    (fronts, picked), first, last = scratch, walk.frames[0, b], walk.frames[1, b]
    start, stop = n * batch.span, min((n + 1) * batch.span, batch.frames[b])
    state, low = walk.states[b], walk.states[b] // 2
    after = rows_from(checkpoint, low)
    for t in range(stop - 1, start - 1, -1):
        out, high = rows_from(fronts[t - start], 0), min(low + 1 + t - start, batch.lengths[b])
        step_back(batch, b, t, low, high, after, out, picked)
        after = out
    for t in range(start, stop):
        may_skip = state % 2 == LABEL and batch.skips[b, state // 2] == 0
        state = best_move(fronts[t - start], low, state, may_skip)
        if state % 2 == LABEL:
            last[state // 2] = t
            if first[state // 2] < 0:
                first[state // 2] = t
    walk.states[b] = state


@kernel_with_scratch
def walk_spans(
    batch: Batch, start: int, stop: int, checkpoints: Array, walk: Walk, schedule: Schedule
) -> None:
    width = min(batch.span + SPARE, batch.skips.shape[1])
    scratch = np.empty((batch.span, 2, width)), np.empty(width, batch.weights.logits.dtype)
    for b in my_items(schedule):
        for n in range(start, stop):
            if n * batch.span < batch.frames[b] and math.isfinite(walk.log_probs[b]):
                walk_span(batch, b, n, checkpoints[b, n + 1], walk, scratch)


def choose_span(T: int, U: int) -> int:
    """The checkpoints hold T * U / span labels and a span's fronts span², so make them equal."""
    return round((T * (U + SPARE)) ** (1 / 3))


def align_ctc(plan: Plan, logits: Tensor, labels: Integers, blank: int) -> tuple[Tensor, Integers]:
    """The best paths' scores (B,), and the labels' first and last frames (2, B, U).

    `labels` is (B, U), padded with the blank, and `plan` is that of their CTC lattice.
    """
    (B, U), T, lengths = labels.shape, logits.shape[1], plan.tops // 2
    classes = np.full((B, 1 + U + SPARE + 1), blank, np.uint32)
    classes[:, 1 : 1 + U] = labels
    skips = np.where(classes[:, 2:] == classes[:, 1:-1], -math.inf, 0.0)
    weights, overflow = frame_weights(plan, as_array(logits), classes)
    span = choose_span(T, U)
    batch = Batch(weights, plan.frames, lengths, skips, span)

    spans, span_work = -(-T // span), B * span * (U + SPARE)
    step = max(1, AT_ONCE // span_work)
    calls = [(n, min(n + step, spans)) for n in range(0, spans, step)]
    checkpoints = np.full((B, spans + 1, 2, U + SPARE), -math.inf)
    # After its last frame a path is in the final blank, which both end states can reach.
    checkpoints[np.arange(B), -(-plan.frames // span), BLANK, lengths] = 0
    for call in reversed(calls):
        run(sweep_spans, batch, *call, checkpoints, items=B, work=spans * span_work)

    log_probs = np.where(overflow, math.nan, checkpoints[:, 0, :, 0].max(1))
    walk = Walk(log_probs, np.zeros(B, np.int64), np.full((2, B, U), -1, np.int64))
    for call in calls:
        run(walk_spans, batch, *call, checkpoints, walk, items=B, work=B * T * (span + SPARE))
    return torch.from_numpy(log_probs.astype(weights.logits.dtype)), walk.frames
