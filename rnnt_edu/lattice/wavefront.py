"""The wavefront rung: the engine's three stages in batched torch operations, on any device."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor

from .autograd import loss_dtype
from .cells import Cells, sum_dtype
from .fronts import Fronts, add, keep_best
from .logspace import log_softmax
from .plan import Plan
from .stages import Backend, Overflow, Scored, Semiring, Swept


class Wavefront(Backend[Plan]):
    compiled = False

    def prepare(self, plan: Plan, device: torch.device) -> Plan:
        return plan

    def score(self, plan: Plan, logits: Tensor) -> Scored:
        cells = Cells(plan, logits.device)
        return Scored(cells.to_fronts(_score(cells, logits)), cells.find_overflow(logits), None)

    def sweep(
        self, plan: Plan, weights: Tensor, *, semiring: Semiring = "log", flow: bool
    ) -> Swept:
        fronts = Fronts(plan, weights.device)
        beta = fronts.beta(weights, keep_best if semiring == "max" else add)
        if flow and semiring == "max":
            weights.copy_(fronts.best_arcs(weights, beta))
        elif flow:
            weights.copy_(fronts.occupancy(weights, fronts.alpha(weights), beta))
        return Swept(beta[:, 0, 0].to(weights.dtype, copy=True), weights)

    def gradient(
        self,
        plan: Plan,
        logits: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        return _gradient(Cells(plan, logits.device), logits, flow, scale, clamp)

    def unscored(self, plan: Plan, like: Tensor) -> Scored:
        weights = like.new_full(plan.shape, -torch.inf, dtype=loss_dtype(like))
        return Scored(weights, like.new_zeros(len(weights), dtype=torch.bool), None)

    def score_tile(self, plan: Plan, logits: Tensor, nodes: Tensor, scored: Scored) -> None:
        assert scored.overflow is not None
        cells, rows = Cells(plan, logits.device, nodes), logits[:, None, None]
        cells.place(_score(cells, rows), scored.weights)
        b = torch.arange(len(plan.frames), device=nodes.device)[:, None]
        scored.overflow.logical_or_(((cells.b.flatten() == b) & cells.find_overflow(rows)).any(1))

    def gradient_tile(
        self,
        plan: Plan,
        logits: Tensor,
        nodes: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        cells = Cells(plan, logits.device, nodes)
        return _gradient(cells, logits[:, None, None], flow, scale, clamp)[:, 0, 0]

    def covariance(self, plan: Plan, occupancy: Tensor, costs: Tensor) -> Tensor:
        precise = (x.to(sum_dtype(x.device)) for x in (occupancy, costs))
        return costs.copy_(Fronts(plan, costs.device).covariance(*precise))

    def to_fronts(self, plan: Plan, values: Tensor, fill: float) -> tuple[Tensor, Overflow]:
        cells = Cells(plan, values.device)
        return cells.to_fronts(values, fill), cells.find_overflow(values)

    def from_fronts(self, plan: Plan, values: Tensor, overflow: Overflow) -> Tensor:
        return Cells(plan, values.device).from_fronts(values, overflow)


BACKEND = Wavefront("wavefront")


def _softmaxes(cells: Cells, logits: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """For each softmax: log-probabilities (B, T, R, V), and the columns read from each row."""
    rows = logits[:, :, : cells.plan.width]
    rows = rows.to(loss_dtype(rows))
    rows = rows.masked_fill(~cells.real_rows(rows), 0.0)
    for s, (first, stop) in enumerate(pairwise(cells.plan.columns.tolist())):
        columns = (cells.classes(s) - first).clamp(min=0)
        own = rows[..., first:stop]
        yield (
            log_softmax(own) if cells.plan.normalise else own,
            columns.reshape(*rows.shape[:3], -1),
        )


def _score(cells: Cells, logits: Tensor) -> Tensor:
    """(B, T, W, K) each arc's log-probability."""
    parts = [log_probs.gather(3, columns) for log_probs, columns in _softmaxes(cells, logits)]
    return torch.stack(parts).sum(0).reshape(*cells.real.shape, -1)


def _gradient(cells: Cells, logits: Tensor, flow: Tensor, scale: Tensor, clamp: float) -> Tensor:
    plan, flow, parts = cells.plan, cells.from_fronts(flow), []
    for scales, (log_probs, columns) in zip(plan.gradient_scales, _softmaxes(cells, logits)):
        leaving = (flow * cells.tensor(scales).to(flow.dtype)).reshape_as(columns)
        softmax = log_probs.exp() if plan.normalise else torch.zeros_like(log_probs)
        expected = softmax * leaving.sum(3, keepdim=True)
        parts.append(expected.scatter_add_(3, columns, -leaving))
    return finish_gradient(cells, logits, torch.cat(parts, 3), scale, clamp)


def finish_gradient(
    cells: Cells, logits: Tensor, raw: Tensor, scale: Tensor, clamp: float
) -> Tensor:
    """Clamp and scale each utterance's gradient, and make it exactly zero in the padding."""
    scaled = raw.clamp(-clamp, clamp) * scale[cells.b, None]
    result = torch.zeros_like(logits)
    result[:, :, : raw.shape[2]] = scaled.masked_fill(~cells.real_rows(raw), 0.0)
    return result
