"""Checks for chapter 0."""

import math
import random

import torch

from ... import examples, rnnt_loss
from ..checking import (
    Mistake,
    as_numbers,
    compare,
)
from .trials import Answer, draw_sizes, exercise


@exercise
def letter_frames(answer: Answer, seed: int) -> None:
    rng = random.Random(seed)
    word, T = rng.choice(["cat", "three", "nine", "two"]), rng.randint(3, 6)
    frames = sorted(rng.randrange(T) for _ in word)
    path = "".join(
        "".join(letter for letter, at in zip(word, frames) if at == t) + "∅" for t in range(T)
    )
    compare("frames", answer(path), torch.tensor(frames), axes="u", given=f'the path "{path}"')


@exercise
def batch_probabilities(answer: Answer, seed: int) -> None:
    B, T, U = draw_sizes(seed, B=(2, 4), T=(2, 3), U=(1, 2))
    batch = examples.random_batch(B, T, U, 3, seed=seed)
    batch.logit_lengths[-1] -= 1
    expected = (-rnnt_loss(*batch, blank=0, reduction="none", backend="loops")).exp()
    given = f"logit_lengths={batch.logit_lengths.tolist()}, U={U}"
    compare("P", answer(*batch), expected, axes="b", given=given)


@exercise
def training_loss(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(3, 6), U=(2, 4))
    logits, *rest = examples.random_batch(2, T, U, 5, seed=seed)
    loss = answer(logits.requires_grad_(), *rest)
    got, leaf, logits = as_numbers("The loss", loss), logits, logits.detach()
    twice = rnnt_loss(logits.softmax(-1), *rest, blank=0, backend="loops")
    expected = rnnt_loss(logits, *rest, blank=0, backend="loops")
    if not math.isclose(twice, expected, rel_tol=1e-4) and math.isclose(got, twice, rel_tol=1e-5):
        raise Mistake(f"The loss is {got:.2f}; expected {expected:.2f}. Count the softmaxes.")
    compare("the loss", got, expected, given=f"T={T}, U={U}")
    answer.gradient(loss, leaf)
