"""Helpers that the CPU and CUDA kernels share. Each side compiles them for its own processor."""

from .plan import BIAS, CROSSED, DELAY_PENALTY, DT, DU, MUST_REMAIN, Plan

NEGLIGIBLE_32, NEGLIGIBLE_64 = 1e-12, 1e-24
"""Flow into a node below this counts as zero, and the node's row of the gradient is not computed.

Each is far below the rounding error of the gradient's large entries, in float32 and in float64.
"""

LOG, MAX, EXPECTATION = range(3)
"""What a sweep makes of a node's rival arcs: the log of their sum, the best, or their average."""
SEMIRINGS = {"log": LOG, "max": MAX}


def cell(plan: Plan, b: int, t: int, u: int) -> tuple[int, int]:
    """The front that holds node (t, u), and the node's place on it."""
    n = t + plan.skew * u
    return n, u - plan.lowest[b, n]


def nodes_in_frame(plan: Plan, b: int, t: int) -> int:
    """How many real nodes frame t has, counting up from row `plan.start[b, t]`."""
    if t >= plan.frames[b]:
        return 0
    return max(0, min(plan.width, plan.tops[b] + 1 - plan.start[b, t]))


def rows_that_land(plan: Plan, b: int, t: int, k: int) -> tuple[int, int]:
    """The range of rows in frame t from which arc k lands on a node."""
    arrival, frames, rows = t + plan.steps[k, DT], plan.frames[b], plan.tops[b] + 1
    if arrival + plan.steps[k, MUST_REMAIN] > frames:
        return 0, 0
    if arrival < frames:
        low, high = plan.start[b, arrival], min(plan.start[b, arrival] + plan.width, rows)
    else:  # the nodes at t = T follow on from the last frame's, and include the ends
        low, high = min(plan.start[b, frames - 1], rows - plan.end_rows), rows
    return low - plan.steps[k, DU], high - plan.steps[k, DU]


def arc_bias(plan: Plan, b: int, t: int, k: int) -> float:
    """What is added to the log-probability of arc k at frame t."""
    return plan.biases[k, BIAS] + plan.biases[k, DELAY_PENALTY] * ((plan.frames[b] - 1) / 2 - t)


def last_front(plan: Plan, b: int) -> int:
    return plan.frames[b] + plan.skew * plan.tops[b]


def landing_shift(plan: Plan, b: int, n: int, k: int) -> tuple[int, int]:
    """(m, shift): arc k leads from cell j of front n to cell j + shift of front m."""
    m = n + plan.steps[k, CROSSED]
    return m, plan.lowest[b, n] + plan.steps[k, DU] - plan.lowest[b, m]
