"""Which nodes the rows of a table of logits (n, V) belong to.

A *run* is neighbouring nodes of one frame, whose rows follow each other in the table. It is a whole
frame of logits (B, T, R, V), or else as much of a frame as a tile has.
"""

from typing import Any, NamedTuple

import numpy as np

from ..plan import Plan
from .jit import helper
from .places import frame_at, nodes_in_frame

_NONE = np.empty(0, np.int64)


class Runs(NamedTuple):
    size: int  # how many there are
    rows_in_frame: int  # R
    nodes: Any  # (n,) a tile's nodes, or nothing for whole frames
    edges: Any  # the rows at which a tile's runs begin and end


class Run(NamedTuple):
    b: int
    t: int
    first: int  # its first node's place in the frame
    nodes: int
    row: int  # its first row in the table
    rows: int  # with any padding; 1 if its nodes share a row


def whole_frames(logits: np.ndarray) -> Runs:
    B, T, R, _ = logits.shape
    return Runs(B * T, R, _NONE, _NONE)


def listed_nodes(plan: Plan, nodes: np.ndarray) -> Runs:
    # With a gap left after each frame, a run ends wherever the numbers jump.
    spaced = nodes + nodes // plan.width
    jumps = np.flatnonzero(spaced[1:] - spaced[:-1] != 1) + 1
    return Runs(len(jumps) + 1, plan.width, nodes, np.concatenate([[0], jumps, [len(nodes)]]))


@helper
def run_at(plan: Plan, runs: Runs, item: int) -> Run:
    T, R = plan.start.shape[1], runs.rows_in_frame
    if len(runs.nodes):
        row, rows = runs.edges[item], runs.edges[item + 1] - runs.edges[item]
        frame, first = frame_at(runs.nodes[row], R)
        b, t = frame_at(frame, T)
        return Run(b, t, first, rows, row, rows)
    b, t = frame_at(item, T)
    return Run(b, t, 0, nodes_in_frame(plan, b, t), item * R, R)
