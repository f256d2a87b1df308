"""The matrix product and its gradient as batched torch operations, on any device."""

from collections.abc import Iterator

import torch
from torch import Tensor

from ...lattice.logspace import log_softmax

AT_ONCE = 1 << 20
"""The most logits that are built at once for nodes whose product underflows."""


def by_frame(classes: Tensor, T: int) -> Tensor:
    """(B, T, 2 * (U+1)) an index into am for every arc."""
    return classes.flatten(1)[:, None].expand(-1, T, -1)


def product(a: Tensor, b: Tensor) -> Tensor:
    """a @ b in their own dtype: autocast leaves alone a call that names its output."""
    return torch.bmm(a, b, out=a.new_empty(len(a), a.shape[1], b.shape[2]))


def forward(am: Tensor, lm: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Arc scores, exp(am) and exp(lm) with each row's peak at 1, and their product (B, T, U+1)."""
    am_gaps, lm_gaps = _below_peak(am), _below_peak(lm)
    scores = am_gaps.gather(2, by_frame(classes, am.shape[1]))
    scores = scores.add_(lm_gaps.gather(2, classes).flatten(1)[:, None]).unflatten(2, (-1, 2))
    exp_am, exp_lm = am_gaps.exp_(), lm_gaps.exp_()
    sums = product(exp_am, exp_lm.mT)
    return scores.sub_(sums.log()[..., None]), exp_am, exp_lm, sums


def backward(
    upstream: Tensor, classes: Tensor, exp_am: Tensor, exp_lm: Tensor, sums: Tensor
) -> tuple[Tensor, Tensor]:
    """Each arc's gradient goes to its class, and the node's total is taken from the softmax."""
    ratio = -upstream.sum(3) / sums
    to_am, to_lm = product(ratio, exp_lm).mul_(exp_am), product(ratio.mT, exp_am).mul_(exp_lm)
    to_am.scatter_add_(2, by_frame(classes, exp_am.shape[1]), upstream.flatten(2))
    return to_am, to_lm.scatter_add_(2, classes, upstream.sum(1))


def score_lost(lost: Tensor, am: Tensor, lm: Tensor, classes: Tensor, scores: Tensor) -> None:
    """Write the scores of the nodes that are `lost` (B, T, U+1), from their logits."""
    for b, t, u, log_probs in _log_probs_at(lost, am, lm, scores.dtype):
        scores[b, t, u] = log_probs.gather(1, classes[b, u])


def add_lost_gradient(
    lost: Tensor, am: Tensor, lm: Tensor, upstream: Tensor, to_am: Tensor, to_lm: Tensor
) -> None:
    """Take each lost node's total from its softmax, which `backward` left out."""
    totals = upstream.sum(3)
    for b, t, u, log_probs in _log_probs_at(lost & (totals != 0), am, lm, to_am.dtype):
        expected = log_probs.exp_().mul_(-totals[b, t, u, None])
        to_am.index_put_((b, t), expected, accumulate=True)
        to_lm.index_put_((b, u), expected, accumulate=True)


def _log_probs_at(
    chosen: Tensor, am: Tensor, lm: Tensor, dtype: torch.dtype
) -> Iterator[tuple[Tensor, ...]]:
    for nodes in chosen.nonzero().split(max(1, AT_ONCE // am.shape[2])):
        b, t, u = nodes.T
        yield b, t, u, log_softmax(am[b, t].to(dtype) + lm[b, u])


def _below_peak(logits: Tensor) -> Tensor:
    """Each row less its largest value. On a GPU, float64 keeps the product clear of TF32."""
    dtype = torch.float64 if logits.is_cuda else torch.promote_types(logits.dtype, torch.float32)
    peaks = logits.amax(2, keepdim=True).to(dtype)
    return logits - peaks.masked_fill(peaks.isneginf(), 0.0)
