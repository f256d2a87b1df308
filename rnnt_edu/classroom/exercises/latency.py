"""Checks for chapter 17."""

import torch
from torch import Tensor

from ... import examples, rnnt_loss
from ...losses.rnnt import loops
from ..checking import as_numbers, compare
from .trials import FLOAT32, Answer, draw_sizes, exercise


def _arcs(seed: int) -> tuple[Tensor, Tensor, str]:
    T, U = draw_sizes(seed, T=(3, 7), U=(1, 4))
    log_probs = examples.random_batch(1, T, U, 4, seed=seed, dtype=torch.float64).logits[0]
    log_probs = log_probs.log_softmax(-1)
    return log_probs[..., 0], log_probs[:, :-1, 1], f"T={T}, U={U}"


@exercise
def shown_at(answer: Answer, seed: int) -> None:
    """Exercise 17.2."""
    T, chunk, ahead = draw_sizes(seed, T=(9, 20), chunk=(2, 5), ahead=(0, 3))
    chunks = [range(T)[first : first + chunk] for first in range(0, T, chunk)]
    shown = [min(own[-1] + ahead, T - 1) for own in chunks for _ in own]
    for frames in list(range(T)), [1, 1, T - 2]:
        given = f"frames={frames}, T={T}, chunk={chunk}, ahead={ahead}"
        compare("shown", answer(frames, T, chunk, ahead), torch.tensor(shown)[frames], given=given)


@exercise
def batched_penalty(answer: Answer, seed: int) -> None:
    """Exercise 17.3."""
    T, U = draw_sizes(seed, T=(5, 9), U=(2, 4))
    batch = examples.random_batch(3, T, U, 4, seed=seed, dtype=torch.float64)
    lengths, penalty = torch.tensor([T, T - 1, T - 3]), (1 + seed % 4) / 10
    label = batch.logits.log_softmax(-1)[:, :, :-1, 1]
    expected = label.clone()
    for b, frames in enumerate(lengths.tolist()):
        for t in range(frames):
            expected[b, t] += penalty * ((frames - 1) / 2 - t)
    given = f"logit_lengths={lengths.tolist()}, penalty={penalty}"
    got = as_numbers("label", answer(label, lengths, penalty), label.shape, given)
    got = torch.where((torch.arange(T) < lengths[:, None])[..., None], got, expected)
    compare("label", got, expected, axes="btu", given=given)


@exercise
def blank_bonus(answer: Answer, seed: int) -> None:
    """Exercise 17.5."""
    T, U = draw_sizes(seed, T=(2, 7), U=(1, 4))
    batch = examples.random_batch(1, T, U, 2, seed=seed, dtype=torch.float64)
    log_probs, penalty = batch.logits[0].log_softmax(-1), (1 + seed % 4) / 10
    given = f"T={T}, U={U}, penalty={penalty}"
    bonus = as_numbers("the bonus", answer(T, U, penalty), (T, U + 1), given)
    got = -loops.log_likelihood(log_probs[..., 0] + bonus, log_probs[:, :-1, 1])
    expected = rnnt_loss(*batch, blank=0, delay_penalty=penalty, backend="loops")
    compare("the loss with your bonus", got, expected, given=given, absolute=FLOAT32)


@exercise
def deadline_loss(answer: Answer, seed: int) -> None:
    """Exercise 17.6."""
    blank, label, given = _arcs(seed)
    (T, U), generator = label.shape, torch.Generator().manual_seed(seed)
    deadlines = torch.randint(T - 1, (U,), generator=generator).sort().values
    allowed = label.clone()
    for u, last in enumerate(deadlines.tolist()):
        allowed[last + 1 :, u] = -torch.inf
    expected = -loops.log_likelihood(blank, allowed)
    given += f", deadlines={deadlines.tolist()}"
    compare("the loss", answer(blank, label, deadlines), expected, given=given)
