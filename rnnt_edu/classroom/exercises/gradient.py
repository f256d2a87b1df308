"""Checks for chapter 4. Each answer is compared with autograd through the loops."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ... import examples, rnnt_loss
from ...losses.rnnt import loops
from ..checking import compare, unpack
from .trials import FLOAT32, Answer, draw_sizes, exercise, prediction


def _utterance(seed: int) -> tuple[Tensor, Tensor, str]:
    T, U, V = draw_sizes(seed, T=(2, 5), U=(1, 4), V=(3, 6))
    batch = examples.random_batch(1, T, U, V, seed=seed, dtype=torch.float64)
    return batch.logits[0], batch.targets[0], f"T={T}, U={U}, V={V}"


def _reference(logits: Tensor, targets: Tensor, **options: Any) -> tuple[Tensor, Tensor]:
    leaf = logits.clone().requires_grad_()
    lengths = [len(logits)], [len(targets)]
    loss = rnnt_loss(leaf[None], targets[None], *lengths, backend="loops", **options)
    return loss, torch.autograd.grad(loss, leaf)[0]


@prediction(
    within=0.0007,
    slips={
        0.0: 'No path reads "o", but its logit is in the softmax of an arc that paths do take.',
        0.1: "That would be right if every path came this way. How much flow leaves the node?",
        0.06: "A probability is not a flow. How much flow leaves the node?",
        -0.056: 'Mind the sign. Does the loss rise or fall if "o" becomes likelier?',
        0.56: 'That is the flow. How much of it would the model send through "o"?',
    },
)
def unused_class() -> float:
    """Exercise 4.1."""
    tiny = examples.tiny()
    _, gradient = _reference(tiny.logits[0], tiny.targets[0], blank=0)
    return float(gradient[3, 2, 3])


@exercise
def blank_gradient(answer: Answer, seed: int) -> None:
    """Exercise 4.3."""
    logits, _, given = _utterance(seed)
    log_probs = logits.log_softmax(-1)
    blank, label = log_probs[..., 0].clone().requires_grad_(), log_probs[:, :-1, 1]
    (expected,) = torch.autograd.grad(-loops.log_likelihood(blank, label), blank)
    compare("gradient", answer(blank.detach(), label), expected, axes="tu", given=given)


@exercise
def fastemit_gradient(answer: Answer, seed: int) -> None:
    """Exercise 4.4."""
    logits, targets, given = _utterance(seed)
    strength = (5 + seed % 5) / 10
    _, expected = _reference(logits, targets, blank=0, fastemit_lambda=strength)
    got = answer(logits, targets, strength)
    compare(
        "gradient",
        got,
        expected,
        axes="tuv",
        given=f"{given}, strength={strength}",
        absolute=FLOAT32,
    )


@exercise
def gate_gradient(answer: Answer, seed: int) -> None:
    """Exercise 4.5."""
    logits, _, given = _utterance(seed)
    gate, choice = (
        logits[..., 0].clone().requires_grad_(),
        logits[:, :-1, 1:].log_softmax(-1)[..., 0],
    )
    loss = -loops.log_likelihood(logsigmoid(gate), logsigmoid(-gate[:, :-1]) + choice)
    (expected,) = torch.autograd.grad(loss, gate)
    compare(
        "gradient",
        answer(gate.detach(), choice),
        expected,
        axes="tu",
        given=given,
        absolute=FLOAT32,
    )


@exercise
def from_scratch(answer: Answer, seed: int) -> None:
    """Exercise 4.6."""
    logits, targets, _ = _utterance(seed)
    T, rows, V = logits.shape
    U, blank = 0 if seed == 2 else rows - 1, (seed - 1) % V
    logits, targets = logits[:, : U + 1], (targets[:U] + blank) % V
    loss, gradient = _reference(logits, targets, blank=blank)
    got_loss, got_gradient = unpack(answer(logits, targets, blank), "the loss", "its gradient")
    given = f"T={T}, U={U}, V={V}, blank_id={blank}"
    compare("the loss", got_loss, loss, given=given)
    compare("gradient", got_gradient, gradient, axes="tuv", given=given, absolute=FLOAT32)
