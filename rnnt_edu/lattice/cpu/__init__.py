"""The Numba rung: the engine's three stages as threaded, vectorised CPU kernels."""

import numpy as np
import torch
from torch import Tensor

from ..plan import Plan
from .fronts import sweep_utterances
from .places import collect_frames, place_frames, remove_arcs
from .rows import gradient_frames, score_frames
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


def no_arcs(plan: Plan, dtype: np.dtype) -> np.ndarray:
    """Weights (B, N, K, J) that are all -inf."""
    weights = np.empty(plan.shape, dtype)
    run(remove_arcs, weights, items=len(weights), work=weights.size // 4)
    return weights


def score(plan: Plan, logits: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
    """Stage 1: arc log-weights, which utterances overflowed (if any), and the rows' normalisers."""
    x = as_array(logits)
    B, T, R, _ = x.shape
    weights = no_arcs(plan, x.dtype)
    normalisers = np.empty((len(plan.columns) - 1, 2, B * T * R), x.dtype)
    overflow = np.zeros(B, np.bool_)
    work = x.size + ARC_WORK * weights.size // 4
    run(score_frames, plan, x, weights, normalisers, overflow, items=B * T, work=work)
    flags = torch.from_numpy(overflow) if np.count_nonzero(overflow) else None
    return torch.from_numpy(weights), flags, torch.from_numpy(normalisers)


def sweep(plan: Plan, weights: Tensor, *, flow: bool) -> tuple[Tensor, Tensor]:
    """Stage 2: the log of the sum over paths (B,) and, if `flow`, occupancy in place of weights."""
    w = weights.numpy()
    log_totals = np.empty(len(w), w.dtype)
    run(sweep_utterances, plan, w, flow, log_totals, items=len(w), work=ARC_WORK * w.size)
    return torch.from_numpy(log_totals), weights


def sweep_scores(plan: Plan, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The sweep alone, from scores (B, T, W, K) to occupancy in the same layout."""
    x = as_array(scores)
    weights, overflow, occupancy = no_arcs(plan, x.dtype), np.zeros(len(x), bool), np.zeros_like(x)
    split = {"items": x.shape[0] * x.shape[1], "work": ARC_WORK * x.size // 4}
    run(place_frames, plan, x, weights, overflow, **split)
    log_totals, _ = sweep(plan, torch.from_numpy(weights), flow=True)
    run(collect_frames, plan, weights, overflow, occupancy, **split)
    log_totals.numpy()[overflow] = np.nan
    return log_totals, torch.from_numpy(occupancy)


def gradient(
    plan: Plan, logits: Tensor, normalisers: Tensor, occupancy: Tensor, scale: Tensor, clamp: float
) -> Tensor:
    """Stage 3: the gradient of the losses, weighted by scale (B,)."""
    x = as_array(logits)
    flow = occupancy.numpy()
    is_zero = x.nbytes > FRESH_PAGES
    result = (np.zeros if is_zero else np.empty)(x.shape, x.dtype)
    forward = x, normalisers.numpy(), flow
    args = plan, forward, scale.numpy().astype(x.dtype), clamp, result, is_zero
    work = x.size + ARC_WORK * flow.size // 4
    run(gradient_frames, *args, items=x.shape[0] * x.shape[1], work=work)
    return as_tensor(result, logits.dtype)
