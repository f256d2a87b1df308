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

from .description import NO_ARC, Band, Integers, Lattice

ALIGNMENT = 16
"""J is a multiple of this, so that a front is a whole number of the CPU's vectors."""


class Plan(NamedTuple):
    """The tables, as NumPy arrays or as copies on a device. S counts the softmaxes."""

    frames: Any  # (B,)
    tops: Any  # (B,)
    start: Any  # (B, T) each frame's first row
    lowest: Any  # (B, N) each front's first row
    sizes: Any  # (B, N) each front's number of cells
    steps: Any  # (K, 4) each arc's dt, du, fronts crossed, and frames that must remain after it
    classes: Any  # (B, S, K, top+1) the column that each arc reads from each softmax
    columns: Any  # (S+1,) where each softmax's columns begin and end
    biases: Any  # (K, 2) each arc's bias and delay penalty
    gradient_scales: Any  # (S, K)
    skew: int
    end_rows: int
    width: int  # W, the nodes in a frame
    widest: int  # J
    reach: int  # the most fronts that an arc crosses

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(B, N, K, J)."""
        batch, fronts = self.sizes.shape
        return batch, fronts, len(self.steps), self.widest


def make_plan(lattice: Lattice, frame_axis: int, columns: int = 0) -> Plan:
    """Tables for scores whose frame axis has this length, and logits with this many columns."""
    # An arc that is longer than every utterance never fits, and must not size the tables.
    kinds = tuple(
        (min(a.dt, frame_axis + 1), a.du, a.may_end, a.bias, a.delay_penalty, a.gradient_scale)
        for a in lattice.arcs
    )
    splits = [0, columns]
    if lattice.duration_columns:
        splits.insert(1, columns - lattice.duration_columns)
    tables = _arc_tables(kinds, tuple(splits))
    frames, tops = (np.ascontiguousarray(x, np.int64) for x in (lattice.frames, lattice.tops))
    skew, rows = tables["skew"], max(tops.tolist()) + 1
    # Empty fronts at the end give every arc somewhere to land.
    fronts = max(frames.tolist()) + skew * (rows - 1) + 1 + tables["reach"]
    if lattice.band is None:
        start, width = np.zeros((len(frames), frame_axis), np.int64), rows
        lowest, highest = _full_fronts(frames, tops, skew, fronts)
    else:
        # Any start above the top row means the same, and a GPU's tables have 32 bits.
        start = np.ascontiguousarray(lattice.band.start, np.int64).clip(max=rows)
        width = int(lattice.band.width)
        lowest, highest = _band_fronts(lattice, lattice.band, skew, fronts)
    sizes = np.maximum(highest - lowest + 1, 0)
    return Plan(
        frames=frames,
        tops=tops,
        start=start,
        lowest=lowest,
        sizes=sizes,
        classes=_classes(lattice, rows, splits),
        end_rows=int(lattice.end_rows),
        width=width,
        widest=-(-int(sizes.max()) // ALIGNMENT) * ALIGNMENT,
        **tables,
    )


@functools.lru_cache(maxsize=64)
def _arc_tables(kinds: tuple[tuple[Any, ...], ...], splits: tuple[int, ...]) -> dict[str, Any]:
    """The part of a plan that stays the same from batch to batch."""
    dts, dus, may_end, biases, penalties, scales = (np.array(column) for column in zip(*kinds))
    if (np.minimum(dts, dus) < 0).any() or (dts + dus == 0).any():
        raise ValueError("every arc must step right, up or both")
    skew = int((dts == 0).any())
    crossed = dts + skew * dus
    return {
        "steps": np.stack([dts, dus, crossed, ~may_end.astype(bool)], 1).astype(np.int64),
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
    """The same for a band: each front spans the band's nodes on it, and any start or end node."""
    frames, tops = lattice.frames[:, None], lattice.tops[:, None]
    t = np.arange(band.start.shape[1]).repeat(band.width)[None]
    u = (band.start[:, :, None] + np.arange(band.width)).reshape(len(frames), -1)
    ends = np.maximum(tops - np.arange(lattice.end_rows), 0)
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


def _classes(lattice: Lattice, rows: int, splits: list[int]) -> Integers:
    classes = np.empty((len(lattice.frames), len(splits) - 1, len(lattice.arcs), rows), np.int64)
    for k, arc in enumerate(lattice.arcs):
        by_row = arc.classes[:, :rows] if isinstance(arc.classes, np.ndarray) else arc.classes
        classes[:, 0, k] = by_row
        if lattice.duration_columns:
            if arc.duration_class is None or not splits[1] <= arc.duration_class < splits[2]:
                raise ValueError(
                    f"arc {arc.name!r} has duration_class {arc.duration_class}; "
                    f"expected one of the columns {splits[1]}..{splits[2] - 1}"
                )
            classes[:, 1, k] = np.where(np.less(by_row, 0), NO_ARC, arc.duration_class)
    # Kernels do not check their indices.
    if splits[-1] and classes[:, 0].max() >= splits[1]:
        raise ValueError(f"an arc reads class {classes[:, 0].max()} of only {splits[1]} classes")
    return classes
