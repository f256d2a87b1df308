"""A saving for lattices like CTC's, in which every arc into a row reads the same logit.

The row is then a *state* of a hidden Markov model, with one score in each frame. So stages 1 and 3
can work on one number for each node, and not K. The arcs are spelt out only for the sweep, an
utterance at a time, in memory that stays in the cache.
"""

import math
from typing import Any

import numpy as np

from ..description import NO_ARC
from ..plan import DU, Plan
from ..scalars import LOG
from .fronts import get, pour_flow, put, sweep_beta
from .jit import helper, kernel, kernel_with_scratch
from .places import arc_bias, rows_that_land
from .simd import LANES, full, load
from .threads import Schedule, my_items

Array = Any
_STAY = np.array([[1, 0, 1, 0]]), np.zeros((1, 2)), np.ones((1, 1))


def find_states(plan: Plan) -> np.ndarray | None:
    """(B, 1, 1, top+1) each state's class, for a lattice whose nodes share their frame's logits.

    None unless it is of that kind, with no band, no second softmax and frames for fronts.
    """
    B, S, _, rows = plan.classes.shape
    if plan.skew or S > 1 or plan.width != rows or plan.start.any():
        return None
    states = np.full((B, 1, 1, rows), NO_ARC)
    return states if _arcs_agree(plan, states) else None


def plan_of_states(plan: Plan, states: np.ndarray) -> Plan:
    """The same nodes, with one kind of arc, whose weight is the score of the node's state."""
    steps, biases, scales = _STAY
    return plan._replace(classes=states, steps=steps, biases=biases, gradient_scales=scales)


def within_reach(plan: Plan) -> Plan:
    """The plan without the rows that no path has had time to climb to."""
    highest = np.arange(plan.sizes.shape[1]) * plan.steps[:, DU].max()
    return plan._replace(sizes=np.minimum(plan.sizes, highest + 1))


@kernel
def _arcs_agree(plan: Plan, states: Array) -> bool:
    for b in range(len(states)):
        for k in range(len(plan.steps)):
            for u in range(plan.tops[b] + 1 - plan.steps[k, DU]):
                own, landing = plan.classes[b, 0, k, u], (b, 0, 0, u + plan.steps[k, DU])
                if own != NO_ARC:
                    if states[landing] not in (NO_ARC, own) or plan.gradient_scales[0, k] != 1:
                        return False
                    states[landing] = own
    return True


@helper
def spell_out(plan: Plan, b: int, by_state: Array, masks: Array, weights: Array) -> None:
    """Each arc's weight: the score of the state that it lands in, plus its bias and its mask."""
    for k in range(len(plan.steps)):
        masks[k] = -math.inf
        for u in range(plan.tops[b] + 1):
            if plan.classes[b, 0, k, u] != NO_ARC:
                masks[k, u] = 0.0
    for t in range(plan.frames[b] + 1):
        for k in range(len(plan.steps)):
            low, high = rows_that_land(plan, b, t, k)
            bias = full(weights, arc_bias(plan, b, t, k) if low < high else -math.inf)
            for j in range(0, plan.sizes[b, t], LANES):
                score = load(by_state[t, 0], j + plan.steps[k, DU], -math.inf)
                put(weights[t], k, j, score + bias + get(masks, k, j))


@helper
def sum_arriving(plan: Plan, b: int, occupancy: Array, by_state: Array) -> None:
    """The flow into each state, in place of its score."""
    for t in range(plan.frames[b]):
        for j in range(0, plan.tops[b] + 1, LANES):
            inflow = full(by_state, 0.0)
            for k in range(len(plan.steps)):
                inflow += load(occupancy[t, k, : plan.sizes[b, t]], j - plan.steps[k, DU], 0.0)
            put(by_state[t], 0, j, inflow)


@kernel_with_scratch
def sweep_states(plan: Plan, by_state: Array, flow: bool, out: Array, schedule: Schedule) -> None:
    """Stage 2, on the weights (B, N, 1, J) of `plan_of_states`."""
    (_, N, _, J), K = by_state.shape, len(plan.steps)
    weights, masks = np.empty((N, K, J), by_state.dtype), np.empty((K, J), by_state.dtype)
    beta, onward = np.empty((N, J)), np.empty((K, J))
    for b in my_items(schedule):
        spell_out(plan, b, by_state[b], masks, weights)
        sweep_beta(plan, b, weights, weights, LOG, beta, onward)
        out[b] = beta[0, 0]
        if flow:
            pour_flow(plan, b, weights, weights, False)
            sum_arriving(plan, b, weights, by_state[b])
