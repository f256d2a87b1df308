"""The additive joiner's arc scores, log_softmax(am[t] + lm[u]) at each node's two classes.

Both functions take am (B, T, V), lm (B, U+1, V) and classes (B, U+1, 2), and give (B, T, U+1, 2).
"""

from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ...lattice import wavefront
from ...lattice.cells import sum_dtype
from ...lattice.logspace import log_softmax
from ...lattice.stages import Backend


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

    float32 is safe up to about 44 nats. Beyond that the product is done again in float64, which
    is safe up to 354. Any nodes that are still lost are computed from their logits.
    """

    @staticmethod
    def forward(ctx: Any, am: Tensor, lm: Tensor, classes: Tensor, rung: ModuleType) -> Tensor:
        scores, exp_am, exp_lm, sums = rung.forward(am, lm, classes)
        lost, precise = _underflows(sums), sum_dtype(am.device)
        if lost is not None and sums.dtype != precise:
            am, lm = am.to(precise), lm.to(precise)
            scores, exp_am, exp_lm, sums = rung.forward(am, lm, classes)
            lost = _underflows(sums)
        if lost is not None:
            rung.score_lost(lost, am, lm, classes, scores)
            sums.masked_fill_(lost, torch.inf)  # which keeps them out of the product's gradient
        ctx.rung = rung
        ctx.save_for_backward(am, lm, classes, exp_am, exp_lm, sums, lost)
        return scores

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        am, lm, classes, exp_am, exp_lm, sums, lost = ctx.saved_tensors
        to_am, to_lm = ctx.rung.backward(upstream, classes, exp_am, exp_lm, sums)
        if lost is not None:
            ctx.rung.add_lost_gradient(lost, am, lm, upstream, to_am, to_lm)
        return to_am, to_lm, None, None


def _underflows(sums: Tensor) -> Tensor | None:
    """(B, T, U+1) which sums are too small to trust, or None if there are none."""
    least = torch.finfo(sums.dtype).tiny ** 0.5
    return None if float(sums.amin()) >= least else sums < least
