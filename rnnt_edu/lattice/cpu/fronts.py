"""Stage 2 on the CPU: the sweep, a vector of nodes at a time.

Only beta is swept in log space. A node's terms, divided by their sum, are the *shares* in which
the paths through that node divide among its arcs. Pouring one unit of flow in at the start and
dividing it by those shares gives each arc's occupancy, alpha * weight * beta / total, with no
second round of exp and log. One array holds the weights, then the shares, then the occupancy.

The semiring changes only how a node's arcs are joined. With onward = weight + beta where it lands:

                 beta at the node       share of arc k         flow along arc k
    LOG          log sum exp(onward)    softmax(onward)        share * inflow
    MAX          max(onward)            1 for the best         share * inflow
    EXPECTATION  sum(share * onward)    occupancy / its sum    share * inflow + change

EXPECTATION is LOG differentiated, as each log-weight grows by a little of a *cost*. Its weights are
those costs, and its beta is the cost still to come, on average. An arc that is dearer than that
draws change = occupancy * (onward - beta) from its rivals, and the changes are poured onwards. It
needs a second array, since the changes replace the costs while the shares replace the occupancy.

`convert` and `full` take an array only to copy its dtype.
"""

import math
from typing import Any

import numpy as np

from .. import scalars
from ..plan import CROSSED, Plan
from ..scalars import EXPECTATION, LOG, MAX, NEGLIGIBLE_32, NEGLIGIBLE_64
from .jit import helper, kernel_with_scratch
from .maths import exp, log1p, maximum
from .simd import LANES, by_precision, convert, full, load, store, stretch, where
from .threads import Schedule, my_items

Array = Any
cell, last_front = helper(scalars.cell), helper(scalars.last_front)
landing_shift = helper(scalars.landing_shift)


@helper
def get(table: Array, i: int, j: int) -> Any:
    """table[i, j : j + LANES]. A front is a whole number of vectors, so it needs no mask."""
    return load(stretch(table, i * table.shape[1] + j, LANES), 0, 0.0)


@helper
def put(table: Array, i: int, j: int, values: Any) -> None:
    store(stretch(table, i * table.shape[1] + j, LANES), 0, values)


@helper
def look_onward(plan: Plan, b: int, n: int, weights: Array, beta: Array, onward: Array) -> None:
    """onward[k, j] = weight + beta where it lands, for arc k out of cell j of front n."""
    for k in range(len(plan.steps)):
        m, shift = landing_shift(plan, b, n, k)
        landing = beta[m, : plan.sizes[b, m]]
        for j in range(0, plan.sizes[b, n], LANES):
            weight = convert(get(weights[n], k, j), beta)
            put(onward, k, j, weight + load(landing, j + shift, -math.inf))


@helper
def sum_onward(onward: Array, size: int, shares: Array, beta: Array) -> None:
    """Fill in a front's shares, and its beta (1, J), which is the log of the sum over k.

    Each step is a loop of its own, so that the processor can work on several vectors at once.
    """
    # Beta grows to thousands and needs float64. Gaps below the peak do not.
    for j in range(0, size, LANES):
        peak = get(onward, 0, j)
        for k in range(1, len(onward)):
            peak = maximum(peak, get(onward, k, j))
        put(beta, 0, j, peak)
        origin = where(peak == -math.inf, 0.0, peak)
        for k in range(len(onward)):
            put(shares, k, j, convert(get(onward, k, j) - origin, shares))
    for k in range(len(onward)):
        for j in range(0, size, LANES):
            put(shares, k, j, exp(get(shares, k, j)))
    for j in range(0, size, LANES):
        # The largest term is 1. It would round away the rest, and with it a loss near 0.
        best, rest = get(shares, 0, j), full(shares, 0.0)
        for k in range(1, len(onward)):
            rival = get(shares, k, j)
            rest += where(best < rival, best, rival)
            best = maximum(best, rival)
        put(beta, 0, j, get(beta, 0, j) + convert(log1p(rest), beta))
        inverse = 1.0 / (1.0 + rest)
        for k in range(len(onward)):
            put(shares, k, j, get(shares, k, j) * inverse)


@helper
def keep_best(onward: Array, size: int, shares: Array, beta: Array) -> None:
    """The same for MAX: of arcs that tie, the first gets the share."""
    for j in range(0, size, LANES):
        peak, winner = full(onward, -math.inf), full(onward, -1.0)
        for k in range(len(onward)):
            winner = where(peak < get(onward, k, j), k, winner)
            peak = maximum(peak, get(onward, k, j))
        put(beta, 0, j, peak)
        for k in range(len(onward)):
            put(shares, k, j, where(winner == k, full(shares, 1.0), 0.0))


@helper
def average_onward(onward: Array, size: int, shares: Array, changes: Array, beta: Array) -> None:
    """The same for EXPECTATION, where `shares` holds the occupancy until now.

    An arc's own change in flow is its occupancy, times how much dearer it is than the average.
    """
    for j in range(0, size, LANES):
        flow, cost = full(beta, 0.0), full(beta, 0.0)
        for k in range(len(onward)):
            used = convert(get(shares, k, j), beta)
            put(onward, k, j, where(used == 0.0, 0.0, get(onward, k, j)))  # 0 * inf is NaN
            flow, cost = flow + used, cost + used * get(onward, k, j)
        inverse = where(flow == 0.0, 0.0, 1.0 / flow)
        put(beta, 0, j, cost * inverse)
        for k in range(len(onward)):
            used = convert(get(shares, k, j), beta)
            put(changes, k, j, convert(used * (get(onward, k, j) - cost * inverse), changes))
            put(shares, k, j, convert(used * inverse, shares))


@helper
def sweep_beta(
    plan: Plan, b: int, weights: Array, shares: Array, semiring: int, beta: Array, onward: Array
) -> None:
    """Fill in beta and the shares, from the last front to the first."""
    for n in range(last_front(plan, b), -1, -1):
        look_onward(plan, b, n, weights, beta, onward)
        size, front = plan.sizes[b, n], beta[n : n + 1]
        if semiring == LOG:
            sum_onward(onward, size, shares[n], front)
        elif semiring == MAX:
            keep_best(onward, size, shares[n], front)
        else:
            average_onward(onward, size, shares[n], weights[n], front)
        # End nodes have beta = log 1.
        for u in range(max(0, plan.tops[b] + 1 - plan.end_rows), plan.tops[b] + 1):
            m, j = cell(plan, b, plan.frames[b], u)
            if m == n:
                beta[n, j] = 0.0


@helper
def pour_flow(plan: Plan, b: int, shares: Array, flows: Array, is_change: bool) -> None:
    """What flows into a node flows out of it, by its arcs' shares. `flows` may be `shares`."""
    kinds = len(plan.steps)
    # One unit enters at the start node, so its shares are its flows already. None enters beside it.
    flows[0, :, 1:] = 0.0
    for n in range(1, last_front(plan, b) + 1):
        for j in range(0, plan.sizes[b, n], LANES):
            inflow = full(flows, 0.0)
            for k in range(kinds):
                source = n - plan.steps[k, CROSSED]
                if source >= 0:
                    _, shift = landing_shift(plan, b, source, k)
                    inflow += load(flows[source, k, : plan.sizes[b, source]], j - shift, 0.0)
            if not is_change:
                negligible = by_precision(inflow, NEGLIGIBLE_32, NEGLIGIBLE_64)
                inflow = where(inflow < negligible, 0.0, inflow)
            for k in range(kinds):
                outflow = get(shares[n], k, j) * inflow
                put(flows[n], k, j, outflow + get(flows[n], k, j) if is_change else outflow)


@kernel_with_scratch
def sweep_utterances(
    plan: Plan,
    weights: Array,
    shares: Array,
    semiring: int,
    flow: bool,
    totals: Array,
    schedule: Schedule,
) -> None:
    """`shares` is `weights` itself, or for EXPECTATION the occupancy."""
    _, N, K, J = weights.shape
    beta, onward = np.empty((N, J)), np.empty((K, J))  # reused, so that they stay in the cache
    for b in my_items(schedule):
        sweep_beta(plan, b, weights[b], shares[b], semiring, beta, onward)
        totals[b] = beta[0, 0]
        if flow:
            pour_flow(plan, b, shares[b], weights[b], semiring == EXPECTATION)
