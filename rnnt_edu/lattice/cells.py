"""Moving values between the frame-by-frame layout (B, T, W, K) and the fronts (B, N, K, J)."""

from typing import Any

import torch
from torch import Tensor

from .plan import Plan


def sum_dtype(device: torch.device) -> torch.dtype:
    """The dtype of alpha and beta: float64, which only Apple's GPUs lack."""
    return torch.float32 if device.type == "mps" else torch.float64


class Cells:
    """Which node each position (b, t, w) stands for, and where the fronts store it.

    Given a tile's `nodes` (n,), it has those positions only, and (n, 1, 1) stands for (B, T, W).
    """

    def __init__(self, plan: Plan, device: torch.device, nodes: Tensor | None = None) -> None:
        self.plan, self.device = plan, device
        batch, fronts, _, _ = plan.shape
        T, W = plan.start.shape[1], plan.width
        if nodes is None:
            b, t, w = (torch.arange(size, device=device) for size in (batch, T, W))
            self.b, self.t = b[:, None, None], t[None, :, None]
        else:
            nodes = nodes[:, None, None]
            self.b, self.t, w = nodes // (T * W), nodes // W % T, nodes % W
        self.frames, self.tops = self.tensor(plan.frames)[self.b], self.tensor(plan.tops)[self.b]
        u = self.tensor(plan.start)[self.b, self.t] + w
        self.real = (self.t < self.frames) & (u <= self.tops)
        self.u = u * self.real
        # Padding is sent to the last front, which holds no node.
        self.n = torch.where(self.real, self.t + plan.skew * u, fronts - 1)
        self.j = (u - self.tensor(plan.lowest)[self.b, self.n]) * self.real

    def tensor(self, table: Any) -> Tensor:
        """One of the plan's tables, on this device."""
        dtype = sum_dtype(self.device) if table.dtype.kind == "f" else None
        on_host = torch.as_tensor(table, dtype=dtype, device="cpu")
        return on_host.to(self.device, non_blocking=self.device.type == "cuda")

    def classes(self, softmax: int = 0) -> Tensor:
        """(B, T, W, K) the column that each arc reads; negative where there is no arc."""
        return self.tensor(self.plan.classes)[:, softmax][self.b, :, self.u]

    def real_rows(self, logits: Tensor) -> Tensor:
        """(B, T, R, 1) which rows of logits (B, T, R, V) belong to some node."""
        return self.real[:, :, : logits.shape[2], None]

    def has_arc(self) -> Tensor:
        """(B, T, W, K) which arcs leave a node, have a class, and land on a node."""
        dt, du, _, must_remain = self.tensor(self.plan.steps).T
        frames, tops = self.frames[..., None], self.tops[..., None]
        t, u = self.t[..., None] + dt, self.u[..., None] + du
        start = self.tensor(self.plan.start)[self.b[..., None], t.minimum(frames - 1)]
        in_band = (u >= start) & (u < start + self.plan.width)
        at_last = (u >= start) | (u > tops - self.plan.end_rows)
        lands = (t + must_remain <= frames) & (u <= tops) & at_last.where(t == frames, in_band)
        return self.real[..., None] & (self.classes() >= 0) & lands

    def to_fronts(self, values: Tensor, fill: float = -torch.inf) -> Tensor:
        """(B, N, K, J) from (B, T, W, K), with biases added, and `fill` where there is no arc."""
        return self.place(values, values.new_full(self.plan.shape, fill), fill)

    def place(self, values: Tensor, by_front: Tensor, fill: float = -torch.inf) -> Tensor:
        """The same, into fronts that exist already."""
        bias, delay_penalty = self.tensor(self.plan.biases).T
        earliness = (self.frames - 1 - 2 * self.t)[..., None]
        biased = values + (bias + delay_penalty * earliness / 2).to(values.dtype)
        by_front[self.b, self.n, :, self.j] = biased.masked_fill(~self.has_arc(), fill)
        return by_front

    def from_fronts(self, values: Tensor, overflow: Tensor | None = None) -> Tensor:
        """The way back, with 0 where there is no arc, and NaN in an utterance that overflowed."""
        by_node = values[self.b, self.n, :, self.j].masked_fill(~self.has_arc(), 0.0)
        return self.poison(by_node, overflow)

    def poison(self, by_node: Tensor, overflow: Tensor | None) -> Tensor:
        """NaN at the nodes of each utterance that overflowed. Its padding is left alone."""
        if overflow is None:
            return by_node
        return by_node.masked_fill((overflow[:, None, None] & self.real)[..., None], torch.nan)

    def find_overflow(self, values: Tensor) -> Tensor:
        """(B,) which utterances have NaN or +inf in a real row of values (B, T, R, V)."""
        peaks = values[:, :, : self.plan.width].amax(-1, keepdim=True)
        return (~(peaks < torch.inf) & self.real_rows(peaks)).flatten(1).any(1)
