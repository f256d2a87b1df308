"""Alpha and beta for every node of one utterance, which no rung keeps.

`Fronts` holds each arc's neighbour in a table, which suits a batch on a GPU and takes gigabytes
for one long utterance. Here a front's neighbours are slices, and only the result is held.
"""

import numpy as np
from numpy.typing import NDArray

from .plan import CROSSED, DU, Plan
from .scalars import cell, last_front


def sum_by_front(plan: Plan, weights: NDArray[np.floating], *, forwards: bool) -> NDArray:
    """(N, J) alpha, or else beta, in float64, from the arcs' log-weights (N, K, J)."""
    lowest, sizes, last = plan.lowest[0].tolist(), plan.sizes[0].tolist(), last_front(plan, 0)
    values = np.full((len(weights), plan.widest), -np.inf)
    T, top = plan.frames[0], plan.tops[0]
    ends = [(T, u) for u in range(max(top + 1 - plan.end_rows, 0), top + 1)]
    for t, u in [(0, 0)] if forwards else ends:
        values[cell(plan, 0, t, u)] = 0.0
    steps = (plan.steps[:, [CROSSED, DU]] * (-1 if forwards else 1)).tolist()
    for n in range(last + 1) if forwards else range(last, -1, -1):
        terms = np.full((len(steps) + 1, sizes[n]), -np.inf)
        terms[-1] = values[n, : sizes[n]]  # log 1 where the pass begins
        for k, (dn, du) in enumerate(steps):
            if not 0 <= (m := n + dn) <= last:
                continue
            shift = lowest[n] + du - lowest[m]
            if (low := max(-shift, 0)) < (high := min(sizes[n], sizes[m] - shift)):
                here, there = slice(low, high), slice(low + shift, high + shift)
                weight = weights[m, k, there] if forwards else weights[n, k, here]
                terms[k, here] = weight + values[m, there]
        values[n, : sizes[n]] = _log_sum(terms)
    return values


def _log_sum(terms: NDArray) -> NDArray:
    peak = terms.max(0)
    gaps = terms - np.where(peak > -np.inf, peak, 0.0)
    # Below this a term cannot change the sum, and exp is many times slower.
    return peak + np.log(np.exp(np.maximum(gaps, -100.0)).sum(0))
