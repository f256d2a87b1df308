"""Checks for the exercises of chapter 1."""

import torch

from ... import inspect_rnnt, rnnt_loss
from ...examples import Batch, random_batch
from ..checking import compare
from .trials import Answer, draw_sizes, exercise


def _utterance(T: int, U: int, seed: int) -> Batch:
    return random_batch(1, T, U, 6, seed=seed, dtype=torch.float64)


def _compare_loss(answer: Answer, batch: Batch, topology: str) -> None:
    expected = rnnt_loss(*batch, blank=0, topology=topology, backend="loops")
    logits, targets = batch.logits[0], batch.targets[0]
    given = f"T={len(logits)}, U={len(targets)}"
    compare("the loss", answer(logits, targets), expected, given=given)


@exercise
def path_log_prob(answer: Answer, seed: int) -> None:
    """`answer(log_probs, targets, frames)` scores the path that writes its labels at `frames`."""
    T, U = draw_sizes(seed, T=(3, 6), U=(2, 5))
    batch = _utterance(T, U, seed)
    log_probs = batch.logits[0].log_softmax(-1)
    for path in inspect_rnnt(*batch, blank=0)[0].sample(3, torch.Generator().manual_seed(seed)):
        frames = list(path.label_frames)
        got = answer(log_probs.clone(), batch.targets[0], frames.copy())
        compare("the log-probability", got, path.log_prob, given=f"T={T}, frames={frames}")


@exercise
def uniform_loss(answer: Answer, seed: int) -> None:
    """`answer(T, U, V)` is the loss when all logits are equal."""
    T, U, V = draw_sizes(seed, T=(2, 12), U=(1, 8), V=(2, 30))
    logits, targets = torch.zeros(1, T, U + 1, V), torch.ones(1, U, dtype=torch.int64)
    expected = rnnt_loss(logits, targets, [T], [U], blank=0, backend="loops")
    compare("the loss", answer(T, U, V), expected, given=f"T={T}, U={U}, V={V}")


@exercise
def repaired_loss(answer: Answer, seed: int) -> None:
    """`answer(logits, targets)` is the RNN-T loss of one utterance."""
    T, U = draw_sizes(seed, T=(2, 5), U=(1, 4))
    _compare_loss(answer, _utterance(T, U, seed), "regular")


@exercise
def modified_loss(answer: Answer, seed: int) -> None:
    """`answer(logits, targets)` is the loss in the modified topology, or inf with no path."""
    U, spare = draw_sizes(seed, U=(2, 4), spare=(1, 3))
    for T in (U + spare, U, U - 1):
        _compare_loss(answer, _utterance(T, U, seed), "modified")
