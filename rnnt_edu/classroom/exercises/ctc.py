"""Checks for chapter 8."""

from functools import partial

import torch
from torch import Tensor

from ... import ctc_loss, inspect_ctc
from ...lattice import Inspection, Lattice, lattice_loss
from ..checking import Mistake, compare, expect_kind, unpack
from .trials import FLOAT32, Answer, draw_sizes, exercise


def _draw(seed: int) -> tuple[Tensor, list[int], str]:
    """Log-probabilities, labels with at least one repeat, and their description."""
    T, U = draw_sizes(seed, T=(8, 10), U=(2, 3))
    generator = torch.Generator().manual_seed(seed)
    log_probs = torch.randn(T, 5, generator=generator, dtype=torch.float64).log_softmax(-1)
    labels = (1 + torch.randperm(4, generator=generator))[:U].tolist()
    labels.insert(seed % U, labels[seed % U])
    return log_probs, labels, f"T={T}, labels={labels}"


def _inspect(log_probs: Tensor, labels: list[int]) -> Inspection:
    return inspect_ctc(log_probs[None], [labels], [len(log_probs)], [len(labels)], blank=0)[0]


@exercise
def repaired_loss(answer: Answer, seed: int) -> None:
    log_probs, labels, given = _draw(seed)
    lattice = _inspect(log_probs, labels)
    alpha, loss = unpack(answer(log_probs, labels), "alpha", "the loss")
    compare("alpha", alpha, lattice.alpha, axes="ts", given=given)
    compare("the loss", loss, -lattice.log_likelihood, given=given)


@exercise
def describe_ctc(answer: Answer, seed: int) -> None:
    log_probs, drawn, _ = _draw(seed)
    for labels in (drawn, drawn[:1], []):
        lattice, given = answer(labels, len(log_probs)), f"T={len(log_probs)}, labels={labels}"
        expect_kind("The result", lattice, Lattice, "a Lattice")
        engine = partial(lattice_loss, lattice, log_probs[None], backend="wavefront")
        loss = answer.run(engine, blame=f"With {given}: given your lattice, the engine")[0]
        compare("the loss", loss, -_inspect(log_probs, labels).log_likelihood, given=given)
        if lattice.end_rows > 2 * len(labels) + 1:
            raise Mistake(f"end_rows is {lattice.end_rows}, but there are fewer rows.", given)


@exercise
def best_alignment(answer: Answer, seed: int) -> None:
    log_probs, labels, given = _draw(seed)
    for nudge in (0, 3, -3):  # blanks as drawn, then cheap, then so dear that paths avoid them
        nudged = (log_probs + torch.tensor([nudge, 0, 0, 0, 0])).log_softmax(-1)
        expected = torch.tensor([s.token for s in _inspect(nudged, labels).best_path().steps])
        compare("path", answer(nudged, labels), expected, axes="t", given=given)


@exercise
def honest_ctc(answer: Answer, seed: int) -> None:
    log_probs, labels, given = _draw(seed)
    scores = log_probs.clone()
    scores[:, 0] -= 1.5
    scores.requires_grad_()
    sizes = [len(scores)], [len(labels)]
    expected = ctc_loss(scores[None], [labels], *sizes, blank=0, backend="wavefront")
    expected = expected - scores.logsumexp(-1).sum()
    (slope,) = torch.autograd.grad(expected, scores)
    loss = answer(scores, labels)
    compare("the loss", loss, expected, given=given)
    got = answer.gradient(loss, scores)
    compare("gradient", got, slope, axes="tv", given=given, absolute=FLOAT32)
