"""The sweep in torch operations: all the nodes of a front at once, one front after another."""

from collections.abc import Callable

import torch
from torch import Tensor

from .plan import Plan

Combine = Callable[[Tensor, int], Tensor]
"""Joins the terms (B, K, J) of front n's rival arcs into a value for each node, (B, J)."""


def add(terms: Tensor, n: int) -> Tensor:
    return terms.logsumexp(1)


def keep_best(terms: Tensor, n: int) -> Tensor:
    return terms.amax(1)


def average_by(occupancy: Tensor) -> Combine:
    """Each arc counts by its share of the flow through the node."""
    shares = occupancy / occupancy.sum(2, keepdim=True)
    return lambda terms, n: (shares[:, n] * terms).masked_fill(occupancy[:, n] == 0, 0.0).sum(1)


class Fronts:
    """The arcs between the cells of a plan, as indices into (B, N * J)."""

    def __init__(self, plan: Plan, device: torch.device) -> None:
        def table(values: object) -> Tensor:
            return torch.as_tensor(values, device=device)

        self.plan, self.lowest, self.sizes = plan, table(plan.lowest), table(plan.sizes)
        self.dt, self.du, self.dn, _ = table(plan.steps).T
        self.n = torch.arange(plan.shape[1], device=device)[:, None]
        j = torch.arange(plan.widest, device=device)
        self.u = self.lowest[:, :, None] + j
        self.t = self.n - plan.skew * self.u
        self.is_node = j < self.sizes[:, :, None]
        below_top = table(plan.tops)[:, None, None] - self.u
        self.is_start = self.is_node & (self.t == 0) & (self.u == 0)
        self.is_end = self.is_node & (self.t == table(plan.frames)[:, None, None])
        self.is_end &= below_top < plan.end_rows

    def neighbours(self, direction: int) -> Tensor:
        """(B, N, K, J) the cell that each arc leads to (+1) or comes from (-1)."""
        _, fronts, _, widest = self.plan.shape
        # Anything outside the lattice points into the last front, which holds no node.
        n = self.n + direction * self.dn
        n = n.masked_fill((n < 0) | (n >= fronts), fronts - 1)
        j = self.u[:, :, None] + direction * self.du[:, None] - self.lowest[:, n, None]
        inside = self.is_node[:, :, None] & (j >= 0) & (j < self.sizes[:, n, None])
        return torch.where(inside, n[:, :, None] * widest + j, fronts * widest - 1)

    def arriving(self, values: Tensor) -> Tensor:
        """Arcs' values, moved from the cells that they leave to the cells that they land in."""
        by_kind, sources = (x.transpose(1, 2).flatten(2) for x in (values, self.neighbours(-1)))
        return by_kind.gather(2, sources).unflatten(2, (-1, self.plan.widest)).transpose(1, 2)

    def alpha(self, weights: Tensor, combine: Combine = add) -> Tensor:
        """(B, N, J) the log-weight of all the ways from the start to each node."""
        order = range(len(self.n))
        return _sweep(self.arriving(weights), self.neighbours(-1), self.is_start, order, combine)

    def beta(self, weights: Tensor, combine: Combine = add) -> Tensor:
        """(B, N, J) the log-weight of all the ways from each node to the end."""
        return _sweep(weights, self.neighbours(+1), self.is_end, range(len(self.n))[::-1], combine)

    def onward(self, weights: Tensor, beta: Tensor) -> Tensor:
        """(B, N, K, J) each arc's weight, plus beta where it lands."""
        return weights + _look_up(beta, self.neighbours(+1))

    def occupancy(self, weights: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
        """(B, N, K, J) each arc's share of the total: alpha * weight * beta / total."""
        log_total = beta[:, 0, 0, None, None, None]
        through = alpha[:, :, None] + self.onward(weights, beta)
        return (through - log_total).exp().masked_fill(log_total.isneginf(), 0.0)

    def best_arcs(self, weights: Tensor, beta: Tensor) -> Tensor:
        """(B, N, K, J) 1 on the best path: leave open each node's best arc, and follow them."""
        best, k = self.onward(weights, beta).max(2, keepdim=True)  # the first, if they tie
        is_open = torch.zeros_like(weights).scatter_(2, k, (best > -torch.inf).to(weights.dtype))
        return self.alpha(is_open.log(), keep_best)[:, :, None].exp() * is_open

    def covariance(self, occupancy: Tensor, costs: Tensor) -> Tensor:
        """occupancy * (the expected cost of the paths through each arc - that of all paths)."""
        so_far = self.alpha(costs, average_by(self.arriving(occupancy)))
        to_go = self.beta(costs, average_by(occupancy))
        excess = so_far[:, :, None] + self.onward(costs, to_go) - to_go[:, :1, None, :1]
        return (occupancy * excess).masked_fill(occupancy == 0, 0.0)


def _look_up(values: Tensor, cells: Tensor) -> Tensor:
    return values.flatten(1).gather(1, cells.flatten(1)).view(cells.shape)


def _sweep(
    weights: Tensor, neighbours: Tensor, is_seed: Tensor, order: range, combine: Combine
) -> Tensor:
    """value[node] = combine over arcs of (weight + value[neighbour]), one front at a time."""
    values = weights.new_full(is_seed.shape, -torch.inf)
    for n in order:
        terms = weights[:, n] + _look_up(values, neighbours[:, n])
        values[:, n] = combine(terms, n).masked_fill(is_seed[:, n], 0.0)
    return values
