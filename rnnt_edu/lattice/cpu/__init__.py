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
from .rows import gradient_frames, score_frames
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
        B, T, R, _ = x.shape
        weights, overflow = _by_front(plan, x.dtype, -math.inf), np.zeros(B, np.bool_)
        normalisers = np.empty((len(plan.columns) - 1, 2, B * T * R), x.dtype)
        work = x.size + ARC_WORK * weights.size // 4
        run(score_frames, plan, x, weights, normalisers, overflow, items=B * T, work=work)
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
        is_zero = x.nbytes > FRESH_PAGES
        result = (np.zeros if is_zero else np.empty)(x.shape, x.dtype)
        forward = x, normalisers.numpy(), flow.numpy()
        args = plan, forward, scale.numpy().astype(x.dtype), clamp, result, is_zero
        work = x.size + ARC_WORK * flow.numel() // 4
        run(gradient_frames, *args, items=x.shape[0] * x.shape[1], work=work)
        return as_tensor(result, logits.dtype)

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
