"""Everything that can be asked of one utterance's lattice."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from .backends import load_backend
from .description import Lattice
from .engine import as_rows
from .fronts import Fronts
from .plan import CROSSED, DT, DU, Plan, plan_for_logits, plan_for_scores
from .stages import Backend, Overflow
from .validation import check_lattice

MOST_WIDENED = 1 << 22
"""With more logits or arcs than this, the arcs are scored and kept at the logits' own precision."""


class Step(NamedTuple):
    """An arc on a path: the node that it leaves, the index of its kind, and its class."""

    t: int
    u: int
    arc: int
    token: int


class Path(NamedTuple):
    steps: tuple[Step, ...]
    log_prob: float
    label_frames: tuple[int, ...]
    """The frame at which each label is written."""


class Inspection:
    """One utterance's lattice with its weights. Each quantity is computed when first asked for.

    Tensors are float64, on the CPU, and indexed [t, u] or [t, u, k] for the arc of kind k that
    leaves (t, u), with t in 0..T and u in 0..top.
    """

    def __init__(self, lattice: Lattice, plan: Plan, weights_by_front: Tensor) -> None:
        self.lattice, self.arcs, self.end_rows = lattice, lattice.arcs, lattice.end_rows
        self.frames, self.top, self.skew = int(plan.frames[0]), int(plan.tops[0]), plan.skew
        self.classes = torch.as_tensor(plan.classes[0, 0].T)
        """(top+1, K) the class that each arc reads; negative where there is no such arc."""
        self._plan, self._weights = plan, weights_by_front
        self._fronts = Fronts(plan, weights_by_front.device)

    def __repr__(self) -> str:
        arcs = ", ".join(f"{arc.name} ({arc.dt}, {arc.du})" for arc in self.arcs)
        return f"Inspection(frames={self.frames}, top={self.top}, arcs=[{arcs}])"

    @cached_property
    def inside(self) -> Tensor:
        """(T+1, top+1) which nodes exist: those in the band, if there is one."""
        start = torch.as_tensor(self._plan.start[0, : self.frames, None])
        rows = torch.arange(self.top + 1)
        in_band = (rows >= start) & (rows < start + self._plan.width)
        last = (rows >= start[-1]) | (rows > self.top - self.end_rows)
        return torch.cat([in_band, last[None]])

    @cached_property
    def weights(self) -> Tensor:
        """(T+1, top+1, K) arc log-weights; -inf where there is no arc."""
        return self._on_grid(self._weights[0].numpy())

    def weights_at(self, t: ArrayLike, u: ArrayLike) -> NDArray[np.float64]:
        """`weights[t, u]` for arrays of nodes, without the cost of the whole table."""
        return self._look_up(self._weights[0].numpy(), np.asarray(t), np.asarray(u))

    @cached_property
    def alpha(self) -> Tensor:
        """(T+1, top+1) the log-probability of reaching each node from the start."""
        by_front = self._fronts.alpha(self._weights)[0].numpy()
        return self._on_grid(by_front).masked_fill_(~self.inside, -torch.inf)

    @cached_property
    def beta(self) -> Tensor:
        """(T+1, top+1) the log-probability of going on from each node to the end."""
        return self._on_grid(self._fronts.beta(self._weights)[0].numpy())

    @cached_property
    def log_likelihood(self) -> float:
        """The log of the sum over all paths: minus the loss."""
        return float(self.beta[0, 0])

    @cached_property
    def arc_occupancy(self) -> Tensor:
        """(T+1, top+1, K) the probability that a path uses each arc, given the transcript."""
        if self.log_likelihood == -torch.inf:
            return torch.zeros_like(self.weights)
        onward = self.weights.clone()
        for k, (dt, du) in enumerate(self._plan.steps[:, [DT, DU]].tolist()):
            landing = self.beta[dt:, du:]
            onward[: landing.shape[0], : landing.shape[1], k] += landing
        return onward.add_(self.alpha[..., None]).sub_(self.log_likelihood).exp_()

    @cached_property
    def node_occupancy(self) -> Tensor:
        """(T+1, top+1) the probability that a path visits each node, given the transcript."""
        if self.log_likelihood == -torch.inf:
            return torch.zeros_like(self.alpha)
        return (self.alpha + self.beta).sub_(self.log_likelihood).exp_()

    @cached_property
    def path_count(self) -> int:
        """The exact number of paths that have a probability above zero."""
        # Python's integers, because the count soon outgrows every tensor dtype.
        counts: dict[int, list[int]] = defaultdict(lambda: [0] * (self.top + 1))
        counts[0][0] = 1
        steps, rows = [(arc.dt, arc.du) for arc in self.arcs], np.arange(self.top + 1)
        for t in range(self.frames):
            here = counts[t]
            for u, k in np.argwhere(self.weights_at(t, rows) > -np.inf).tolist():
                counts[t + steps[k][0]][u + steps[k][1]] += here[u]
            del counts[t]
        return sum(counts[self.frames][-self.end_rows :])

    @cached_property
    def log_path_count(self) -> float:
        """Its logarithm, which is quick at any size: the sum over paths if each arc weighs 1."""
        ones = torch.where(self._weights > -torch.inf, 0.0, -torch.inf)
        return float(self._fronts.beta(ones)[0, 0, 0])

    def best_path(self) -> Path:
        """The most probable path (Viterbi): the same sweep, with max in place of the sum."""
        return self._best_path

    @cached_property
    def _best_path(self) -> Path:
        rung = load_backend("auto", self._weights.device)
        log_prob, best = rung.sweep(self._plan, self._weights.clone(), semiring="max", flow=True)
        _require_path(float(log_prob))
        taken = best[0].numpy()
        return self._walk(lambda t, u: int(self._at_node(taken, t, u).argmax()))

    def sample(self, n: int, generator: torch.Generator | None = None) -> list[Path]:
        """n independent paths, each drawn in proportion to its probability."""
        _require_path(self.log_likelihood)
        weights, beta = self._weights[0].numpy(), self.beta.numpy()

        def draw(t: int, u: int) -> int:
            terms = [
                weight + beta[t + arc.dt, u + arc.du] if weight > -torch.inf else weight
                for arc, weight in zip(self.arcs, self._at_node(weights, t, u).tolist())
            ]
            shares = torch.tensor(terms, dtype=torch.float64).softmax(0)
            return int(torch.multinomial(shares, 1, generator=generator))

        return [self._walk(draw) for _ in range(n)]

    def through(self, t: int, u: int, k: int) -> "Inspection":
        """The lattice of just those paths that use the arc of kind k leaving (t, u)."""
        if min(t, u, k) < 0 or t > self.frames or u > self.top or k >= len(self.arcs):
            raise ValueError(f"there is no arc {k} leaving ({t}, {u}) in {self!r}")
        # Exactly one arc of a path takes it past this front or to its end: close all the others.
        plan, front = self._plan, t + self.skew * u
        n = np.arange(plan.shape[1])[:, None, None]
        rows = plan.lowest[0][:, None, None] + np.arange(plan.widest)
        ends = n - self.skew * rows + plan.steps[:, DT, None] == self.frames
        closed = (n <= front) & ((n + plan.steps[:, CROSSED, None] > front) | ends)
        closed[front, k] &= rows[front, 0] != u
        weights = self._weights.masked_fill(torch.from_numpy(closed), -torch.inf)
        return Inspection(self.lattice, plan, weights)

    def _at_node(self, by_front: NDArray, t: int, u: int) -> NDArray:
        """(K,) from (N, K, J), for a node that exists."""
        n = t + self.skew * u
        return by_front[n, :, u - self._plan.lowest[0, n]]

    def _look_up(self, by_front: NDArray, t: NDArray, u: NDArray) -> NDArray[np.float64]:
        """The values of (N, J) or (N, K, J) at any (t, u), and -inf where no node is stored."""
        on_grid = (t >= 0) & (t <= self.frames) & (u >= 0) & (u <= self.top)
        n = (t + self.skew * u) * on_grid
        j = u - self._plan.lowest[0, n]
        stored = on_grid & (j >= 0) & (j < self._plan.sizes[0, n])
        values = by_front[n, ..., j * stored].astype(np.float64)
        values[~stored] = -np.inf
        return values

    def _on_grid(self, by_front: NDArray) -> Tensor:
        """(T+1, top+1, ...) from (N, ..., J), a few frames at a time to keep the indices small."""
        t, u = np.ogrid[: self.frames + 1, : self.top + 1]
        grid = np.empty((t.size, u.size, *by_front.shape[1:-1]))
        for first in range(0, t.size, 64):
            grid[first : first + 64] = self._look_up(by_front, t[first : first + 64], u)
        return torch.from_numpy(grid)

    def _walk(self, choose: Callable[[int, int], int]) -> Path:
        """From the start, let `choose` pick the kind of arc that leaves each node (t, u)."""
        weights, classes = self._weights[0].numpy(), self.classes.tolist()
        t, u, log_prob, steps = 0, 0, 0.0, []
        while t < self.frames:
            k = choose(t, u)
            steps.append(Step(t, u, k, classes[u][k]))
            log_prob += float(self._at_node(weights, t, u)[k])
            t, u = t + self.arcs[k].dt, u + self.arcs[k].du
        writes = [s for s in steps if self.arcs[s.arc].emits and s.token != self.lattice.blank]
        return Path(tuple(steps), log_prob, tuple(step.t for step in writes))


def _require_path(log_prob: float) -> None:
    if log_prob == -torch.inf:
        raise ValueError("this lattice has no path from its start to its end")


def inspect_logits(lattice: Lattice, logits: Tensor) -> list[Inspection]:
    """An `Inspection` of each utterance, from the logits that `lattice_loss` would take."""

    def weigh(rung: Backend[Any], plan: Plan, x: Tensor) -> tuple[Tensor, Overflow]:
        return rung.score(plan, x)[:2]

    return _inspect(lattice, logits, plan_for_logits, weigh)


def inspect_scores(lattice: Lattice, scores: Tensor) -> list[Inspection]:
    """An `Inspection` of each utterance, from the arc scores that `sum_paths` would take."""

    def weigh(rung: Backend[Any], plan: Plan, x: Tensor) -> tuple[Tensor, Overflow]:
        return rung.to_fronts(plan, x[:, :, : plan.width], -torch.inf)

    return _inspect(lattice, scores, plan_for_scores, weigh)


def _inspect(
    lattice: Lattice,
    values: Tensor,
    plan_for: Callable[[Lattice, Tensor], Plan],
    weigh: Callable[[Backend[Any], Plan, Tensor], tuple[Tensor, Overflow]],
) -> list[Inspection]:
    plan = plan_for(lattice, values)
    lattice = check_lattice(lattice, values.shape[1], int(plan.columns[-1]))
    inspections = []
    for b in range(len(values)):
        one, own = lattice.utterance(b), values[b : b + 1].detach().cpu()
        plan = plan_for(one, own)
        large = max(own.numel(), math.prod(plan.shape)) > MOST_WIDENED
        rung = load_backend("numba" if large else "wavefront", own.device)
        weights, overflow = weigh(rung, plan, as_rows(own if large else own.double()))
        if overflow is not None and overflow.any():
            raise ValueError(f"utterance {b} holds NaN or +inf; expected finite values or -inf")
        inspections.append(Inspection(one, plan, weights))
    return inspections
