"""The work that is timed for each loss, its standard shapes, and the peers that can do it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

import rnnt_edu

from ..examples import Batch
from . import sizes
from .alignment import ctc_alignment
from .fused import fused, fused_dropout, fused_multiblank, fused_tdt
from .inputs import (
    batch_for,
    find_k2,
    k2_boundary,
    node_bytes,
    normal,
    rnnt_peers,
    row_bytes,
    summed,
)
from .steps import own_loss
from .work import BESIDE, OURS, Setting, Shape, Work

BIG_BLANKS, DURATIONS, WIDTH = (2, 4, 8), (0, 1, 2, 3, 4), 5
APART = 50
"""How far am and lm favour their own classes in `simple-apart`, in nats."""


def rnnt(setting: Setting) -> Work:
    B, T, U, V = setting.shape
    batch = batch_for(setting, B, T, U + 1, V)
    peers = {name: partial(loss, batch.logits) for name, loss in rnnt_peers(setting, batch).items()}
    return Work(
        (batch.logits,),
        {OURS: lambda: rnnt_edu.rnnt_loss(*batch, **summed(setting)), **peers},
        node_bytes(batch),
    )


def ctc(setting: Setting) -> Work:
    B, T, _, V = setting.shape
    batch = batch_for(setting, B, T, V)

    def by_torch() -> Tensor:
        log_probs = batch.logits.float().log_softmax(2).transpose(0, 1)
        return F.ctc_loss(log_probs, *batch[1:], reduction="sum", zero_infinity=True)

    ours = partial(rnnt_edu.ctc_loss, *batch, zero_infinity=True, **summed(setting))
    return Work(
        (batch.logits,),
        {OURS: ours, "torch": by_torch},
        row_bytes(batch.logits, batch.logit_lengths),
    )


def torch_cross_entropy(batch: Batch, smoothing: float) -> Callable[[], Tensor]:
    logits, targets, _, lengths = batch
    padding = torch.arange(targets.shape[1], device=targets.device) >= lengths[:, None]
    targets, V = targets.masked_fill(padding, -100).flatten(), logits.shape[2]
    options: dict[str, Any] = {"reduction": "sum", "label_smoothing": smoothing * V / (V - 1)}
    return lambda: F.cross_entropy(logits.flatten(0, 1), targets, **options)


def cross_entropy(setting: Setting) -> Work:
    logits, targets, _, lengths = batch = batch_for(setting, setting.shape.B, *setting.shape[2:])
    options: dict[str, Any] = {"smoothing": 0.1, "reduction": "sum", "backend": setting.backend}
    ours = partial(rnnt_edu.smoothed_cross_entropy, logits, targets, lengths, **options)
    return Work(
        (logits,),
        {OURS: ours, "torch": torch_cross_entropy(batch, 0.1)},
        row_bytes(logits, lengths),
    )


def joint(setting: Setting) -> Work:
    encoder, batch = ctc(setting), batch_for(setting, setting.shape.B, *setting.shape[2:])
    inputs, by_torch = (*encoder.inputs, batch.logits), torch_cross_entropy(batch, 0.1)
    options: dict[str, Any] = summed(setting) | {"smoothing": 0.1, "zero_infinity": True}
    contenders = {
        OURS: lambda: rnnt_edu.joint_ctc_ce_loss(inputs[0], *batch, **options).loss,
        "torch": lambda: 0.3 * encoder.contenders["torch"]() + 0.7 * by_torch(),
    }
    return Work(
        inputs, contenders, encoder.real_bytes + row_bytes(batch.logits, batch.target_lengths)
    )


def multiblank(setting: Setting) -> Work:
    B, T, U, V = setting.shape
    if len(BIG_BLANKS) + 3 > V:
        raise ValueError(f"V is {V}; multiblank needs at least {len(BIG_BLANKS) + 3}")
    batch = batch_for(setting, B, T, U + 1, V, classes=V - 1 - len(BIG_BLANKS))
    options: dict[str, Any] = summed(setting) | {
        "blank": -1,
        "big_blank_durations": BIG_BLANKS,
        "sigma": 0.05,
    }
    ours = partial(rnnt_edu.multiblank_loss, *batch, **options)
    return Work(
        (batch.logits,),
        {OURS: ours},
        node_bytes(batch),
        beside=partial(rnnt_edu.rnnt_loss, *batch, **summed(setting)),
    )


def tdt(setting: Setting) -> Work:
    B, T, U, V = setting.shape
    batch = batch_for(setting, B, T, U + 1, V + len(DURATIONS))
    ours = partial(rnnt_edu.tdt_loss, *batch, durations=DURATIONS, sigma=0.05, **summed(setting))
    return Work(
        (batch.logits,),
        {OURS: ours},
        node_bytes(batch),
        beside=partial(rnnt_edu.rnnt_loss, *batch, **summed(setting)),
    )


def pruned(setting: Setting) -> Work:
    """The simple loss, a band from it, and the pruned loss on logits that are given."""
    B, T, U, V = setting.shape
    am, *rest = batch = batch_for(setting, B, T, V)
    lm = normal(setting, B, U + 1, V)
    diagonal = torch.arange(T, device=am.device) * (rest[2] / rest[1])[:, None]
    band = rnnt_edu.cif_band(diagonal, *rest[1:], below=WIDTH // 2, above=WIDTH - WIDTH // 2)
    logits = normal(setting, *band.shape, V)

    # Each builds a band, but both use this one: near ties would make their own differ.
    def ours() -> Tensor:
        simple, occupancy = rnnt_edu.simple_loss(am, lm, *rest, **summed(setting))
        rnnt_edu.prune_band(occupancy, *rest[1:], width=WIDTH)
        return simple + rnnt_edu.pruned_loss(logits, *rest, band=band, **summed(setting))

    def by_k2(k2: Any) -> Tensor:
        options = {"termination_symbol": 0, "boundary": boundary, "reduction": "sum"}
        simple, (label, blank) = k2.rnnt_loss_simple(lm, am, rest[0], return_grad=True, **options)
        k2.get_rnnt_prune_ranges(label, blank, boundary, band.shape[2])
        return simple + k2.rnnt_loss_pruned(logits, rest[0], band, **options)

    contenders, boundary = {OURS: ours}, k2_boundary(batch)
    if fast_rnnt := find_k2(setting):
        contenders["fast_rnnt"] = partial(by_k2, fast_rnnt)
    return Work((am, lm, logits), contenders)


def simple_apart(setting: Setting) -> Work:
    """The simple loss where float32 underflows, beside `rnnt_loss` on the logits that it avoids."""
    B, T, U, V = setting.shape
    am, *rest = batch_for(setting, B, T, V)
    lm = normal(setting, B, U + 1, V)
    with torch.no_grad():
        am[..., 0], lm[..., 1] = APART, APART
    contenders = {
        OURS: lambda: rnnt_edu.simple_loss(am, lm, *rest, **summed(setting)).loss,
        BESIDE: lambda: rnnt_edu.rnnt_loss(
            am.float()[:, :, None] + lm[:, None], *rest, **summed(setting)
        ),
    }
    return Work((am, lm), contenders)


def cif(setting: Setting) -> Work:
    """CIF on V channels and its band, beside the same tokens from a matrix of overlaps."""
    B, T, U, V = setting.shape
    hidden, _, frames, lengths = batch_for(setting, B, T, V)
    raw, probe = normal(setting, B, T), normal(setting, B, U, V).detach()

    def weights() -> Tensor:
        """Rounded to 16 bits, they would move the tokens' boundaries away from float64's."""
        return raw.to(torch.promote_types(raw.dtype, torch.float32)).sigmoid()

    def ours() -> Tensor:
        fired = rnnt_edu.cif(hidden, weights(), frames, lengths, backend=setting.backend)
        rnnt_edu.cif_band(fired.position, frames, lengths)
        return (fired.embeddings * probe).sum()

    def by_torch() -> Tensor:
        real = torch.arange(T, device=raw.device) < frames[:, None]
        running = F.pad((weights() * real).double().cumsum(1), (1, 0))
        edges = running / running[:, -1:] * lengths[:, None]
        tokens = torch.arange(U, device=raw.device)[:, None]
        overlaps = (edges[:, None] - tokens).clamp(0, 1).diff(dim=2).to(hidden.dtype)
        return (overlaps @ hidden * probe).sum()

    return Work((hidden, raw), {OURS: ours, "torch": by_torch})


Sizes = list[tuple[int, int, int, int]]


class Case(NamedTuple):
    prepare: Callable[[Setting], Work]
    cpu_shapes: Sizes
    cuda_shapes: Sizes | None = None
    least_bytes: Callable[[Setting], int] = sizes.by_node
    by_default: bool = True
    """Whether it runs when `--loss` is not given."""

    def shapes(self, device: torch.device) -> list[Shape]:
        on_gpu = self.cuda_shapes if device.type == "cuda" else None
        return [Shape(*shape) for shape in on_gpu or self.cpu_shapes]


FUSED = [(4, 300, 70, 500)], [(32, 244, 96, 1024), (128, 244, 96, 1024)], sizes.with_joiner
CASES = {
    "rnnt": Case(
        rnnt,
        [
            (4, 50, 10, 29),
            (16, 150, 40, 29),
            (1, 1500, 300, 64),
            (8, 250, 60, 500),
            (2, 150, 20, 5000),
        ],
        [(32, 150, 40, 28), (16, 1500, 300, 50), (32, 400, 80, 1024), (32, 150, 20, 5000)],
    ),
    "ctc": Case(ctc, [(32, 400, 100, 29), (32, 400, 80, 1024)], None, sizes.with_table),
    "ce": Case(cross_entropy, [(32, 1, 100, 5000)], None, sizes.by_label),
    "ctc-ce": Case(joint, [(32, 400, 80, 1024)], None, sizes.with_table),
    "multiblank": Case(multiblank, [(8, 250, 60, 500)], [(32, 400, 80, 1024)]),
    "tdt": Case(tdt, [(8, 250, 60, 500)], [(32, 400, 80, 1024)]),
    "pruned": Case(pruned, [(4, 300, 70, 500)], [(32, 400, 80, 1024)], sizes.with_table),
    "simple-apart": Case(simple_apart, [(4, 300, 70, 500)], None, sizes.built_logits),
    "fused": Case(fused, *FUSED),
    "fused-peaked": Case(partial(fused, peaked=True), *FUSED),
    "fused-dropout": Case(fused_dropout, *FUSED),
    "fused-multiblank": Case(partial(fused_multiblank, big_blanks=BIG_BLANKS), *FUSED),
    "fused-tdt": Case(partial(fused_tdt, durations=DURATIONS), *FUSED),
    "cif": Case(cif, [(16, 300, 70, 512)], None, sizes.with_table),
    "arc-scores": Case(own_loss, [(4, 200, 50, 500)]),
    "entropy": Case(partial(own_loss, with_entropy=True), [(4, 200, 50, 500)]),
    "align": Case(ctc_alignment, [(32, 500, 150, 32), (1, 3000, 900, 32)], None, sizes.alignment),
    "align-hour": Case(
        ctc_alignment, [(1, 180_000, 50_000, 32)], None, sizes.alignment, by_default=False
    ),
}
