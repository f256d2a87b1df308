"""The V-wide work, on rows of logits whose columns first..stop-1 form a softmax.

The loops keep sixteen lanes apart. A long row is dealt out among all the lanes, which are combined
at its end. For a short row that would be most of the work, so it gets one lane to itself, beside
fifteen other rows.

A row's normaliser, peak + log1p(rest), is kept as its peak and the rest of its terms. The rest is
NaN if the row holds NaN or +inf.
"""

import math
from typing import Any

from .jit import helper
from .maths import exp, maximum
from .simd import (
    LANES,
    count,
    full,
    lane_max,
    lane_sum,
    load,
    load_columns,
    prefetch,
    store,
    stretch,
    where,
)

Array = Any

SHORT = 128
"""The most columns in a short row."""


@helper
def find_peak(row: Array) -> float:
    # The last vector may overlap the one before it, which cannot change a maximum.
    largest = maximum(full(row, -math.inf), load(row, max(len(row) - LANES, 0), -math.inf))
    for v in range(0, len(row) - LANES, LANES):
        largest = maximum(largest, load(stretch(row, v, LANES), 0, 0.0))
    peak = lane_max(largest)
    return peak if peak > -math.inf else row.dtype.type(0)  # -inf - -inf would be NaN


@helper
def add_terms(rival: Any, peak: Any, best: Any, rest: Any) -> tuple[Any, Any]:
    """In each lane, the larger of `rival` and `best` stays out, and the loser joins the rest."""
    loser = where(best < rival, best, rival)
    return maximum(best, rival), rest + exp(loser - peak)


@helper
def sum_rest(values: Array, peak: Any, upcoming: Array) -> tuple[Any, Any]:
    """In each lane: the largest value, and the sum of exp(value - peak) over all the others."""
    last = (len(values) - 1) // LANES * LANES  # only the last vector can fall off the end
    best, rest = load(values, last, -math.inf), full(values, 0.0)
    for v in range(0, last, LANES):
        prefetch(upcoming, v)  # memory fetches the next logits while these are summed
        best, rest = add_terms(load(stretch(values, v, LANES), 0, 0.0), peak, best, rest)
    return best, rest


@helper
def normalise_long(rows: Array, first: int, stop: int, peaks: Array, rests: Array) -> None:
    """The normalisers of the first len(peaks) rows, one row at a time."""
    V = rows.shape[1]
    ahead = V * max(1, 1024 // V)
    for r in range(len(peaks)):
        row = stretch(rows, r * V + first, stop - first)
        peaks[r] = peak = find_peak(row)
        best, rest = sum_rest(row, peak, stretch(row, ahead, 0))
        # The lanes' winners join the rest. Of those that tie for the peak, all but one add 1.
        at_peak = best - peak == 0.0
        rest += where(at_peak, 0.0, exp(best - peak))
        rests[r] = lane_sum(rest) + row.dtype.type(max(count(at_peak) - 1, 0))


@helper
def normalise_short(rows: Array, V: int, first: int, stop: int, side: Array) -> tuple[Any, Any]:
    """The peaks and rests of LANES rows, which are first turned on their side, in `side`.

    It needs LANES rows and at least 4 columns, and checks neither.
    """
    peaks = full(rows, -math.inf)
    for start in range(first, stop, 4):
        v = min(start, stop - 4)
        columns = load_columns(rows, v, V)
        for i in range(4):
            store(stretch(side, (v - first + i) * LANES, LANES), 0, columns[i])
            peaks = maximum(peaks, columns[i])
    peaks = where(peaks == -math.inf, 0.0, peaks)
    upcoming = stretch(rows, 2 * LANES * V, 0)
    best, rest = sum_rest(stretch(side, 0, (stop - first) * LANES), peaks, upcoming)
    return peaks, where(best < math.inf, rest, math.nan)


@helper
def write_rows(
    rows: Array,
    first: int,
    stop: int,
    peaks: Array,
    factors: Array,
    out: Array,
    is_zero: bool,
    step: int,
) -> None:
    """The loops of `write_terms`, which take this many columns at a time."""
    V = rows.shape[1]
    # The next frame's flow passes through much the same rows, but it may be too far away to keep.
    ahead = 2 * rows.size if rows.size <= 8192 else max(V, 256)
    for r in range(len(factors)):
        at, last, peak, factor = r * V + first, r * V + stop - step, peaks[r], factors[r]
        if factor != 0:
            while True:
                prefetch(rows, at + ahead)
                logits = load(stretch(rows, at, step), 0, -math.inf)
                store(stretch(out, at, step), 0, exp(logits - peak) * factor)
                if at == last:
                    break
                at = min(at + step, last)  # a partial store is slow, so the last vector overlaps
        elif not is_zero:
            while True:
                store(stretch(out, at, step), 0, full(out, 0.0))
                if at == last:
                    break
                at = min(at + step, last)


@helper
def write_terms(
    rows: Array, first: int, stop: int, peaks: Array, factors: Array, out: Array, is_zero: bool
) -> None:
    """out[r] = factors[r] * exp(rows[r] - peaks[r]).

    A row whose factor is zero is not read and, if `out` is zero already, not written.
    """
    if stop - first >= LANES:  # a constant lets the compiler drop the masks
        write_rows(rows, first, stop, peaks, factors, out, is_zero, LANES)
    else:
        write_rows(rows, first, stop, peaks, factors, out, is_zero, stop - first)


@helper
def clamp_row(row: Array, bound: float) -> None:
    for v in range(0, len(row), LANES):
        values = load(row, v, 0.0)
        values = where(values < -bound, -bound, values)
        store(row, v, where(bound < values, bound, values))
