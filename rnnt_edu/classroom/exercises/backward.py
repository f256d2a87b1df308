"""Checks for chapter 3. Each answer is compared with a list of all the paths."""

import torch
from torch import Tensor

from ...losses.rnnt import paths
from ..checking import compare
from .trials import FLOAT32, Answer, draw_sizes, exercise, prediction


def _arcs(seed: int) -> tuple[Tensor, Tensor, str]:
    T, U = draw_sizes(seed, T=(4, 6), U=(1, 3))
    generator = torch.Generator().manual_seed(seed)
    scores = torch.randn(T, U + 1, 4, generator=generator, dtype=torch.float64).log_softmax(-1)
    return scores[..., 0], scores[:, :U, 1], f"T={T}, U={U}"


def _listed(blank: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Each path's probability given the transcript (N,), and the labels in its frames (N, T)."""
    T, U = label.shape
    scores, counts = [], []
    for moves in paths.alignments(T, U):
        t, u, score, count = 0, 0, 0.0, [0] * T
        for is_label in moves:
            score += float(label[t, u] if is_label else blank[t, u])
            count[t] += is_label
            t, u = (t, u + 1) if is_label else (t + 1, u)
        scores.append(score)
        counts.append(count)
    return torch.tensor(scores, dtype=torch.float64).softmax(0), torch.tensor(counts)


@prediction(
    within=0.005,
    slips={
        2 / 25: "That is alpha. What share of the whole paths pass through the node?",
        2 / 20: "Each way to the node goes on in several ways. How many?",
        6 / 20: "You have counted the ways on from the node. How many ways lead to it?",
        8 / 20: "Does a path take a way in or a way on, or one of each?",
        20 / 35: "Some of your paths end in a label. Which arc must come last?",
        12 / 35: "How many paths are there in all, if the last arc must be a blank?",
        1.0: "Not every path visits the node. Which arc must come last on the way on?",
    },
)
def uniform_occupancy() -> float:
    """Exercise 3.1."""
    through = [sum(moves[:2]) == 1 for moves in paths.alignments(4, 3)]
    return sum(through) / len(through)


@exercise
def modified_backward(answer: Answer, seed: int) -> None:
    """Exercise 3.3."""
    blank, label, given = _arcs(seed)
    T, U = label.shape
    beta = blank.new_full((T + 1, U + 1), -torch.inf)
    beta[T, U] = 0
    for t in range(T):
        for u in range(max(U - (T - t), 0), U + 1):
            beta[t, u] = paths.log_likelihood(blank[t:, u:], label[t:, u:], label_dt=1)
    compare("beta", answer(blank, label), beta, axes="tu", backwards=True, given=given)


@exercise
def silent_frames(answer: Answer, seed: int) -> None:
    """Exercise 3.4."""
    blank, label, given = _arcs(seed)
    posterior, counts = _listed(blank, label)
    expected = posterior @ (counts == 0).double()
    compare("silent", answer(blank, label), expected, axes="t", given=given)


@exercise
def path_entropy(answer: Answer, seed: int) -> None:
    """Exercise 3.5."""
    blank, label, given = _arcs(seed)
    posterior, _ = _listed(blank, label)
    expected = -(posterior * posterior.log()).sum()
    compare("the entropy", answer(blank, label), expected, given=given, absolute=FLOAT32)
