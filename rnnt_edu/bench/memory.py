"""Estimates of the peak memory of a joiner and its loss, forwards and backwards.

Memory rises and falls during a step, and the sizes decide where it is highest. So each method lists
the moments that can be its peak, and what is held at each. Those are sums of products of named
sizes, so that a widget can evaluate them with no Python. `peaks.py` measures the same steps.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch

from ..lattice.plan import ALIGNMENT
from ..losses.fused.joiner import TILE_NUMBERS
from ..losses.products import suits_onednn

PARTS = ("logits and their gradient", "activations", "tables", "other")


class Term(NamedTuple):
    """A number of bytes: `times` the product of `factors`, which are names in `factors()`."""

    part: str
    times: int
    factors: str


Moment = list[Term]


class Format(NamedTuple):
    device: str
    number: int
    """Bytes in a logit or an activation."""
    total: int
    """Bytes in an arc's score, or in a gradient that is summed over tiles."""
    simple: int
    """Bytes in one of the simple loss's exponentials or scores."""
    tile_numbers: int
    onednn: bool = False
    """Whether oneDNN multiplies whole tiles. It copies a transposed one first."""


_ONEDNN = suits_onednn(torch.empty(0, dtype=torch.float32, device="cpu"))
FORMATS = {
    "float32, CPU": Format("cpu", 4, 4, 4, TILE_NUMBERS["cpu"], _ONEDNN),
    "float64, CPU": Format("cpu", 8, 8, 8, TILE_NUMBERS["cpu"]),
    "float32, GPU": Format("cuda", 4, 4, 8, TILE_NUMBERS["cuda"]),
    "16-bit, GPU": Format("cuda", 2, 4, 8, TILE_NUMBERS["cuda"]),
}
"""A CPU widens 16-bit inputs to float32. The GPU's estimates have not been measured."""


def _terms(part: str) -> Callable[[int, str], Moment]:
    return lambda times, factors: [Term(part, times, factors)]


_logits, _activations, _tables, _other = map(_terms, PARTS)


def _stored_joiner(nodes: str, cells: str) -> list[Moment]:
    """Autograd keeps the activations, and then makes one gradient after another."""
    hidden, logits = f"{nodes} D number", f"{nodes} V number"
    weights_and_normalisers = _tables(2, f"B {cells} total") + _tables(2, f"{nodes} total")
    return [
        _activations(1, hidden) + _logits(2, logits) + weights_and_normalisers,
        _activations(2, hidden) + _logits(1, logits) + _other(1, "V D number"),
        _activations(3, hidden),
    ]


def _pruned(sweep: Moment, kept: Moment, simple_gradient: Moment) -> list[Moment]:
    """The arguments are what a device adds: to the simple sweep, after it, and on the way back."""
    halves = _other(1, "vectors V total") + _other(1, "vectors V simple")  # and their exponentials
    sums, occupancy = _tables(1, "nodes simple"), _tables(2, "nodes simple")
    by_front = _tables(2, "B cells simple")
    band = _tables(16, "banded")  # its rows, and the index that gathers them
    joiner = _stored_joiner("banded", "band_cells")
    # The joiner's gradient comes first, and leaves these behind.
    after = _activations(1, "banded D number") + _other(1, "vectors D number")
    projections = _other(2, "B longer D number") + _other(1, "vectors V number")
    return [
        *(halves + sums + occupancy + by_front + more for more in (sweep, occupancy)),
        *(halves + sums + occupancy + kept + band + moment for moment in joiner),
        after + halves + sums + kept + 3 * occupancy,
        after + halves + sums + 2 * occupancy + _other(1, "vectors V simple") + simple_gradient,
        after + _tables(2, "nodes total") + projections,
    ]


def _fused(copies: Moment, sweep: Moment, tile_gradient: Moment) -> list[Moment]:
    """The arguments are what a device adds: throughout, to the sweep, and to a tile's stage 3."""
    held = _tables(2, "B cells total") + _tables(2, "nodes total") + copies
    listed, visited = _tables(8, "nodes"), _tables(8, "kept")  # the nodes' numbers
    hidden = _activations(1, "back_tile D number")
    tile = held + visited + _TOTALS + hidden + _logits(1, "back_tile V number")
    return [
        held + listed + _activations(1, "tile D number") + _logits(1, "tile V number"),
        held + listed + sweep,
        held + _tables(3, "nodes total") + _tables(1, "nodes"),  # finding the nodes to visit
        held + _tables(2, "nodes total") + _tables(1, "nodes") + visited,
        tile + tile_gradient,
        tile + _other(1, "V D number") + _logits(1, "copied V number"),
        tile + hidden,
    ]


_BETAS = _tables(8, "sweepers cells")  # each of a CPU's threads has a table in float64
_TOTALS = _other(1, "vectors D total") + _other(1, "V D total")
_FULL = _stored_joiner("nodes", "cells")
_NARROWED = _tables(2, "nodes total")  # a GPU's simple loss is float64, and returns a copy

_PADDED = _other(1, "padded vectors D number") + _other(1, "padded V D number")
_TILE_GRADIENT = _logits(1, "back_tile V number") + _tables(2, "back_tile total")  # not in place

_ON_CPU = {
    "full": _FULL,
    "pruned": _pruned(_BETAS, [], []),
    "fused": _fused([], _BETAS, _TILE_GRADIENT),
}
_PYTHON = _other(12_000, "one")  # its own objects, which count only at the smallest sizes

MOMENTS = {
    "cpu": {method: [held + _PYTHON for held in moments] for method, moments in _ON_CPU.items()},
    "cuda": {
        "full": _FULL,
        "pruned": _pruned([], _NARROWED, _other(1, "B longer V total")),
        "fused": _fused(_PADDED, [], []),
    },
}


def factors(B: int, T: int, U: int, V: int, D: int, W: int, form: Format) -> dict[str, int]:
    """The value of every name that a term may use."""
    rows, threads = U + 1, torch.get_num_threads()
    nodes, band = B * T * rows, min(max(W, math.ceil(U / T) + 1), rows)  # as `prune_band` does
    tile = max(form.tile_numbers // max(V, D), 256)
    # Equally likely paths stray from the diagonal as a random walk does, until they fill the
    # lattice. This curve fits the share of the nodes whose occupancy passes the fused loss's limit.
    spread = (16 if form.total == 4 else 36) * (1 / T + 1 / U)
    kept = math.ceil(nodes * math.sqrt(spread / math.sqrt(1 + spread * spread)))

    def cells(longest: float) -> int:
        return (T + U + 2) * ALIGNMENT * math.ceil(longest / ALIGNMENT)

    return {
        **{"one": 1, "B": B, "V": V, "D": D, "longer": max(T, rows)},
        **{"number": form.number, "total": form.total, "simple": form.simple},
        "vectors": B * (T + rows),
        "nodes": nodes,
        "banded": B * T * band,
        "cells": cells(min(T + 1, rows)),  # one utterance's table, stored by diagonals
        "band_cells": cells(min(band * T / (T + U) + 1, T + 1)),
        "sweepers": min(B, threads),
        "tile": min(nodes, tile),
        "kept": kept,  # the nodes that the fused loss computes again
        "back_tile": min(kept, tile),
        "copied": tile if form.onednn and kept >= tile else 0,
        "padded": int(
            (V * form.number) % 16 + (D * form.number) % 16 > 0
        ),  # a GPU then makes copies
    }


def estimate_bytes(
    B: int, T: int, U: int, V: int, D: int, W: int, numbers: str = "float32, CPU"
) -> dict[str, dict[str, int]]:
    """For each method, the bytes in each of `PARTS` at the peak, beyond the joiner's inputs."""
    if numbers not in FORMATS:
        raise ValueError(f"numbers is {numbers!r}; expected one of {list(FORMATS)}")
    form = FORMATS[numbers]
    values = factors(B, T, U, V, D, W, form)

    def held(moment: Moment) -> dict[str, int]:
        parts = dict.fromkeys(PARTS, 0)
        for part, times, names in moment:
            parts[part] += times * math.prod(values[name] for name in names.split())
        return parts

    return {
        method: max(map(held, moments), key=lambda parts: sum(parts.values()))
        for method, moments in MOMENTS[form.device].items()
    }
