"""What every rung provides: three stages, each written once for all lattices.

    logits --score--> arc log-weights --sweep--> occupancy --gradient--> d loss / d logits

Logits are (B, T, R, V), where R is 1 if the nodes of a frame share them. Users see one number for
each of K kinds of arc *by node*, (B, T, W, K). A *front* is a set of nodes that do not depend on
each other, such as one of RNN-T's diagonals. Between the stages, numbers are stored *by front*,
(B, N, K, J): N fronts of up to J nodes. A `Plan` says where each node is.

Stages 1 and 3 also take a *tile*, so that nobody need hold all the logits: the logits (n, V) of n
real nodes, and those nodes' places in (B, T, W), flattened and in rising order.
"""

import functools
import importlib
import importlib.util
import math
from abc import ABC, abstractmethod
from types import ModuleType
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

import torch
from torch import Tensor

from .plan import Plan

Semiring = Literal["log", "max"]
"""How rival paths join: "log" adds their probabilities, and "max" keeps the best (Viterbi)."""

Tables = TypeVar("Tables")
"""A plan in the form that one rung reads."""

Overflow = Tensor | None
"""(B,) which utterances hold NaN or +inf. None means that none does."""


class Scored(NamedTuple):
    weights: Tensor
    """The arcs' log-weights by front, with their biases; -inf where there is no arc."""
    overflow: Overflow
    normalisers: Tensor | None
    """Each row's log-sum-exp in the rung's own layout, or None if it computes them again."""


class Swept(NamedTuple):
    log_total: Tensor
    """(B,) in the weights' dtype."""
    occupancy: Tensor
    """By front, in the memory that held the weights. It is junk unless `flow` was asked for."""


class Forward(NamedTuple):
    log_total: Tensor
    overflow: Overflow
    saved: tuple[Tensor | None, ...]
    """For autograd to hold, and to hand to the same rung's `backward`."""


class Backend(ABC, Generic[Tables]):
    """One rung. Its methods run with autograd off."""

    compiled: ClassVar[bool] = True
    """Whether it runs kernels, which autograd cannot see into."""

    def __init__(self, name: str, module: str = "") -> None:
        self.name, self.module = name, module or name

    def own_part(self, package: str) -> ModuleType:
        """For work that is not on a lattice: a loss's module for this rung, or its torch form."""
        return _module_in(package, self.module)

    @abstractmethod
    def prepare(self, plan: Plan, device: torch.device) -> Tables:
        """The plan as the other methods take it."""

    @abstractmethod
    def score(self, plan: Tables, logits: Tensor) -> Scored:
        """Stage 1: each arc's log-softmax at its class."""

    @abstractmethod
    def sweep(
        self, plan: Tables, weights: Tensor, *, semiring: Semiring = "log", flow: bool
    ) -> Swept:
        """Stage 2: the sum over paths and, if `flow`, the occupancy. It uses up the weights."""

    @abstractmethod
    def gradient(
        self,
        plan: Tables,
        logits: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        """Stage 3: softmax * (flow out of the node) - (flow through each class).

        `flow` is by front, and may be negative. The result is clamped, then scaled by (B,).
        """

    @abstractmethod
    def unscored(self, plan: Tables, like: Tensor) -> Scored:
        """No arcs and no overflow yet, for `score_tile` to fill in from logits like this tensor."""

    @abstractmethod
    def score_tile(self, plan: Tables, logits: Tensor, nodes: Tensor, scored: Scored) -> None:
        """Stage 1 on a tile."""

    @abstractmethod
    def gradient_tile(
        self,
        plan: Tables,
        logits: Tensor,
        nodes: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        """Stage 3 on a tile. It uses up the logits."""

    @abstractmethod
    def covariance(self, plan: Tables, occupancy: Tensor, costs: Tensor) -> Tensor:
        """The sweep again, for the gradient of (occupancy * costs).sum() at the weights.

        That is the covariance, over paths, of using each arc with the path's total cost. All three
        are by front, and it uses up both of its inputs.
        """

    @abstractmethod
    def to_fronts(self, plan: Tables, values: Tensor, fill: float) -> tuple[Tensor, Overflow]:
        """Values by node, with the arcs' biases added, and `fill` where there is no arc."""

    @abstractmethod
    def from_fronts(self, plan: Tables, values: Tensor, overflow: Overflow) -> Tensor:
        """The way back, with 0 where there is no arc, and NaN in an utterance that overflowed."""

    def forward(self, plan: Tables, logits: Tensor, *, flow: bool) -> Forward:
        """A loss's forward pass: the first two stages."""
        weights, overflow, normalisers = self.score(plan, logits)
        log_total, occupancy = self.sweep(plan, weights, flow=flow)
        return Forward(log_total, overflow, (normalisers, occupancy))

    def backward(
        self, plan: Tables, logits: Tensor, saved: tuple[Tensor, ...], scale: Tensor, clamp: float
    ) -> Tensor:
        """Its backward pass: the third."""
        normalisers, occupancy = saved
        return self.gradient(plan, logits, normalisers, occupancy, scale, clamp)

    def sum_paths(self, plan: Tables, scores: Tensor, semiring: Semiring) -> tuple[Tensor, Tensor]:
        """The sweep alone: the sum over paths, and the occupancy by node, from scores by node."""
        weights, overflow = self.to_fronts(plan, scores, -math.inf)
        log_total, occupancy = self.sweep(plan, weights, semiring=semiring, flow=True)
        return poison(log_total, overflow), self.from_fronts(plan, occupancy, overflow)


def poison(values: Tensor, overflow: Overflow) -> Tensor:
    """values (B,), with NaN for each utterance that overflowed."""
    return values if overflow is None else values.masked_fill(overflow, math.nan)


@functools.cache
def _module_in(package: str, name: str) -> ModuleType:
    found = importlib.util.find_spec(f".{name}", package)
    return importlib.import_module(f".{name}" if found else ".wavefront", package)
