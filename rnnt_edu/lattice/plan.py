"""A lattice flattened into the tables that kernels read.

Sweeps work on *fronts*: sets of nodes that do not depend on each other. Node (t, u) is on front
n = t + skew * u. The skew is 1 (diagonals) if some arc stays in its frame, and otherwise 0
(frames). Values are stored front by front, so that a sweep reads memory in order:

    node (t, u)  ->  cell [n, u - lowest[n]]
    weights, occupancy: (B, N, K, J) for N fronts, K kinds of arc and J cells in the widest front

A cell that holds no arc has weight -inf. A band's fronts have at most W cells, so a band
costs what its T x W nodes cost.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from .checks import check_floats
from .description import NO_ARC, Band, Integers, Lattice
from .validation import check_lattice

ALIGNMENT = 16
"""J is a multiple of this, so that a front is a whole number of the CPU's vectors."""

DT, DU, CROSSED, MUST_REMAIN = range(4)
"""The columns of `steps`: an arc's step, the fronts that it crosses, and the frames that it must
leave after it, which is 1 if it may not end a path."""
BIAS, DELAY_PENALTY = range(2)
"""The columns of `biases`."""


class Plan(NamedTuple):
    """The tables, as NumPy arrays or as copies on a device. S counts the softmaxes."""

    frames: Any  # (B,)
    tops: Any  # (B,)
    start: Any  # (B, T) each frame's first row
    lowest: Any  # (B, N) each front's first row
    sizes: Any  # (B, N) each front's number of cells
    steps: Any  # (K, 4)
    classes: Any  # (B, S, K, top+1) the column that each arc reads from each softmax
    columns: Any  # (S+1,) where each softmax's columns begin and end
    biases: Any  # (K, 2)
    gradient_scales: Any  # (S, K)
    skew: int
    end_rows: int
    width: int  # W, the nodes in a frame
    widest: int  # J
    reach: int  # the most fronts that an arc crosses
    normalise: bool  # whether the logits go through a softmax

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(B, N, K, J)."""
        batch, fronts = self.sizes.shape
        return batch, fronts, len(self.steps), self.widest

    def unbiased(self) -> "Plan":
        """The same arcs, with no bias, delay penalty or gradient scale."""
        ones = np.ones(self.gradient_scales.shape)
        return self._replace(biases=np.zeros(self.biases.shape), gradient_scales=ones)


def plan_for_logits(lattice: Lattice, logits: Tensor, normalise: bool = True) -> Plan:
    """The lattice's plan, once it is certain that every node has a row of logits."""
    shared = getattr(logits, "ndim", 4) <= 3
    check_floats("logits", logits, ("B", "T", "V") if shared else ("B", "T", "W", "V"))
    plan = make_plan(lattice, logits.shape[1], logits.shape[-1], normalise)
    _check_fit(plan, "logits", logits)
    return plan


def plan_for_scores(lattice: Lattice, scores: Tensor) -> Plan:
    """The lattice's plan, once it is certain that every arc has a score."""
    check_floats("scores", scores, ("B", "T", "W", "K"))
    plan = make_plan(lattice, scores.shape[1])
    if scores.shape[3] != len(plan.steps):
        raise ValueError(
            f"scores has shape {tuple(scores.shape)}; expected (B, T, W, K={len(plan.steps)})"
        )
    _check_fit(plan, "scores", scores)
    return plan


def _check_fit(plan: Plan, name: str, values: Tensor) -> None:
    shape = values.shape
    if shape[0] != len(plan.frames) or (len(shape) == 4 and shape[2] < plan.width):
        raise ValueError(
            f"{name} has shape {tuple(shape)}, but the lattice has {len(plan.frames)} "
            f"utterances, with {plan.width} nodes in a frame"
        )


def make_plan(lattice: Lattice, frame_axis: int, columns: int = 0, normalise: bool = True) -> Plan:
    """Tables for a frame axis of this length, and logits with this many columns (0 for scores)."""
    return tabulate(check_lattice(lattice, frame_axis, columns), frame_axis, columns, normalise)


def tabulate(lattice: Lattice, frame_axis: int, columns: int, normalise: bool) -> Plan:
    """`make_plan` for a lattice that is sound already, and whose arrays nobody else holds."""
    frames, tops = lattice.frames, lattice.tops
    rows = max(tops.tolist()) + 1
    # An arc that is too long for every utterance never fits, and must not size the tables.
    kinds = tuple(
        (min(dt, frame_axis + 1), min(du, rows), may_end, bias, penalty, scale)
        for _, dt, du, _, _, bias, penalty, scale, may_end in lattice.arcs
    )
    splits = [0, columns]
    if columns and lattice.duration_columns:
        splits.insert(1, columns - lattice.duration_columns)
    tables = _arc_tables(kinds, tuple(splits))
    # Empty fronts at the end give every arc somewhere to land.
    skew = tables["skew"]
    fronts = max(frames.tolist()) + skew * (rows - 1) + 1 + tables["reach"]
    if lattice.band is None:
        start, width = np.zeros((len(frames), frame_axis), np.int64), rows
        lowest, highest = _full_fronts(frames, tops, skew, fronts)
    else:
        # Any start above the top row means the same, and a GPU's tables have 32 bits.
        start, width = np.minimum(lattice.band.start, rows, order="C"), lattice.band.width
        lowest, highest = _band_fronts(lattice, Band(start, width), skew, fronts)
    sizes = np.maximum(highest - lowest + 1, 0)
    return Plan(
        frames=frames,
        tops=tops,
        start=start,
        lowest=lowest,
        sizes=sizes,
        classes=_classes(lattice, rows, len(splits) - 1),
        end_rows=lattice.end_rows,
        width=width,
        widest=-(-int(sizes.max()) // ALIGNMENT) * ALIGNMENT,
        normalise=bool(normalise),
        **tables,
    )


@functools.lru_cache(maxsize=64)
def _arc_tables(kinds: tuple[tuple[Any, ...], ...], splits: tuple[int, ...]) -> dict[str, Any]:
    """The part of a plan that stays the same from batch to batch."""
    dts, dus, may_end, biases, penalties, scales = (np.array(column) for column in zip(*kinds))
    skew = int((dts == 0).any())
    crossed = dts + skew * dus
    return {
        "steps": np.stack([dts, dus, crossed, ~may_end], 1).astype(np.int64),
        "columns": np.array(splits, np.int64),
        "biases": np.stack([biases, penalties], 1).astype(np.float64),
        "gradient_scales": np.stack([scales, np.ones(len(kinds))])[: len(splits) - 1],
        "skew": skew,
        "reach": int(crossed.max()),
    }


def _full_fronts(
    frames: Integers, tops: Integers, skew: int, fronts: int
) -> tuple[Integers, Integers]:
    """The lowest and highest row of each front, (B, N)."""
    n = np.arange(fronts)
    past_end = np.maximum(n - frames[:, None], 0)
    if skew:
        return past_end, np.minimum(n, tops[:, None])
    return np.zeros_like(past_end), np.where(past_end, -1, tops[:, None])


def _band_fronts(lattice: Lattice, band: Band, skew: int, fronts: int) -> tuple[Integers, Integers]:
    """The same for a band: each front spans the band's nodes on it, the start, and t = T."""
    frames, tops = lattice.frames[:, None], lattice.tops[:, None]
    t = np.arange(band.start.shape[1]).repeat(band.width)[None]
    u = (band.start[:, :, None] + np.arange(band.width)).reshape(len(frames), -1)
    last_start = band.start[np.arange(len(frames))[:, None], frames - 1]
    depth = np.minimum(np.maximum(tops - last_start, lattice.end_rows - 1), tops)
    ends = tops - np.minimum(np.arange(depth.max() + 1), depth)
    real = (t < frames) & (u <= tops)
    # Padding is moved onto the start node, and one more column makes sure that it is there.
    rows = np.hstack([u * real, ends, np.zeros_like(tops)]).astype(np.int64)
    n = np.hstack([(t + skew * u) * real, frames + skew * ends, np.zeros_like(tops)])
    where = (n + fronts * np.arange(len(frames))[:, None]).ravel()
    lowest = np.full((len(frames), fronts), int(tops.max()) + 1)
    highest = np.full((len(frames), fronts), -1)
    np.minimum.at(lowest.reshape(-1), where, rows.ravel())
    np.maximum.at(highest.reshape(-1), where, rows.ravel())
    return lowest, highest


def _classes(lattice: Lattice, rows: int, softmaxes: int) -> Integers:
    classes = np.empty((len(lattice.frames), softmaxes, len(lattice.arcs), rows), np.int64)
    for k, arc in enumerate(lattice.arcs):
        by_row = arc.classes[:, :rows] if isinstance(arc.classes, np.ndarray) else arc.classes
        classes[:, 0, k] = by_row
        if softmaxes > 1:
            classes[:, 1, k] = np.where(np.less(by_row, 0), NO_ARC, arc.duration_class or 0)
    return classes
