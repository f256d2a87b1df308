"""Checks for chapter 5."""

import math

import torch

from ... import inspect_rnnt
from ...examples import random_batch
from ..checking import (
    Mistake,
    compare,
)
from .trials import Answer, draw_sizes, exercise


@exercise
def skew(answer: Answer, seed: int) -> None:
    B, T, U = draw_sizes(seed, B=(1, 3), T=(1, 6), U=(1, 5))
    table = torch.randn(B, T + 1, U + 1, generator=torch.Generator().manual_seed(seed))
    expected = table.new_full((B, T + U + 1, U + 1), -math.inf)
    for u in range(U + 1):
        expected[:, u : u + T + 1, u] = table[:, :, u]
    compare("skewed", answer(table), expected, axes="bnu", given=f"B={B}, T={T}, U={U}")


@exercise
def silence(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(3, 6), U=(1, 3))
    clean = random_batch(2, T, U, 4, seed=seed).logits.requires_grad_()
    frames = torch.tensor([T, T - 2])
    expected = torch.stack([x[:n, 0].log_softmax(-1)[:, 0].sum() for x, n in zip(clean, frames)])
    (slope,) = torch.autograd.grad(expected.sum(), clean)
    padded = clean.detach().clone()
    padded[1, T - 2 :] = math.nan
    given = f"Ts={frames.tolist()} and NaN in the padding"
    got = answer(padded.requires_grad_(), frames)
    compare("the result", got, expected, axes="b", given=given)
    compare("logits.grad", answer.gradient(got, padded), slope, axes="btuv", given=given)


@exercise
def best_score(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(1, 7), U=(1, 5))
    batch = random_batch(1, T, U, 5, seed=seed, dtype=torch.float64)
    log_probs = batch.logits[0].log_softmax(-1)
    blank, label = log_probs[:, :, 0], log_probs[:, torch.arange(U), batch.targets[0]]
    got = answer(blank.contiguous().numpy(), label.contiguous().numpy())
    expected = inspect_rnnt(*batch, blank=0)[0].best_path().log_prob
    compare("the score", got, expected, given=f"T={T}, U={U}")
    if not hasattr(answer.function, "signatures"):
        raise Mistake("The score is right. Now compile the function with @numba.njit.")
