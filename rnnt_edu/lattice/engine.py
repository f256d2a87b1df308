"""The engine's public steps. Each hands a lattice to a rung, and connects the result to autograd.

`lattice_loss` runs all three stages of `stages.py`. `arc_scores` is the first alone, and
`sum_paths` the second, so that a loss of one's own can go between them.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import torch
import torch.nn.functional as F
from torch import Tensor

from .autograd import eager, loss_dtype, refuse_second_derivative
from .backends import load_backend
from .checks import check_choice, check_clamp
from .description import Lattice
from .plan import Plan, plan_for_logits, plan_for_scores
from .reference import Reference, slow_rungs
from .stages import Backend, Semiring, poison

_ZERO = torch.zeros((), device="cpu")  # 0 - x, unlike -x, never gives a loss of -0.0


def as_rows(logits: Tensor) -> Tensor:
    """(B, T, R, V), where R is 1 if the nodes of a frame share their logits."""
    return logits.unsqueeze(2) if logits.ndim == 3 else logits


def _widen(by_node: Tensor, like: Tensor) -> Tensor:
    """Put back, as zeros, any rows of `like` that lie above the tallest lattice."""
    missing = like.shape[2] - by_node.shape[2] if like.ndim == 4 else 0
    return F.pad(by_node, (0, 0, 0, missing)) if missing else by_node


@eager
def lattice_loss(
    lattice: Lattice,
    logits: Tensor,
    *,
    normalise: bool = True,
    backend: str = "auto",
    clamp: float | None = None,
    references: Mapping[str, Reference] | None = None,
) -> Tensor:
    """-log of the sum over paths of the product of their arcs' weights, (B,).

    Args:
        logits: (B, T, W, V), or (B, T, V) if the nodes of a frame share them.
        normalise: if False, the logits are used as log-weights, with no softmax.
        clamp: bounds each utterance's gradient on both sides.
        references: the loss's own `paths` and `loops` rungs, by name.
    """
    plan = plan_for_logits(lattice, logits, normalise)
    return plan_loss(plan, logits, backend, clamp, references)


def plan_loss(
    plan: Plan,
    logits: Tensor,
    backend: str,
    clamp: float | None,
    references: Mapping[str, Reference] | None,
) -> Tensor:
    """`lattice_loss`, once the plan is known to fit the logits."""
    check_clamp(clamp)
    rung = load_backend(backend, logits.device, slow_rungs(references))
    flow = logits.requires_grad and torch.is_grad_enabled()
    return _LatticeLoss.apply(as_rows(logits), plan, rung, flow, float(clamp or math.inf))


class _LatticeLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, plan: Plan, rung: Backend[Any], flow: bool, clamp: float
    ) -> Tensor:
        ctx.rung, ctx.plan, ctx.clamp = rung, rung.prepare(plan, logits.device), clamp
        log_total, overflow, saved = rung.forward(ctx.plan, logits, flow=flow)
        ctx.save_for_backward(logits, overflow, *saved)
        return poison(_ZERO.sub(log_total), overflow)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None, None]:
        refuse_second_derivative()
        logits, overflow, *saved = ctx.saved_tensors
        # Mixed-precision scalers look for overflow in the gradient, so it has to show there.
        gradient = ctx.rung.backward(ctx.plan, logits, saved, poison(upstream, overflow), ctx.clamp)
        return gradient, None, None, None, None


@eager
def arc_scores(
    lattice: Lattice, logits: Tensor, *, normalise: bool = True, backend: str = "auto"
) -> Tensor:
    """(B, T, W, K) each arc's log-probability, and 0 in the padding and where there is no arc.

    It takes what `lattice_loss` takes, and is differentiable. The arcs' biases and delay penalties
    are left for `sum_paths` to add.
    """
    plan = plan_for_logits(lattice, logits, normalise).unbiased()
    scores = _ArcScores.apply(as_rows(logits), plan, load_backend(backend, logits.device))
    return _widen(scores, logits)


class _ArcScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, plan: Plan, rung: Backend[Any]) -> Tensor:
        ctx.rung, ctx.plan = rung, rung.prepare(plan, logits.device)
        weights, overflow, normalisers = rung.score(ctx.plan, logits)
        ctx.save_for_backward(logits, overflow, normalisers)
        return rung.from_fronts(ctx.plan, weights, overflow)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        refuse_second_derivative()
        logits, overflow, normalisers = ctx.saved_tensors
        flow, _ = ctx.rung.to_fronts(ctx.plan, upstream, 0.0)  # this plan has no biases to add
        # Stage 3 differentiates a loss, which is minus the scores.
        scale = poison(flow.new_full((len(flow),), -1.0), overflow)
        return ctx.rung.gradient(ctx.plan, logits, normalisers, flow, scale, math.inf), None, None


class PathSum(NamedTuple):
    """Both are differentiable with respect to the scores."""

    log_total: Tensor
    """(B,) the log of the sum over paths, or the best path's score."""
    occupancy: Tensor
    """(B, T, W, K) the probability that a path uses each arc, or 1 on the best path's arcs."""


@eager
def sum_paths(
    lattice: Lattice,
    scores: Tensor,
    *,
    semiring: Semiring = "log",
    backend: str = "auto",
    references: Mapping[str, Reference] | None = None,
) -> PathSum:
    """The sweep alone, for arc scores (B, T, W, K) that come from anywhere.

    The scores take the place of log-probabilities. The arcs' masks and biases still apply, and
    their gradient scales apply to the gradient of `log_total`.

    Args:
        semiring: "log" sums the paths, and "max" keeps the best. Of best paths that tie, it keeps
            the one that takes the earlier of `lattice.arcs` where they first part.
    """
    check_choice("semiring", semiring, get_args(Semiring))
    plan = plan_for_scores(lattice, scores)
    rung = load_backend(backend, scores.device, slow_rungs(references))
    real = scores[:, :, : plan.width] if plan.width < scores.shape[2] else scores
    log_total, occupancy = _SumPaths.apply(real, plan, rung, semiring)
    return PathSum(log_total, _widen(occupancy, scores))


class _SumPaths(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, plan: Plan, rung: Backend[Any], semiring: Semiring
    ) -> tuple[Tensor, Tensor]:
        scores, tables = scores.to(loss_dtype(scores)), rung.prepare(plan, scores.device)
        log_total, occupancy = rung.sum_paths(tables, scores, semiring)
        ctx.rung, ctx.plan = rung, plan
        ctx.save_for_backward(occupancy)
        ctx.set_materialize_grads(False)  # so that an unused occupancy costs no second sweep
        if semiring == "max":  # a small change leaves the best path where it is
            ctx.mark_non_differentiable(occupancy)
        return log_total, occupancy

    @staticmethod
    def backward(
        ctx: Any, to_total: Tensor | None, to_occupancy: Tensor | None
    ) -> tuple[Tensor | None, None, None, None]:
        refuse_second_derivative()
        (occupancy,), gradient = ctx.saved_tensors, None
        if to_total is not None:
            gradient = _through_total(ctx.plan, occupancy, to_total)
        if to_occupancy is not None:
            second = _through_occupancy(ctx.rung, ctx.plan, occupancy, to_occupancy)
            gradient = second if gradient is None else gradient.add_(second)
        return gradient, None, None, None


def _through_total(plan: Plan, occupancy: Tensor, upstream: Tensor) -> Tensor:
    """The gradient of the log of the total is the occupancy."""
    gradient = occupancy * upstream[:, None, None, None]
    (scales,) = plan.gradient_scales  # scores count as one softmax
    if (scales != 1).any():
        gradient *= upstream.new_tensor(scales)
    # 0 * inf must stay 0. On a CPU, asking first is far quicker than masking.
    if not (upstream.is_cpu and math.isfinite(upstream.sum())):
        gradient.masked_fill_(occupancy == 0, 0.0)
    return gradient


def _through_occupancy(
    rung: Backend[Any], plan: Plan, occupancy: Tensor, upstream: Tensor
) -> Tensor:
    """The gradient of an expected cost is a covariance."""
    tables = rung.prepare(plan.unbiased(), occupancy.device)
    by_front, overflow = rung.to_fronts(tables, occupancy, 0.0)
    costs, _ = rung.to_fronts(tables, upstream, 0.0)
    return rung.from_fronts(tables, rung.covariance(tables, by_front, costs), overflow)


@eager
def entropy(lattice: Lattice, scores: Tensor, *, backend: str = "auto") -> Tensor:
    """(B,) the entropy of the distribution over paths, in nats. It is 0 if there is no path.

    It takes what `sum_paths` takes, and is differentiable.
    """
    occupancy = sum_paths(lattice, scores, backend=backend).occupancy
    # A path is a choice at each node that it visits, so its surprise is the sum of theirs. The
    # surprise needs no gradient: over a node's arcs, sum(p * d log p) = d sum(p) = d 1 = 0.
    with torch.no_grad():
        share = occupancy / occupancy.sum(3, keepdim=True)
        surprise = share.log_().neg_().nan_to_num_(0.0, 0.0)
    return (occupancy * surprise).sum((1, 2, 3))
