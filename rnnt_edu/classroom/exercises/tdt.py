"""Checks for the exercises of chapter 11."""

import torch
from torch import Tensor

from ... import Inspection, inspect_tdt
from ...examples import random_batch
from ..checking import compare, compare_truth
from .trials import Answer, draw_sizes, exercise

_DURATIONS = [0, 1, 2], [2, 0, 1], [0, 1, 3, 4]


def _lattice(
    T: int, U: int, durations: list[int], seed: int
) -> tuple[tuple[Tensor, Tensor, Tensor], Inspection]:
    """Random log-probabilities of the tokens and the durations, the targets, and their lattice."""
    V = 5
    logits, targets, Ts, Us = random_batch(
        1, T, U, V + len(durations), seed=seed, dtype=torch.float64
    )
    targets = targets.clamp(max=V - 1)
    (lattice,) = inspect_tdt(logits, targets, Ts, Us, blank=0, durations=durations)
    tokens, jumps = (part.log_softmax(-1) for part in logits[0].split([V, len(durations)], -1))
    return (tokens, jumps, targets[0]), lattice


@exercise
def has_path(answer: Answer, seed: int) -> None:
    """`answer(T, U, durations)` says whether the lattice has a path."""
    (U,) = draw_sizes(seed, U=(1, 3))
    for durations in [1, 2], [0, 2], [3, 5]:
        for T in U, U + 1, 3 * U, 3 * U + 3, 3 * U + 4, 3 * U + 5:
            expected = _lattice(T, U, durations, seed)[1].path_count > 0
            given = f"T={T}, U={U}, durations={durations}"
            compare_truth(answer(T, U, durations), expected, given=given)


@exercise
def repaired_alpha(answer: Answer, seed: int) -> None:
    """`answer(tokens, jumps, targets, durations)` is log alpha, (T+1, U+1)."""
    T, U = draw_sizes(seed, T=(4, 6), U=(1, 3))
    durations = _DURATIONS[seed % 3]
    inputs, lattice = _lattice(T, U, durations, seed)
    given = f"T={T}, U={U}, durations={durations}"
    compare("alpha", answer(*inputs, durations), lattice.alpha, axes="tu", given=given)


@exercise
def best_durations(answer: Answer, seed: int) -> None:
    """`answer(tokens, jumps, targets, durations)` lists each label's duration on the best path."""
    T, U = draw_sizes(seed, T=(6, 9), U=(3, 4))
    durations = _DURATIONS[seed % 3]
    inputs, lattice = _lattice(T, U, durations, seed)
    arcs = [lattice.arcs[step.arc] for step in lattice.best_path().steps]
    expected = torch.tensor([arc.dt for arc in arcs if arc.emits])
    given = f"T={T}, U={U}, durations={durations}"
    compare("the durations", answer(*inputs, durations), expected, axes="u", given=given)
