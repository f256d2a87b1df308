"""Stage 1 without its table of arcs, for logits (B, T, V) that the nodes of a frame share.

Only the softmax is done in advance. A weight is worked out when it is needed, by the same
arithmetic as in `rows.py`, so that paths which tie there tie here too.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..plan import Plan
from .jit import helper, kernel, kernel_with_scratch
from .maths import log1p
from .places import frame_at
from .rows import normalise_run
from .runs import Run
from .simd import LANES, full, lane_sum, load, store
from .softmax import SHORT
from .threads import Schedule, my_items, run

Array = Any

MOST_KEPT = 1 << 23
"""The most logits that are copied, so that long rows need not be read from memory again."""


class FrameWeights(NamedTuple):
    """Class i's weight is logits[b, t, columns[b, i]] - peaks[b, t] - log_sums[b, t]."""

    logits: Array
    columns: Array
    peaks: Array
    log_sums: Array


@helper
def keep_classes(logits: Array, classes: Array, kept: Array, item: int) -> None:
    b, t = frame_at(item, logits.shape[1])
    for i in range(kept.shape[2]):
        kept[b, t, i] = logits[b, t, 0, classes[b, i]]


@kernel_with_scratch
def normalise_frames(
    plan: Plan, logits: Array, classes: Array, normalisers: Array, kept: Array, schedule: Schedule
) -> None:
    side, done, T = np.empty(SHORT * LANES, logits.dtype), 0, logits.shape[1]
    table = logits.reshape(-1, logits.shape[3])
    for item in my_items(schedule):
        b, t = frame_at(item, T)
        if t < plan.frames[b]:
            done = normalise_run(plan, Run(b, t, 0, 1, item, 1), table, normalisers, done, side)
            keep_classes(logits, classes, kept, item)


@kernel
def finish_normalisers(frames: Array, rests: Array, overflow: Array, schedule: Schedule) -> None:
    """Replace each frame's rest (B, T) by its log_sum."""
    for b in my_items(schedule):
        row, total = rests[b, : frames[b]], full(rests, 0.0)
        for t in range(0, len(row), LANES):
            total += load(row, t, 0.0)
            store(row, t, log1p(load(row, t, 0.0)))
        overflow[b] = math.isnan(lane_sum(total))


def frame_weights(plan: Plan, logits: Array, classes: Array) -> tuple[FrameWeights, Array]:
    """The weights of `classes` (B, N), and which utterances hold NaN or +inf."""
    (B, T, V), N = logits.shape, classes.shape[1]
    keep = 4 * N <= V and B * T * N <= MOST_KEPT
    kept = np.empty((B, T, N if keep else 0), logits.dtype)
    normalisers, overflow = np.empty((1, 2, B * T), logits.dtype), np.empty(B, np.bool_)
    args = plan, logits[:, :, None], classes, normalisers, kept
    run(normalise_frames, *args, items=B * T, work=logits.size)
    peaks, rests = normalisers.reshape(2, B, T)
    run(finish_normalisers, plan.frames, rests, overflow, items=B, work=B * T)
    if not plan.normalise:
        normalisers[:] = 0
    if keep:
        logits, classes = kept, np.tile(np.arange(N, dtype=classes.dtype), (B, 1))
    return FrameWeights(logits, classes, peaks, rests), overflow
