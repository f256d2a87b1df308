"""Seeded inputs for the benchmarks, and the peers' RNN-T losses on them."""

import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ..examples import Batch, random_batch
from .work import Setting, find_peer

DRAWN_ON_CPU = 1 << 24
"""Inputs of up to this many numbers are the same on every device. A GPU draws its own beyond it."""


def summed(setting: Setting) -> dict[str, Any]:
    """The options that our losses share."""
    return {"blank": 0, "reduction": "sum", "backend": setting.backend}


def normal(setting: Setting, *shape: int) -> Tensor:
    device = torch.device("cpu") if math.prod(shape) <= DRAWN_ON_CPU else setting.device
    generator = torch.Generator(device).manual_seed(len(shape) + shape[1])
    values = torch.randn(shape, generator=generator, device=device).to(
        setting.device, setting.dtype
    )
    return (values.double() if setting.exact else values).requires_grad_()


def draw_lengths(setting: Setting) -> tuple[Tensor, ...]:
    """Each utterance's frames, and its labels. The first is the longest in both."""
    B, T, U, _ = setting.shape
    if setting.shortest is None:
        # Drawn apart, so that the logits that come with them stay small.
        frames = random_batch(B, T, 0, 2, ragged=setting.ragged).logit_lengths
        return frames, random_batch(B, 1, U, 2, ragged=setting.ragged).target_lengths
    generator, bounds = torch.Generator().manual_seed(0), zip(setting.shortest, (T, U))
    lengths = [torch.randint(low, high + 1, (B,), generator=generator) for low, high in bounds]
    lengths[0][0], lengths[1][0] = T, U
    return tuple(lengths)


def batch_for(setting: Setting, *shape: int, classes: int = 0) -> Batch:
    """Logits of this shape, with the setting's lengths and labels below `classes` (or V)."""
    (B, _, U, V), lengths = setting.shape, draw_lengths(setting)
    targets = torch.randint(1, classes or V, (B, U), generator=torch.Generator().manual_seed(0))
    return Batch(normal(setting, *shape), *(x.to(setting.device) for x in (targets, *lengths)))


def find_k2(setting: Setting) -> ModuleType | None:
    """fast_rnnt, if it is installed and can take this dtype and device."""
    peer = find_peer("fast_rnnt")
    runs_here = peer and (setting.device.type == "cpu" or peer.with_cuda())
    return peer if runs_here and setting.dtype == torch.float32 else None


def find_torchaudio(setting: Setting) -> ModuleType | None:
    """torchaudio, if it is installed and its RNN-T loss can take this dtype and shape."""
    B, T, U, V = setting.shape
    fits = setting.dtype != torch.bfloat16 and B * T * (U + 1) * V < 2**31  # its indices are int32
    return find_peer("torchaudio") if fits else None


def k2_boundary(batch: Batch) -> Tensor:
    zeros = torch.zeros_like(batch.logit_lengths)
    return torch.stack([zeros, zeros, batch.target_lengths, batch.logit_lengths], 1)


def rnnt_peers(setting: Setting, batch: Batch) -> dict[str, Callable[[Tensor], Tensor]]:
    """Each installed library's RNN-T loss on this batch, as a function of the logits."""
    peers: dict[str, Callable[[Tensor], Tensor]] = {}
    if fast_rnnt := find_k2(setting):
        k2_arguments = batch.targets, 0, k2_boundary(batch)
        peers["fast_rnnt"] = lambda x: fast_rnnt.rnnt_loss(x, *k2_arguments, reduction="sum")
    if torchaudio := find_torchaudio(setting):
        integers = [tensor.int() for tensor in batch[1:]]

        def by_torchaudio(logits: Tensor) -> Tensor:
            losses = torchaudio.functional.rnnt_loss(logits, *integers, blank=0, reduction="none")
            return losses.sum(dtype=torch.float32)  # its own sum would overflow float16

        peers["torchaudio"] = by_torchaudio
    return peers


def row_bytes(values: Tensor, rows: Tensor) -> int:
    """The size of `rows` (B,) of the tensor's rows."""
    return int(rows.sum()) * values.shape[-1] * values.element_size()


def node_bytes(batch: Batch) -> int:
    return row_bytes(batch.logits, batch.logit_lengths * (batch.target_lengths + 1))
