"""Stages 1 and 3 on a GPU: between each row of logits and the arcs that it scores.

The kernels take logits (n, V). Those are all the rows of (B, T, R, V), or else the rows that
`listed` (n,) names, which lets a joiner make its logits a few at a time.
"""

import functools
import math
from typing import Any

import torch
from numba import cuda

from ..plan import Plan
from .kernels import Kernel
from .nodes import Nodes, arc_bias, divide, has_arc, locate, served_by
from .numbers import FORMATS
from .primitives import (
    device_function,
    from_boundary,
    int32,
    memory,
    raise_flag,
    stride,
    sync_team,
    uint32,
)
from .softmax import LOADS, Teams, normaliser, row_access, row_and_lane, team_sum, tile_writer

Array = Any


@functools.cache
def score_kernel(dtype: torch.dtype, teams: Teams) -> Kernel:
    """Stage 1: reduce each row of logits to its normaliser and its arcs' log-weights."""
    _, real, decode, _, _ = FORMATS[dtype]
    (TEAM, BLOCK), normalise, infinity = teams, normaliser(dtype, teams.size), real(math.inf)

    def score(
        plan: Plan,
        logits: Array,
        listed: Array,
        R: int,
        weights: Array,
        normalisers: Array,
        overflow: Array,
    ) -> None:
        i, lane = row_and_lane(cuda.blockIdx.x, cuda.threadIdx.x, TEAM, BLOCK)
        if i >= len(logits):
            return
        nodes = served_by(plan, listed, i, R)
        (numbers, lead), b = from_boundary(logits, i), nodes.b
        for s in stride(0, len(plan.columns) - 1 if nodes.arcs else 0, 1):
            first, stop = int32(lead + plan.columns[s]), int32(lead + plan.columns[s + 1])
            peak, log_sum = normalise(numbers, first, stop, lane)
            if lane == 0:
                normalisers[nodes.row][s, 0], normalisers[nodes.row][s, 1] = peak, log_sum
                if not peak + log_sum < infinity:
                    raise_flag(overflow, b)
            if not plan.normalise:
                peak, log_sum = real(0), real(0)
            for arc in stride(lane, nodes.arcs, TEAM):
                u, n, k, j = locate(plan, nodes, arc)
                if has_arc(plan, nodes, u, k):
                    logit = decode(numbers[lead + plan.classes[b][s, k, u]])
                    so_far = weights[b][n, k, j] if s else real(arc_bias(plan, b, nodes.t, k))
                    weights[b][n, k, j] = so_far + (logit - peak - log_sum)

    return Kernel(score, dtype, teams)


@functools.cache
def gradient_kernel(dtype: torch.dtype, teams: Teams) -> Kernel:
    """Stage 3: softmax * (flow out of the row's nodes) - (flow through each class).

    Each number is written once, and may replace its own logit. The flow through a tile's classes
    is gathered first in shared memory, where each thread has a column: a slot for each number.
    `clamp` may be None, which compiles it out.
    """
    _, real, _, _, exp = FORMATS[dtype]
    CHUNK, (TEAM, BLOCK), zero = FORMATS[dtype].chunk, teams, real(0)
    fetch_tile, _, write, STRIDE = row_access(dtype, TEAM)
    SLOTS, TILE = LOADS * CHUNK, LOADS * STRIDE

    @device_function
    def flow_of(plan: Plan, occupancy: Array, nodes: Nodes, s: int, arc: int) -> tuple[int, float]:
        """An arc's class and its flow."""
        u, n, k, j = locate(plan, nodes, arc)
        flow = occupancy[nodes.b][n, k, j] * real(plan.gradient_scales[s, k])
        return int32(plan.classes[nodes.b][s, k, u]), flow

    @device_function
    def bounded(value: float, clamp: Any, factor: float) -> float:
        if clamp is None:
            return value
        bound = real(clamp) * abs(factor)
        return min(max(value, -bound), bound)

    @device_function
    def differentiate(values: Array, load: int, at: int, details: Any) -> None:
        peak, expected, through, thread, clamp, factor = details
        for e in range(CHUNK):
            slot = load * CHUNK + e, thread
            value = exp(values[e] - peak) * expected - through[slot]
            values[e], through[slot] = bounded(value, clamp, factor), zero

    write_tile = tile_writer(dtype, TEAM, differentiate)

    def gradient(
        plan: Plan,
        logits: Array,
        listed: Array,
        R: int,
        normalisers: Array,
        occupancy: Array,
        scale: Array,
        clamp: Any,
        out: Array,
    ) -> None:
        values = memory.local.array(CHUNK, real)
        through, thread = cuda.shared.array((SLOTS, BLOCK), real), cuda.threadIdx.x
        i, lane = row_and_lane(cuda.blockIdx.x, thread, TEAM, BLOCK)
        if i >= len(logits):
            return
        for slot in range(SLOTS):
            through[slot, thread] = zero
        nodes = served_by(plan, listed, i, R)
        (numbers, lead), (results, _) = from_boundary(logits, i), from_boundary(out, i)
        for s in stride(0, len(plan.columns) - 1, 1):
            first, stop = int32(lead + plan.columns[s]), int32(lead + plan.columns[s + 1])
            factor = scale[nodes.b]
            own, leaving, used = (int32(0), zero), zero, False  # most have one arc at most
            for arc in stride(lane, nodes.arcs, TEAM):
                own = flow_of(plan, occupancy, nodes, s, arc)
                leaving, used = leaving + own[1], used | (own[1] != zero)
            leaving = team_sum(leaving, TEAM) if plan.normalise else zero
            # Flows of both signs may sum to zero, so the team asks that only if theirs do.
            is_idle = leaving == zero and team_sum(real(used), TEAM) == zero
            if nodes.arcs == 0 or (is_idle and not math.isnan(factor)):
                for e in range(CHUNK):
                    values[e] = zero
                for at in stride((first & -CHUNK) + lane * CHUNK, stop, STRIDE):
                    write(results, at, first, stop, values)
                continue
            peak, log_sum = normalisers[nodes.row][s, 0], normalisers[nodes.row][s, 1]
            details = peak, exp(-log_sum) * leaving * factor, through, thread, clamp, factor
            for tile in stride(first & -CHUNK, stop, TILE):
                at = int32(tile + lane * CHUNK)
                chunks = fetch_tile(numbers, at, first, stop)
                sync_team(TEAM)
                for arc in stride(lane, nodes.arcs, TEAM):
                    is_own = int32(arc + TEAM) >= nodes.arcs
                    column, flow = own if is_own else flow_of(plan, occupancy, nodes, s, arc)
                    if flow != zero and uint32(lead + column - tile) < uint32(TILE):
                        turn, place = divide(lead + column - tile, STRIDE)
                        owner, e = divide(place, CHUNK)
                        where = uint32(turn * CHUNK + e), uint32(thread - lane + owner)
                        cuda.atomic.add(through, where, flow * factor)
                sync_team(TEAM)
                write_tile(chunks, results, (at, first, stop), details)

    return Kernel(gradient, dtype, teams)
