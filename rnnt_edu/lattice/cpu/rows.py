"""Stages 1 and 3 on the CPU: between rows of logits and their arcs.

Logits are a table (n, V), with a row for each node, or one that a frame's nodes share, as in CTC.
An item of work is one of the runs of `runs.py`. The normalisers are (S, 2, n): every row's peak
and rest, for each of S softmaxes. `plan.py` describes the other tables.
"""

import math
from typing import Any

import numpy as np
from numba import uint64

from ..plan import Plan
from .jit import helper, kernel_with_scratch
from .maths import log1p
from .places import arc_bias, locate, nodes_that_land, of_kind
from .runs import Run, Runs, run_at
from .simd import LANES, full, lane_sum, load, store, stretch
from .softmax import SHORT, clamp_row, normalise_long, normalise_short, write_terms
from .threads import Schedule, my_items

Array = Any


@helper
def normalise_run(
    plan: Plan, run: Run, logits: Array, normalisers: Array, done: int, side: Array
) -> int:
    """Fill in the run's normalisers. `done` and the result are where the last group ended.

    Short rows go in groups of LANES, which run on into padding or later runs. If another thread
    has that run, both write the same numbers.
    """
    V, low, high = logits.shape[1], run.row, run.row + min(run.nodes, run.rows)
    # Skip the rows that this thread's last group has done.
    groups = range(done if done - LANES <= low < done else low, high, LANES)
    for s in range(len(normalisers)):
        first, stop = plan.columns[s], plan.columns[s + 1]
        peaks, rests = normalisers[s, 0], normalisers[s, 1]
        if 4 <= stop - first <= SHORT and len(peaks) >= LANES:
            for start in groups:
                r = min(start, len(peaks) - LANES)
                found = normalise_short(stretch(logits, r * V, LANES * V), V, first, stop, side)
                store(stretch(peaks, r, LANES), 0, found[0])
                store(stretch(rests, r, LANES), 0, found[1])
        else:
            normalise_long(logits[low:high], first, stop, peaks[low:high], rests[low:high])
    return groups.start + len(groups) * LANES if len(groups) else done


@helper
def score_arcs(
    plan: Plan, run: Run, logits: Array, normalisers: Array, weights: Array, scratch: Any
) -> bool:
    """Write the weights of the run's arcs. Returns whether any of its rows overflowed."""
    b, t, first, nodes, row, _ = run
    places = stretch(locate(plan, b, t, scratch[0]), first, nodes)
    log_sums, frame = scratch[1], logits[row:]
    own_row, rows, total = run.rows > 1, min(nodes, run.rows), full(logits, 0.0)
    for s in range(len(normalisers)):
        peaks = stretch(normalisers[s, 0], row, rows)
        for r in range(0, rows, LANES):
            rests = load(stretch(normalisers[s, 1], row, rows), r, 0.0)
            store(stretch(log_sums, r, LANES), 0, log1p(rests))
            total += rests
        for k in range(len(plan.steps)):
            columns, out = plan.classes[b, s, k, plan.start[b, t] + first :], of_kind(weights[b], k)
            bias = weights.dtype.type(arc_bias(plan, b, t, k))
            landing = nodes_that_land(plan, b, t, k, first, nodes)
            if not own_row and s == 0 and plan.normalise:  # CTC's case, with its one row held ready
                shared, peak, log_sum = frame[0], peaks[0], log_sums[0]
                for w in landing:
                    if columns[w] >= 0:
                        out[places[w]] = shared[columns[w]] - peak - log_sum + bias
                continue
            for w in landing:
                if columns[w] >= 0:
                    r = w if own_row else uint64(0)
                    log_prob = frame[r, columns[w]]
                    if plan.normalise:
                        log_prob = log_prob - peaks[r] - log_sums[r]
                    # A second softmax adds to the first.
                    out[places[w]] = log_prob + (out[places[w]] if s else bias)
    return math.isnan(lane_sum(total))


@kernel_with_scratch
def score_runs(
    plan: Plan,
    runs: Runs,
    logits: Array,
    weights: Array,
    normalisers: Array,
    overflow: Array,
    schedule: Schedule,
) -> None:
    """Stage 1: reduce each row of logits to its normaliser and its arcs' log-weights."""
    scratch = np.empty(plan.width, np.uint64), np.empty(plan.width + LANES, logits.dtype)
    side, done = np.empty(SHORT * LANES, logits.dtype), 0
    for item in my_items(schedule):
        run = run_at(plan, runs, item)
        done = normalise_run(plan, run, logits, normalisers, done, side)
        if score_arcs(plan, run, logits, normalisers, weights, scratch):
            overflow[run.b] = True


@helper
def sum_leaving(
    plan: Plan, s: int, places: Array, occupancy: Array, scale: float, out: Array
) -> None:
    """out[r] = the scaled flow out of row r's nodes: one node, or all if they share the row."""
    zero = out.dtype.type(0)
    for k in range(len(plan.steps)):
        flow, factor = of_kind(occupancy, k), out.dtype.type(plan.gradient_scales[s, k] * scale)
        if len(out) == len(places):
            for w in range(len(places)):
                out[w] = flow[places[w]] * factor + (out[w] if k else zero)
            continue
        total = 0.0
        if plan.skew:
            for w in range(len(places)):
                total += flow[places[w]]
        else:  # the nodes lie side by side
            side_by_side, sums = stretch(flow, places[0], len(places)), full(flow, 0.0)
            for w in range(0, len(places), LANES):
                sums += load(side_by_side, w, 0.0)
            total += lane_sum(sums)
        out[0] = total * factor + (out[0] if k else zero)


@helper
def write_run(
    plan: Plan, run: Run, forward: Any, scale: Array, gradient: Array, is_zero: bool, scratch: Any
) -> None:
    """softmax * (flow out of the row's nodes) - (flow through each class)."""
    logits, normalisers, occupancy = forward
    b, t, first, nodes, row, rows = run
    places = stretch(locate(plan, b, t, scratch[0]), first, nodes)
    frame, out = logits[row : row + rows], gradient[row : row + rows]
    own_row, factors = rows > 1, scratch[1][: min(nodes, rows)]
    if not is_zero:
        used = len(factors) * out.shape[1]
        stretch(out, used, out.size - used)[:] = 0
    for s in range(len(normalisers)):
        peaks = stretch(normalisers[s, 0], row, len(factors))
        rests = stretch(normalisers[s, 1], row, len(factors))
        sum_leaving(plan, s, places, occupancy[b], scale[b] * plan.normalise, factors)
        for r in range(0, len(factors), LANES):
            store(scratch[1], r, load(factors, r, 0.0) / (1.0 + load(rests, r, 0.0)))
        write_terms(frame, plan.columns[s], plan.columns[s + 1], peaks, factors, out, is_zero)
        for k in range(len(plan.steps)):
            columns = plan.classes[b, s, k, plan.start[b, t] + first :]
            flow = of_kind(occupancy[b], k)
            factor = out.dtype.type(plan.gradient_scales[s, k] * scale[b])
            for w in range(len(places)):
                if flow[places[w]] != 0 and columns[w] >= 0:
                    out[uint64(w * own_row), columns[w]] -= flow[places[w]] * factor


@kernel_with_scratch
def gradient_runs(
    plan: Plan,
    runs: Runs,
    forward: Any,
    scale: Array,
    clamp: float,
    gradient: Array,
    is_zero: bool,
    schedule: Schedule,
) -> None:
    """Stage 3, from what the forward pass left: logits, normalisers and occupancy.

    If `gradient` is zero already, rows through which nothing flows are never touched.
    """
    V = gradient.shape[1]
    scratch = np.empty(plan.width, np.uint64), np.empty(plan.width + LANES, gradient.dtype)
    for item in my_items(schedule):
        run = run_at(plan, runs, item)
        write_run(plan, run, forward, scale, gradient, is_zero, scratch)
        if clamp < math.inf:
            size = min(run.nodes, run.rows) * V
            clamp_row(stretch(gradient, run.row * V, size), clamp * abs(scale[run.b]))
