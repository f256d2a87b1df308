"""The two loops over frames behind `CTCPrefix`, in Numba."""

import math

import numpy as np

from .jit import Array, kernel

NEGLIGIBLE = -40.0
"""A term this many nats below the largest does not change a sum in float64."""


@kernel
def _add(a: float, b: float) -> float:
    high, gap = max(a, b), -abs(a - b)
    return high + math.log1p(math.exp(gap)) if gap > NEGLIGIBLE else high


@kernel
def first_appearances(
    log_probs: Array, in_label: Array, in_blank: Array, last: int, peaks: Array, scores: Array
) -> None:
    """For each class, sum over the frame at which it first follows a prefix ending in `last`."""
    T, V = log_probs.shape
    for v in range(V):
        peaks[v], scores[v] = -np.inf, 0.0
    for t in range(T):
        either = _add(in_label[t], in_blank[t])
        for v in range(V):
            term = (in_blank[t] if v == last else either) + log_probs[t, v]
            gap = term - peaks[v]
            if gap > 0:
                peaks[v], scores[v] = term, scores[v] * math.exp(-gap) + 1
            elif gap > NEGLIGIBLE:
                scores[v] += math.exp(gap)
    for v in range(V):
        scores[v] = peaks[v] + math.log(max(scores[v], 1.0))


@kernel
def next_rows(
    labels: Array, blanks: Array, in_label: Array, in_blank: Array, repeats: bool, rows: Array
) -> None:
    """Fill `rows` (2, T+1) for one more label, from its log-probabilities and the blank's (T,)."""
    rows[0, 0] = rows[1, 0] = -np.inf
    for t in range(len(labels)):
        ready = in_blank[t] if repeats else _add(in_label[t], in_blank[t])
        rows[0, t + 1] = _add(rows[0, t], ready) + labels[t]
        rows[1, t + 1] = _add(rows[0, t], rows[1, t]) + blanks[t]
