"""The Numba rung: the engine's three stages as threaded, vectorised CPU kernels."""

import math

import numpy as np
import torch
from torch import Tensor

from ..plan import Plan
from ..scalars import EXPECTATION, SEMIRINGS
from ..stages import Backend, Forward, Overflow, Scored, Semiring, Swept
from .fronts import sweep_utterances
from .places import collect_frames, fill_utterances, place_frames
from .rows import gradient_runs, score_runs
from .runs import Runs, listed_nodes, whole_frames
from .states import find_states, plan_of_states, sweep_states, within_reach
from .threads import run

ARC_WORK = 8
"""An arc costs about as much as this many logits."""
FRESH_PAGES = 32 << 20
"""From this many bytes, `np.zeros` takes huge pages that are zeroed only when first touched.

Below it, memory is recycled and one thread would zero all of it, so the kernels do that.
"""


def as_array(values: Tensor) -> np.ndarray:
    """A contiguous float32 or float64 array: the tensor's own memory, if it is one already.

    For use inside an autograd function, where gradients are off.
    """
    if values.element_size() < 4:
        return copy_as(values, torch.float32).numpy()
    return (values if values.is_contiguous() else copy_as(values, values.dtype)).numpy()


def as_tensor(values: np.ndarray, dtype: torch.dtype) -> Tensor:
    """The way back from `as_array`."""
    tensor = torch.from_numpy(values)
    return tensor if tensor.dtype == dtype else copy_as(tensor, dtype)


def copy_as(values: Tensor, dtype: torch.dtype) -> Tensor:
    """A contiguous copy in NumPy's memory, whose huge pages cost far less to touch than torch's."""
    memory = np.empty(values.shape, f"i{dtype.itemsize}")
    return torch.from_numpy(memory).view(dtype).copy_(values)


def _by_front(plan: Plan, dtype: np.dtype, fill: float) -> np.ndarray:
    values = np.empty(plan.shape, dtype)
    run(fill_utterances, values, fill, items=len(values), work=values.size // 4)
    return values


def _any(overflow: np.ndarray) -> Overflow:
    return torch.from_numpy(overflow) if np.count_nonzero(overflow) else None


def _work(plan: Plan, runs: Runs, logits: np.ndarray) -> int:
    nodes = len(runs.nodes) or runs.size * plan.width
    return logits.size + ARC_WORK * nodes * len(plan.steps) // 4


def _score(
    plan: Plan, runs: Runs, logits: np.ndarray, weights: np.ndarray, overflow: np.ndarray
) -> np.ndarray:
    """Returns the rows' normalisers."""
    table = logits.reshape(-1, logits.shape[-1])
    normalisers = np.empty((len(plan.columns) - 1, 2, len(table)), table.dtype)
    args = plan, runs, table, weights, normalisers, overflow
    run(score_runs, *args, items=runs.size, work=_work(plan, runs, table))
    return normalisers


def _gradient(
    plan: Plan,
    runs: Runs,
    logits: np.ndarray,
    normalisers: np.ndarray,
    flow: Tensor,
    scale: Tensor,
    clamp: float,
) -> np.ndarray:
    table, is_zero = logits.reshape(-1, logits.shape[-1]), logits.nbytes > FRESH_PAGES
    result = (np.zeros if is_zero else np.empty)(table.shape, table.dtype)
    forward = table, normalisers, flow.numpy()
    args = plan, runs, forward, scale.numpy().astype(table.dtype), clamp, result, is_zero
    run(gradient_runs, *args, items=runs.size, work=_work(plan, runs, table))
    return result.reshape(logits.shape)


def _sweep(plan: Plan, weights: Tensor, shares: Tensor, semiring: int, flow: bool) -> Swept:
    w = weights.numpy()
    totals = np.empty(len(w), w.dtype)
    args = plan, w, shares.numpy(), semiring, flow, totals
    run(sweep_utterances, *args, items=len(w), work=ARC_WORK * w.size)
    return Swept(torch.from_numpy(totals), weights)


class Numba(Backend[Plan]):
    def prepare(self, plan: Plan, device: torch.device) -> Plan:
        return plan

    def score(self, plan: Plan, logits: Tensor) -> Scored:
        x = as_array(logits)
        weights, overflow = _by_front(plan, x.dtype, -math.inf), np.zeros(len(x), np.bool_)
        normalisers = _score(plan, whole_frames(x), x, weights, overflow)
        return Scored(torch.from_numpy(weights), _any(overflow), torch.from_numpy(normalisers))

    def sweep(
        self, plan: Plan, weights: Tensor, *, semiring: Semiring = "log", flow: bool
    ) -> Swept:
        return _sweep(plan, weights, weights, SEMIRINGS[semiring], flow)

    def gradient(
        self,
        plan: Plan,
        logits: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        assert normalisers is not None
        x = as_array(logits)
        result = _gradient(plan, whole_frames(x), x, normalisers.numpy(), flow, scale, clamp)
        return as_tensor(result, logits.dtype)

    def unscored(self, plan: Plan, like: Tensor) -> Scored:
        weights = torch.from_numpy(_by_front(plan, like.numpy().dtype, -math.inf))
        normalisers = weights.new_empty(len(plan.columns) - 1, 2, plan.start.size * plan.width)
        return Scored(weights, weights.new_zeros(len(weights), dtype=torch.bool), normalisers)

    def score_tile(self, plan: Plan, logits: Tensor, nodes: Tensor, scored: Scored) -> None:
        weights, overflow, normalisers = map(np.asarray, scored)
        runs = listed_nodes(plan, nodes.numpy())
        normalisers[:, :, runs.nodes] = _score(plan, runs, logits.numpy(), weights, overflow)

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
        runs = listed_nodes(plan, nodes.numpy())
        own = np.asarray(normalisers).take(runs.nodes, axis=2)
        return torch.from_numpy(_gradient(plan, runs, logits.numpy(), own, flow, scale, clamp))

    def covariance(self, plan: Plan, occupancy: Tensor, costs: Tensor) -> Tensor:
        return _sweep(plan, costs, occupancy, EXPECTATION, True).occupancy

    def to_fronts(self, plan: Plan, values: Tensor, fill: float) -> tuple[Tensor, Overflow]:
        x = as_array(values)
        by_front, overflow = _by_front(plan, x.dtype, fill), np.zeros(len(x), np.bool_)
        args = plan, x, by_front, overflow
        run(place_frames, *args, items=plan.start.size, work=ARC_WORK * x.size // 4)
        return torch.from_numpy(by_front), _any(overflow)

    def from_fronts(self, plan: Plan, values: Tensor, overflow: Overflow) -> Tensor:
        x = values.numpy()
        flags = np.zeros(len(x), np.bool_) if overflow is None else overflow.numpy()
        by_node = np.zeros((*plan.start.shape, plan.width, len(plan.steps)), x.dtype)
        args = plan, x, flags, by_node
        run(collect_frames, *args, items=plan.start.size, work=ARC_WORK * by_node.size // 4)
        return torch.from_numpy(by_node)

    def forward(self, plan: Plan, logits: Tensor, *, flow: bool) -> Forward:
        states = find_states(plan) if logits.shape[2] == 1 else None
        if states is None:
            return super().forward(plan, logits, flow=flow)
        by_state, overflow, normalisers = self.score(plan_of_states(plan, states), logits)
        x = by_state.numpy()
        totals, work = np.empty(len(x), x.dtype), ARC_WORK * math.prod(plan.shape)
        run(sweep_states, within_reach(plan), x, flow, totals, items=len(x), work=work)
        saved = normalisers, by_state, torch.from_numpy(states)
        return Forward(torch.from_numpy(totals), overflow, saved)

    def backward(
        self, plan: Plan, logits: Tensor, saved: tuple[Tensor, ...], scale: Tensor, clamp: float
    ) -> Tensor:
        normalisers, flow, *states = saved
        own = plan_of_states(plan, states[0].numpy()) if states else plan
        return self.gradient(own, logits, normalisers, flow, scale, clamp)


BACKEND = Numba("numba", module="cpu")
