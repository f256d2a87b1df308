"""Checks for the exercises of chapter 10."""

import math
from itertools import pairwise

import torch
from torch import Tensor

from ... import Inspection, inspect_multiblank
from ...examples import random_batch
from ..checking import (
    compare,
)
from .trials import Answer, draw_sizes, exercise

_DURATIONS = [1, 3, 4], [1, 2], [1, 2, 4]


def _lattice(
    T: int, U: int, durations: list[int], seed: int
) -> tuple[Tensor, Tensor, int, Inspection]:
    """Random log-weights (T, U+1, V), the targets, the blank's class and their lattice."""
    blank = len(durations) - 1
    logits, targets, Ts, Us = random_batch(1, T, U, 8, seed=seed, dtype=torch.float64)
    targets = targets.clamp(min=blank + 1)
    (lattice,) = inspect_multiblank(
        logits, targets, Ts, Us, blank=blank, big_blank_durations=durations[1:]
    )
    return logits[0].log_softmax(-1), targets[0], blank, lattice


def _splits(frames: int, durations: list[int]) -> list[int]:
    """The number of blanks in each of the sequences that cross exactly `frames`."""
    if frames == 0:
        return [0]
    return [n + 1 for d in durations if d <= frames for n in _splits(frames - d, durations)]


@exercise
def paths_by_length(answer: Answer, seed: int) -> None:
    """`answer(T, U, durations)` lists how many paths have 0, 1, ..., T + U arcs."""
    T, U = draw_sizes(seed, T=(4, 9), U=(0, 4))
    durations, expected = _DURATIONS[seed % 3], torch.zeros(T + U + 1)
    for k in _splits(T, durations):
        expected[k + U] += math.comb(k - 1 + U, U)
    given = f"T={T}, U={U}, durations={durations}"
    compare("counts", answer(T, U, durations), expected, axes="n", given=given)


@exercise
def repaired_beta(answer: Answer, seed: int) -> None:
    """`answer(weights, targets, blank, durations)` is log beta, (T+1, U+1)."""
    T, U = draw_sizes(seed, T=(5, 8), U=(1, 3))
    durations = _DURATIONS[seed % 3]
    weights, targets, blank, lattice = _lattice(T, U, durations, seed)
    got, given = answer(weights, targets, blank, durations), f"T={T}, U={U}, durations={durations}"
    compare("beta", got, lattice.beta, axes="tu", backwards=True, given=given)


@exercise
def fewest_evaluations(answer: Answer, seed: int) -> None:
    """`answer(T, label_frames, durations)` is the length of the shortest path with that timing."""
    first, second, last = draw_sizes(seed, first=(0, 7), second=(1, 9), last=(1, 9))
    # A gap of 6 is two blanks of 3, and taking the longest first would need three.
    frames = [first, first, first + 6, first + 6 + second]
    T, durations = frames[-1] + last, _DURATIONS[seed % 3]
    blanks = sum(min(_splits(b - a, durations)) for a, b in pairwise([0, *frames, T]))
    given = f"T={T}, label_frames={frames}, durations={durations}"
    compare("the count", answer(T, frames, durations), len(frames) + blanks, given=given)
