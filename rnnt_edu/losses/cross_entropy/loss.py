"""The public smoothed cross-entropy."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ...lattice import NO_ARC
from ...lattice.autograd import eager, loss_dtype, refuse_second_derivative
from ...lattice.backends import load_backend
from ...lattice.checks import IntegerInput, check_floats, check_number, host_integers
from ...lattice.description import Integers
from ...lattice.wavefront import Wavefront
from ..checks import check_labels
from ..reduction import check_reduction, reduce

Pair = tuple[Tensor, Tensor]


@eager
def smoothed_cross_entropy(
    logits: Tensor,
    targets: IntegerInput,
    target_lengths: IntegerInput,
    *,
    smoothing: float = 0.0,
    reduction: str = "mean_batch",
    backend: str = "auto",
) -> Tensor:
    """-sum of q * log softmax(logits), over each utterance's tokens.

    q is 1 - smoothing for the target and smoothing / (V - 1) for every other class. (torch spreads
    smoothing / V over all of them, so its `label_smoothing` is ours times V / (V - 1).)

    Args:
        logits: (B, L, V). Steps from `target_lengths` on are ignored.
        targets: (B, U), padded with anything.
        backend: "loops", "wavefront" (batched torch), "numba", "cuda" or "auto".
    """
    check_reduction(reduction)
    check_floats("logits", logits, ("B", "L", "V"))
    padded, lengths = host_integers(targets=targets, target_lengths=target_lengths)
    labels = check_labels(padded, lengths, len(logits), logits.shape[2])
    check_steps("logits", logits, lengths, smoothing)
    return reduce(utterance_losses(logits, labels, smoothing, backend), lengths, reduction)


def check_steps(name: str, logits: Tensor, tokens: Integers, smoothing: float) -> None:
    """There is a step for every token, and a class to smooth onto."""
    check_number("smoothing", smoothing, 0, 1 if logits.shape[2] > 1 else 0)
    if tokens.max() > logits.shape[1]:
        raise ValueError(
            f"{name} has {logits.shape[1]} steps, but utterance {tokens.argmax()} has "
            f"{tokens.max()} tokens to predict; expected a step for each"
        )


def utterance_losses(logits: Tensor, labels: Integers, smoothing: float, backend: str) -> Tensor:
    """(B,) for checked input, with labels padded by NO_ARC."""
    B, L, V = logits.shape
    rung = load_backend(backend, logits.device, [Wavefront("loops")])
    if L == 0:
        return logits.sum((1, 2), dtype=loss_dtype(logits))
    part = rung.own_part(__package__)
    passes = part if rung.compiled else _ByAutograd(part.token_losses)
    by_step = np.full((B, L), NO_ARC)
    by_step[:, : labels.shape[1]] = labels[:, :L]
    on_device = torch.from_numpy(by_step).to(logits.device, non_blocking=True).view(-1)
    return _CrossEntropy.apply(
        logits, on_device, 1.0 - smoothing, smoothing / max(V - 1, 1), passes
    )


class Passes(Protocol):
    """One rung's two passes over logits (N, V). q is `on` for the label, and `off` for the rest."""

    def forward(self, logits: Tensor, labels: Tensor, on: float, off: float, /) -> Pair:
        """The losses (N,), and a tensor to save for `gradient`."""

    def gradient(
        self, logits: Tensor, labels: Tensor, on: float, off: float, saved: Tensor, scale: Tensor, /
    ) -> Tensor: ...


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, labels: Tensor, on: float, off: float, passes: Passes
    ) -> Tensor:
        by_token, saved = passes.forward(logits.flatten(0, 1), labels, on, off)
        losses = by_token.view(logits.shape[:2]).sum(1)
        ctx.passes, ctx.q = passes, (on, off)
        ctx.save_for_backward(logits, labels, saved, losses.isnan(), losses.isinf())
        return losses

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None, None]:
        refuse_second_derivative()
        logits, labels, saved, overflow, impossible = ctx.saved_tensors
        # As for the lattices: overflow shows in the gradient, and an infinite loss has none.
        scale = upstream.masked_fill(overflow, math.nan).masked_fill(impossible, 0.0)
        by_token = scale[:, None].expand(logits.shape[:2]).flatten().contiguous()
        gradient = ctx.passes.gradient(logits.flatten(0, 1), labels, *ctx.q, saved, by_token)
        return gradient.view(logits.shape), None, None, None, None


class _ByAutograd(NamedTuple):
    """A rung made from a differentiable function of the real rows."""

    token_losses: Callable[[Tensor, Tensor, float, float], Tensor]

    def forward(self, logits: Tensor, labels: Tensor, *q: float) -> Pair:
        losses, real = logits.new_zeros(len(logits), dtype=loss_dtype(logits)), labels >= 0
        if real.any():
            rows = logits[real].to(losses.dtype)
            overflow = ~(rows.amax(1) < math.inf)
            losses[real] = self.token_losses(rows, labels[real], *q).masked_fill(overflow, math.nan)
        return losses, real

    def gradient(
        self, logits: Tensor, labels: Tensor, on: float, off: float, real: Tensor, scale: Tensor
    ) -> Tensor:
        result = logits.new_zeros(logits.shape, dtype=scale.dtype)
        if real.any():
            with torch.enable_grad():
                rows = logits.detach()[real].to(scale.dtype).requires_grad_()
                losses = self.token_losses(rows, labels[real], on, off)
            result[real] = torch.autograd.grad(losses, rows, scale[real])[0]
        return result
