"""The additive joiner's arc scores, log_softmax(am[t] + lm[u]) at each node's two classes.

Both functions take am (B, T, V), lm (B, U+1, V) and classes (B, U+1, 2), and give (B, T, U+1, 2).
"""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ...lattice import wavefront
from ...lattice.cells import sum_dtype
from ...lattice.logspace import log_softmax
from ...lattice.stages import Backend

AT_ONCE = 1 << 20
"""The most logits that are built at once for nodes whose product underflows."""


def by_broadcasting(am: Tensor, lm: Tensor, classes: Tensor) -> Tensor:
    """The definition, which builds all (B, T, U+1, V) logits."""
    log_probs = log_softmax(am.to(sum_dtype(am.device))[:, :, None] + lm[:, None])
    return log_probs.gather(3, classes[:, None].expand(-1, am.shape[1], -1, -1))


def by_matrix_product(
    am: Tensor, lm: Tensor, classes: Tensor, rung: Backend[Any] = wavefront.BACKEND
) -> Tensor:
    """The same, with every node's normaliser from one product: exp(am) @ exp(lm)^T."""
    return _ByProduct.apply(am, lm, classes, rung.own_part(__package__))


class _ByProduct(torch.autograd.Function):
    """Where am and lm favour different classes by a wide margin, every term of a sum underflows.

    Those nodes, usually none, are computed from their logits.
    """

    @staticmethod
    def forward(ctx: Any, am: Tensor, lm: Tensor, classes: Tensor, rung: ModuleType) -> Tensor:
        scores, exp_am, exp_lm, sums = rung.forward(am, lm, classes)
        least = torch.finfo(sums.dtype).tiny ** 0.5
        nodes = classes.new_empty(0) if float(sums.amin()) >= least else (sums < least).nonzero()
        for b, t, u, log_probs in _log_probs_at(nodes, am, lm):
            scores = scores.to(log_probs.dtype)
            scores[b, t, u], sums[b, t, u] = log_probs.gather(1, classes[b, u]), torch.inf
        ctx.rung = rung
        ctx.save_for_backward(am, lm, classes, exp_am, exp_lm, sums, nodes)
        return scores

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        am, lm, classes, exp_am, exp_lm, sums, nodes = ctx.saved_tensors
        upstream = upstream.to(sums.dtype)
        to_am, to_lm = ctx.rung.backward(upstream, classes, exp_am, exp_lm, sums)
        for b, t, u, log_probs in _log_probs_at(nodes, am, lm):
            expected = (log_probs.exp() * -upstream[b, t, u].sum(1, keepdim=True)).to(sums.dtype)
            to_am.index_put_((b, t), expected, accumulate=True)
            to_lm.index_put_((b, u), expected, accumulate=True)
        return to_am, to_lm, None, None


def _log_probs_at(nodes: Tensor, am: Tensor, lm: Tensor) -> Iterator[tuple[Tensor, ...]]:
    step = max(1, AT_ONCE // am.shape[2])
    for first in range(0, len(nodes), step):
        b, t, u = nodes[first : first + step].T
        yield b, t, u, log_softmax(am[b, t].to(sum_dtype(am.device)) + lm[b, u])
