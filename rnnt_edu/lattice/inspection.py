"""Everything that can be asked of one utterance's lattice."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from . import wavefront
from .backends import load_backend
from .cells import Cells
from .description import Lattice
from .engine import as_rows
from .fronts import Fronts
from .plan import Plan, plan_for_logits, plan_for_scores
from .validation import check_lattice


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
        self._plan, self._fronts = plan, Fronts(plan, weights_by_front.device)
        self._weights = weights_by_front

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
        return self._on_grid(self._weights.transpose(2, 3), -torch.inf)

    @cached_property
    def alpha(self) -> Tensor:
        """(T+1, top+1) the log-probability of reaching each node from the start."""
        return self._on_grid(self._alpha, -torch.inf).masked_fill(~self.inside, -torch.inf)

    @cached_property
    def beta(self) -> Tensor:
        """(T+1, top+1) the log-probability of going on from each node to the end."""
        return self._on_grid(self._beta, -torch.inf)

    @cached_property
    def log_likelihood(self) -> float:
        """The log of the sum over all paths: minus the loss."""
        return float(self._beta[0, 0, 0])

    @cached_property
    def arc_occupancy(self) -> Tensor:
        """(T+1, top+1, K) the probability that a path uses each arc, given the transcript."""
        by_front = self._fronts.occupancy(self._weights, self._alpha, self._beta)
        return self._on_grid(by_front.transpose(2, 3), 0.0)

    @cached_property
    def node_occupancy(self) -> Tensor:
        """(T+1, top+1) the probability that a path visits each node, given the transcript."""
        if self.log_likelihood == -torch.inf:
            return torch.zeros_like(self.alpha)
        return (self.alpha + self.beta - self.log_likelihood).exp()

    @cached_property
    def path_count(self) -> int:
        """The exact number of paths that have a probability above zero."""
        # Python's integers, because the count soon outgrows every tensor dtype.
        counts = [[0] * (self.top + 1) for _ in range(self.frames + 1)]
        counts[0][0] = 1
        steps = [(arc.dt, arc.du) for arc in self.arcs]
        for t, u, k in (self.weights > -torch.inf).nonzero().tolist():
            counts[t + steps[k][0]][u + steps[k][1]] += counts[t][u]
        return sum(counts[-1][-self.end_rows :])

    def best_path(self) -> Path:
        """The most probable path (Viterbi): the same sweep, with max in place of the sum."""
        rung = load_backend("auto", self._weights.device)
        log_prob, best = rung.sweep(self._plan, self._weights.clone(), semiring="max", flow=True)
        _require_path(float(log_prob))
        taken = self._on_grid(best.transpose(2, 3), 0.0).numpy()
        return self._walk(lambda t, u: int(taken[t, u].argmax()))

    def sample(self, n: int, generator: torch.Generator | None = None) -> list[Path]:
        """n independent paths, each drawn in proportion to its probability."""
        _require_path(self.log_likelihood)
        weights, beta = self.weights.numpy(), self.beta.numpy()

        def draw(t: int, u: int) -> int:
            terms = [
                weight + beta[t + arc.dt, u + arc.du] if weight > -torch.inf else weight
                for arc, weight in zip(self.arcs, weights[t, u])
            ]
            shares = torch.tensor(terms, dtype=torch.float64).softmax(0)
            return int(torch.multinomial(shares, 1, generator=generator))

        return [self._walk(draw) for _ in range(n)]

    def through(self, t: int, u: int, k: int) -> "Inspection":
        """The lattice of just those paths that use the arc of kind k leaving (t, u)."""
        if min(t, u, k) < 0 or t > self.frames or u > self.top or k >= len(self.arcs):
            raise ValueError(f"there is no arc {k} leaving ({t}, {u}) in {self!r}")
        # Exactly one arc of a path takes it past this front or to its end: close all the others.
        fronts, n = self._fronts, t + self.skew * u
        ends = fronts.t[:, :, None] + fronts.dt[:, None] == self.frames
        closed = (fronts.n <= n)[..., None] & ((fronts.n + fronts.dn > n)[..., None] | ends)
        closed[:, :, k] &= (fronts.t != t) | (fronts.u != u)
        return Inspection(self.lattice, self._plan, self._weights.masked_fill(closed, -torch.inf))

    @cached_property
    def _alpha(self) -> Tensor:
        return self._fronts.alpha(self._weights)

    @cached_property
    def _beta(self) -> Tensor:
        return self._fronts.beta(self._weights)

    def _on_grid(self, by_front: Tensor, fill: float) -> Tensor:
        """(T+1, top+1, ...) from (1, N, J, ...)."""
        fronts = self._fronts
        grid = by_front.new_full((self.frames + 1, self.top + 1, *by_front.shape[3:]), fill)
        grid[fronts.t[fronts.is_node], fronts.u[fronts.is_node]] = by_front[fronts.is_node]
        return grid

    def _walk(self, choose: Callable[[int, int], int]) -> Path:
        """From the start, let `choose` pick the kind of arc that leaves each node (t, u)."""
        weights, classes = self.weights.numpy(), self.classes.tolist()
        t, u, log_prob, steps = 0, 0, 0.0, []
        while t < self.frames:
            k = choose(t, u)
            steps.append(Step(t, u, k, classes[u][k]))
            log_prob += float(weights[t, u, k])
            t, u = t + self.arcs[k].dt, u + self.arcs[k].du
        writes = [s for s in steps if self.arcs[s.arc].emits and s.token != self.lattice.blank]
        return Path(tuple(steps), log_prob, tuple(step.t for step in writes))


def _require_path(log_prob: float) -> None:
    if log_prob == -torch.inf:
        raise ValueError("this lattice has no path from its start to its end")


def inspect_logits(lattice: Lattice, logits: Tensor) -> list[Inspection]:
    """An `Inspection` of each utterance, from the logits that `lattice_loss` would take."""

    def weigh(plan: Plan, x: Tensor) -> Tensor:
        return wavefront.BACKEND.score(plan, x).weights

    return _inspect(lattice, logits, plan_for_logits, weigh)


def inspect_scores(lattice: Lattice, scores: Tensor) -> list[Inspection]:
    """An `Inspection` of each utterance, from the arc scores that `sum_paths` would take."""

    def weigh(plan: Plan, x: Tensor) -> Tensor:
        return Cells(plan, x.device).to_fronts(x[:, :, : plan.width])

    return _inspect(lattice, scores, plan_for_scores, weigh)


def _inspect(
    lattice: Lattice,
    values: Tensor,
    plan_for: Callable[[Lattice, Tensor], Plan],
    weigh: Callable[[Plan, Tensor], Tensor],
) -> list[Inspection]:
    plan = plan_for(lattice, values)
    lattice = check_lattice(lattice, values.shape[1], int(plan.columns[-1]))
    inspections = []
    for b in range(len(values)):
        one, own = lattice.utterance(b), values[b : b + 1].detach().cpu().double()
        plan, rows = plan_for(one, own), as_rows(own)
        if Cells(plan, rows.device).find_overflow(rows):
            raise ValueError(f"utterance {b} holds NaN or +inf; expected finite values or -inf")
        inspections.append(Inspection(one, plan, weigh(plan, rows)))
    return inspections
