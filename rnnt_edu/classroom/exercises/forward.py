"""Checks for the exercises of chapter 2."""

import torch
from torch import Tensor

from ... import Inspection, inspect_rnnt
from ...examples import random_batch
from ..checking import compare
from .trials import Answer, draw_sizes, exercise


def _lattice(
    T: int, U: int, seed: int, topology: str = "regular"
) -> tuple[Tensor, Tensor, Inspection]:
    """Log-weights of the blank (T, U+1) and label (T, U) arcs, and their lattice."""
    batch = random_batch(1, T, U, 20, seed=seed, dtype=torch.float64)
    log_probs = batch.logits[0].log_softmax(-1)
    label = log_probs[:, torch.arange(U), batch.targets[0]]
    return log_probs[..., 0], label, inspect_rnnt(*batch, blank=0, topology=topology)[0]


@exercise
def count_paths(answer: Answer, seed: int) -> None:
    """`answer(T, U, closed)` counts the paths that visit no closed node."""
    T, U, t, u = draw_sizes(seed, T=(5, 9), U=(3, 5), t=(1, 3), u=(0, 2))
    for closed in (set(), {(t, u)}, {(t, u), (t + 1, U)}, {(0, 1), (2, 0)}, {(T - 1, U)}):
        batch = random_batch(1, T, U, 3)
        for node in closed:
            batch.logits[0][node] = -torch.inf
        expected = inspect_rnnt(*batch, blank=0)[0].path_count
        given = f"T={T}, U={U}, closed={closed}"
        compare("the count", answer(T, U, closed), expected, given=given)


@exercise
def repaired_alpha(answer: Answer, seed: int) -> None:
    """`answer(blank, label)` is log alpha, (T+1, U+1)."""
    T, U = draw_sizes(seed, T=(3, 6), U=(2, 4))
    blank, label, lattice = _lattice(T, U, seed)
    compare("alpha", answer(blank, label), lattice.alpha, axes="tu", given=f"T={T}, U={U}")


@exercise
def modified_alpha(answer: Answer, seed: int) -> None:
    """`answer(blank, label)` is log alpha, (T+1, U+1), in the modified topology."""
    T, U = draw_sizes(seed, T=(4, 7), U=(2, 4))
    blank, label, lattice = _lattice(T, U, seed, "modified")
    compare("alpha", answer(blank, label), lattice.alpha, axes="tu", given=f"T={T}, U={U}")


@exercise
def rescaled_loss(answer: Answer, seed: int) -> None:
    """`answer(p_blank, p_label)` is the loss, also where P is too small for float64."""
    short, long, U = draw_sizes(seed, short=(3, 6), long=(300, 350), U=(2, 4))
    for T in (short, long):
        blank, label, lattice = _lattice(T, U, seed)
        got = answer(blank.exp(), label.exp())
        compare("the loss", got, -lattice.log_likelihood, given=f"T={T}, U={U}")
