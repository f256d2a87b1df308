"""The sweep in torch operations: all the nodes of a front at once, one front after another."""

from collections.abc import Callable

import torch
from torch import Tensor

from .cells import sum_dtype
from .plan import Plan

ALL = slice(None)
AT_ONCE = 1 << 19
"""About how many arcs' neighbours a sweep finds at once. All of them could take gigabytes."""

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
    """The arcs between the cells of a plan, as indices into (B, N * J).

    A method that takes `fronts` gives its result for just those, in place of all N.
    """

    def __init__(self, plan: Plan, device: torch.device) -> None:
        def table(values: object) -> Tensor:
            return torch.as_tensor(values, device=device)

        self.plan, self.lowest, self.sizes = plan, table(plan.lowest), table(plan.sizes)
        self.frames, self.tops = table(plan.frames)[:, None, None], table(plan.tops)[:, None, None]
        _, self.du, self.dn, _ = table(plan.steps).T
        self.n = torch.arange(plan.shape[1], device=device)[:, None]
        self.j = torch.arange(plan.widest, device=device)

    def rows(self, fronts: slice) -> tuple[Tensor, Tensor]:
        """(B, N, J) each cell's u, and whether it is a node."""
        return self.lowest[:, fronts, None] + self.j, self.j < self.sizes[:, fronts, None]

    def is_seed(self, direction: int, fronts: slice) -> Tensor:
        """(B, N, J) the nodes at which paths end (+1) or start (-1)."""
        u, is_node = self.rows(fronts)
        t = self.n[fronts] - self.plan.skew * u
        if direction < 0:
            return is_node & (t == 0) & (u == 0)
        return is_node & (t == self.frames) & (u > self.tops - self.plan.end_rows)

    def neighbours(self, direction: int, fronts: slice = ALL) -> Tensor:
        """(B, N, K, J) the cell that each arc leads to (+1) or comes from (-1)."""
        (_, N, _, J), (u, is_node) = self.plan.shape, self.rows(fronts)
        # Anything outside the lattice points into the last front, which holds no node.
        n = self.n[fronts] + direction * self.dn
        n = n.masked_fill((n < 0) | (n >= N), N - 1)
        j = u[:, :, None] + direction * self.du[:, None] - self.lowest[:, n, None]
        inside = is_node[:, :, None] & (j >= 0) & (j < self.sizes[:, n, None])
        return torch.where(inside, n[:, :, None] * J + j, N * J - 1)

    def arriving(self, values: Tensor, sources: Tensor) -> Tensor:
        """Arcs' values (B, N, K, J), picked from the cells that they come from."""
        _, _, K, J = self.plan.shape
        kinds = torch.arange(K, device=values.device)[:, None]
        return _look_up(values, sources + (sources // J * (K - 1) + kinds) * J)

    def alpha(self, weights: Tensor, combine: Combine = add) -> Tensor:
        """(B, N, J) the log-weight of all the ways from the start to each node."""
        return self._sweep(weights, -1, combine)

    def beta(self, weights: Tensor, combine: Combine = add) -> Tensor:
        """(B, N, J) the log-weight of all the ways from each node to the end."""
        return self._sweep(weights, +1, combine)

    def _sweep(self, weights: Tensor, direction: int, combine: Combine) -> Tensor:
        """value[node] = combine over arcs of (weight + value[neighbour]), one front at a time."""
        B, N, K, J = self.plan.shape
        values = weights.new_full((B, N, J), -torch.inf, dtype=sum_dtype(weights.device))
        size = max(AT_ONCE // (B * K * J), 64)
        for first in range(0, N, size)[::-direction]:
            fronts = slice(first, first + size)
            neighbours, is_seed = (
                self.neighbours(direction, fronts),
                self.is_seed(direction, fronts),
            )
            own = weights[:, fronts] if direction > 0 else self.arriving(weights, neighbours)
            for i in range(own.shape[1])[::-direction]:
                terms = own[:, i] + _look_up(values, neighbours[:, i])
                values[:, first + i] = combine(terms, first + i).masked_fill(is_seed[:, i], 0.0)
        return values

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
        so_far = self.alpha(costs, average_by(self.arriving(occupancy, self.neighbours(-1))))
        to_go = self.beta(costs, average_by(occupancy))
        excess = so_far[:, :, None] + self.onward(costs, to_go) - to_go[:, :1, None, :1]
        return (occupancy * excess).masked_fill(occupancy == 0, 0.0)


def _look_up(values: Tensor, cells: Tensor) -> Tensor:
    return values.flatten(1).gather(1, cells.flatten(1)).view(cells.shape)
