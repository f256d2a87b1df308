"""Where a frame's arcs are stored among the fronts, and copying scores there and back.

`plan.py` describes the fronts.
"""

import math
from typing import Any

import numpy as np

from .. import scalars
from ..plan import Plan
from .jit import helper, inlined, kernel, kernel_with_scratch
from .simd import stretch
from .threads import Schedule, my_items

Array = Any
cell, nodes_in_frame = helper(scalars.cell), helper(scalars.nodes_in_frame)
arc_bias, rows_that_land = helper(scalars.arc_bias), helper(scalars.rows_that_land)


@helper
def frame_at(item: int, T: int) -> tuple[int, int]:
    """divmod. Knowing that an index is not negative, the compiler drops its test for that."""
    return max(item // T, 0), max(item % T, 0)


@inlined
def locate(plan: Plan, b: int, t: int, scratch: Array) -> Array:
    """Where each node of frame t is stored: its offset in one utterance's (N, K, J) array."""
    places, start = stretch(scratch, 0, nodes_in_frame(plan, b, t)), plan.start[b, t]
    front_size = len(plan.steps) * plan.widest
    n, j = cell(plan, b, t, start) if len(places) else (0, 0)
    if plan.skew:  # each node is one front after the node below
        lowest = stretch(plan.lowest[b], n, len(places))
        place = n * front_size + start
        for w in range(len(places)):
            places[w] = place - lowest[w]
            place += front_size + 1
    else:  # the frame is a front
        for w in range(len(places)):
            places[w] = n * front_size + j + w
    return places


@inlined
def of_kind(values: Array, k: int) -> Array:
    """One utterance's (N, K, J) array, shifted so that a node's offset finds its arc k."""
    return stretch(values, k * values.shape[2], values.size - k * values.shape[2])


@helper
def nodes_that_land(plan: Plan, b: int, t: int, k: int, first: int, nodes: int) -> range:
    """Of so many of frame t's nodes, counted from `first`, those whose arc k lands on a node.

    Unsigned, they index quicker.
    """
    (low, high), start = rows_that_land(plan, b, t, k), plan.start[b, t] + first
    return range(np.uint64(max(low - start, 0)), np.uint64(max(min(high - start, nodes), 0)))


@kernel
def fill_utterances(values: Array, fill: float, schedule: Schedule) -> None:
    for b in my_items(schedule):
        stretch(values[b], 0, values[b].size)[:] = fill


@helper
def place_frame(plan: Plan, b: int, t: int, scores: Array, weights: Array, scratch: Array) -> bool:
    """Returns whether any of the frame's scores overflowed."""
    places, frame, overflow = locate(plan, b, t, scratch), scores[b, t], False
    for score in stretch(frame, 0, len(places) * len(plan.steps)):
        overflow |= not score < math.inf
    for k in range(len(plan.steps)):
        columns, out = plan.classes[b, 0, k, plan.start[b, t] :], of_kind(weights[b], k)
        bias = weights.dtype.type(arc_bias(plan, b, t, k))
        for w in nodes_that_land(plan, b, t, k, 0, len(places)):
            if columns[w] >= 0:
                out[places[w]] = frame[w, k] + bias
    return overflow


@kernel_with_scratch
def place_frames(
    plan: Plan, scores: Array, weights: Array, overflow: Array, schedule: Schedule
) -> None:
    """Stage 1 for scores (B, T, W, K) that need no softmax."""
    scratch = np.empty(plan.width, np.uint64)
    for item in my_items(schedule):
        b, t = frame_at(item, scores.shape[1])
        if place_frame(plan, b, t, scores, weights, scratch):
            overflow[b] = True


@helper
def collect_frame(
    plan: Plan, b: int, t: int, by_front: Array, overflow: bool, out: Array, scratch: Array
) -> None:
    places, frame = locate(plan, b, t, scratch), out[b, t]
    for k in range(len(plan.steps)):
        columns, values = plan.classes[b, 0, k, plan.start[b, t] :], of_kind(by_front[b], k)
        for w in nodes_that_land(plan, b, t, k, 0, len(places)):
            if columns[w] >= 0:
                frame[w, k] = values[places[w]]
    if overflow:
        stretch(frame, 0, len(places) * len(plan.steps))[:] = math.nan


@kernel_with_scratch
def collect_frames(
    plan: Plan, by_front: Array, overflow: Array, out: Array, schedule: Schedule
) -> None:
    """The way back, into zeros (B, T, W, K); NaN for an utterance that overflowed."""
    scratch = np.empty(plan.width, np.uint64)
    for item in my_items(schedule):
        b, t = frame_at(item, out.shape[1])
        collect_frame(plan, b, t, by_front, overflow[b], out, scratch)
