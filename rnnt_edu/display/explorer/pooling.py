"""A lattice that is too large for a page, as blocks of nodes (pooling.js).

Each block is shown by its most occupied node. That node is sent with its arcs and its neighbours,
so every number on show is a real node's, and no average.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...lattice import Inspection
from ..drawing.diagram import Diagram, at_nodes, block_for
from ..widget import pack

POOLED_VIEWS = ("arcs", "alpha", "beta", "occupancy", "paths")
"""The others need every node."""
MOST_BYTES = 5_500_000
"""A lattice whose numbers take more is pooled."""
POOLED_BYTES = 4_000_000
"""In base 64, and with paths, tokens, a spectrogram and sound, this leaves a page under 10 MB."""
_ASPECT = 1.6
"""About the shape of a heat map on the screen."""


def is_pooled(inspection: Inspection) -> bool:
    nodes = (inspection.frames + 1) * (inspection.top + 1)
    return nodes * (21 + 8 * len(inspection.arcs)) > MOST_BYTES


def pooled_scene(diagram: Diagram) -> dict[str, Any]:
    inspection, (dt, du) = diagram.inspection, diagram.steps
    block = _block(diagram.drawn.shape, POOLED_BYTES // (20 + 16 * len(dt)))
    nodes = _most_occupied(diagram, block)
    t, u = np.divmod(nodes[nodes >= 0, None], inspection.top + 1)
    alpha, beta = inspection.alpha.numpy(), inspection.beta.numpy()
    arriving = [diagram.weights_at(t[:, 0] - dt[k], u[:, 0] - du[k])[:, k] for k in range(len(dt))]

    def gaps(table: NDArray, sign: int) -> NDArray:
        """The neighbours' values less the node's own, which float32 holds well enough."""
        own = np.nan_to_num(table[t, u], neginf=0.0)
        return at_nodes(table, t + sign * dt, u + sign * du, -np.inf) - own

    return {
        "block": block,
        "cells": pack(nodes, "int32"),
        "arrays": {
            "alpha": pack(alpha[t, u], "float64"),
            "beta": pack(beta[t, u], "float64"),
            "leaving": pack(diagram.weights_at(t[:, 0], u[:, 0])),
            "arriving": pack(np.stack(arriving, 1)),
            "alphaGaps": pack(gaps(alpha, -1)),
            "betaGaps": pack(gaps(beta, +1)),
        },
    }


def _block(shape: tuple[int, ...], cells: int) -> tuple[int, int]:
    """The frames and rows in a block. A short side is kept whole, and the other has the rest."""
    rows = min(shape[1], max(math.isqrt(int(cells / _ASPECT)), cells // shape[0]))
    return block_for(shape, (cells // rows, rows))


def _most_occupied(diagram: Diagram, block: tuple[int, int]) -> NDArray[np.int64]:
    """For each block, the index t * (top+1) + u of that node, or -1 if none of it is drawn."""
    inspection, (frames, rows), (columns, R) = diagram.inspection, block, diagram.drawn.shape
    alpha, beta = inspection.alpha.numpy(), inspection.beta.numpy()
    chosen = []
    for first in range(0, columns, frames):
        some = slice(first, first + frames)
        # Where no path passes, any node that is drawn will do.
        flow = np.where(diagram.drawn[some], np.maximum(alpha[some] + beta[some], -1e300), -np.inf)
        blocks = np.pad(flow.T, ((0, -R % rows), (0, 0)), constant_values=-np.inf)
        blocks = blocks.reshape(-1, rows * len(flow))
        u, t = np.divmod(blocks.argmax(1), len(flow))
        node = (first + t) * R + rows * np.arange(len(blocks)) + u
        chosen.append(np.where(blocks.max(1) > -np.inf, node, -1))
    nodes = np.stack(chosen)
    # Every path visits the start and an end, but rounding can put another node ahead of them.
    end = R - 1 - int(np.where(diagram.drawn[-1], alpha[-1], -np.inf)[::-1].argmax())
    nodes[-1, end // rows], nodes[0, 0] = (columns - 1) * R + end, 0
    return nodes
