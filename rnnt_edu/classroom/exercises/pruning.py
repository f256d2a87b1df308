"""Checks for the exercises of chapter 13."""

import random

import torch
from torch import Tensor

from ... import Inspection, inspect_rnnt, prune_band
from ...examples import Batch, random_batch
from ..checking import (
    compare,
    compare_truth,
)
from .trials import Answer, draw_sizes, exercise

_TELLING_STARTS = (
    [0, 2, 3],
    [0, 2, 1, 3],  # falls, and holds a path
    [0, 1, 0, 2],  # ends too low
    [0, 2, 3, 2],  # reaches the top, and leaves it
    [1, 1, 2, 3],  # starts too high
    [0, 0, 3, 3],  # jumps up
    [0, 2, 3, 0, 2, 3],  # jumps down
    [0, 2, 3, 1, 0, 2, 3],  # falls as far in two steps, though all neighbours overlap
    [0, 2, 0, 3],  # falls, and so cannot climb from where it was
)
"""Bands of W = 3 rows, with U = 5."""


def _case(seed: int) -> tuple[Batch, Inspection, Tensor, str]:
    """An utterance, its full lattice, a band (T, W) that holds a path, and the band in words."""
    T, U, W = draw_sizes(seed, T=(5, 7), U=(5, 6), W=(3, 4))
    batch = random_batch(1, T, U, 9, seed=seed, dtype=torch.float64)
    (lattice,) = inspect_rnnt(*batch, blank=0)
    band = prune_band(lattice.arc_occupancy[None, :T], [T], [U], width=W)[0]
    return batch, lattice, band, f"start={band[:, 0].tolist()}, W={W}, U={U}"


def _on_band(logits: Tensor, band: Tensor) -> Tensor:
    return logits[:, torch.arange(len(band))[:, None], band]


def _stuck_at(start: list[int], W: int, U: int) -> str:
    """Why no path goes through this band, in words; or nothing, if one does."""
    arriving = {0}
    for t, first in enumerate(start):
        window = range(first, first + W)
        if arriving.isdisjoint(window):
            return f"Paths reach frame {t} only in rows {sorted(arriving)}, outside its window."
        arriving = {u for u in window if u >= min(arriving.intersection(window))}
    return "" if U in arriving else f"The last window does not hold row {U}."


@exercise
def holds_path(answer: Answer, seed: int) -> None:
    """`answer(start, W, U)` says whether any band, even one that falls, holds a path."""
    bands = [(start, 3, 5) for start in _TELLING_STARTS] + [([0], 1, 0), ([0, 1], 1, 1)]
    rng = random.Random(seed)
    for _ in range(40):  # most steps overlap, or nearly every band would fail at once
        W, top, start = rng.randint(2, 4), rng.randint(2, 5), [0]
        for _ in range(rng.randint(1, 9)):
            start.append(min(max(start[-1] + rng.randint(1 - W, W), 0), top))
        bands.append((start, W, max(start) + W - 1))
    for start, W, U in bands:
        because, given = _stuck_at(start, W, U), f"start={start}, W={W}, U={U}"
        compare_truth(answer(start, W, U), not because, given=given, because=because)


@exercise
def band_labels(answer: Answer, seed: int) -> None:
    """`answer(logits, targets, start)` is the label log-weights (T, W); -inf in row U."""
    batch, lattice, band, given = _case(seed)
    got = answer(_on_band(batch.logits, band)[0], batch.targets[0], band[:, 0])
    compare("label", got, lattice.weights[:-1, :, 1].gather(1, band), axes="tw", given=given)


@exercise
def escapes(answer: Answer, seed: int) -> None:
    """`answer(gamma_b, gamma_l, start, W)` is the occupancy of the arcs that leave the band."""
    _, lattice, band, given = _case(seed)
    gamma_b, gamma_l = lattice.arc_occupancy[:-1].unbind(2)
    inside = torch.zeros_like(gamma_b, dtype=torch.bool).scatter_(1, band, True)
    by_blank = gamma_b[:-1][inside[:-1] & ~inside[1:]].sum()
    by_label = gamma_l[:, :-1][inside[:, :-1] & ~inside[:, 1:]].sum()
    got = answer(gamma_b, gamma_l, band[:, 0].tolist(), band.shape[1])
    compare("the total", got, by_blank + by_label, given=given)
