"""Checks for assignment 6."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ... import cif, cif_band, inspect_pruned, pruned_loss
from ...examples import Batch
from ...losses.pruned.bands import feasible_width
from ...losses.pruned.bands import repair as repair_band
from ..checking import Mistake
from .asking import ask
from .cases import Case, V

VISIBLE = [(4, 3), (6, 5), (3, 6), (3, 1)]
MORE_VISIBLE = {
    "all": [(1, 2, 11), (2, 7, 12), (8, 6, 13)],
    "repair": [(11, 8, seed) for seed in range(14, 22)],
}


class _Refuse(TorchFunctionMode):
    """Stops any torch operation that makes a tensor of `size` numbers."""

    def __init__(self, size: int | None) -> None:
        self.size = size

    def __torch_function__(
        self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor) and result.numel() == self.size:
            raise Mistake(f"Your code built all the logits, of shape {tuple(result.shape)}.")
        return result


def _band(case: Case, batch: Batch) -> tuple[Tensor, Tensor]:
    """Random first rows (B, T), and the band (B, T, W) that repairing them gives."""
    Ts, Us = batch.logit_lengths.numpy(), batch.target_lengths.numpy()
    W = feasible_width(2 + case.seed % 2, Ts, Us)
    proposal = case.integers(case.U + 3, len(Ts), case.T) - 1
    return proposal, repair_band(proposal, Ts, Us, W)


def _on_band(table: Tensor, band: Tensor) -> Tensor:
    """(B, T, W, ...) from (B, T, U+1, ...)."""
    b, t = torch.arange(len(band))[:, None, None], torch.arange(band.shape[1])[:, None]
    return table[b, t, band]


def _weights(case: Case) -> Tensor:
    """(T,) CIF weights, with a silent frame if there is room for one."""
    weights = case.normal(case.T).sigmoid()
    weights[1:2] = 0
    return weights


def normaliser(answer: Any, case: Case) -> None:
    am, lm = case.normal(case.T, V), case.normal(case.U + 1, V)
    am[-1] += 1000
    lm[-1] -= 1000
    case.given += ", am[-1] near 1000 and lm[-1] near -1000"
    with _Refuse(case.T * (case.U + 1) * V if min(case.T, case.U + 1) > 1 else None):
        got = ask(answer, am, lm)
    case.expect("the normaliser", got, (am[:, None] + lm).logsumexp(-1), "tu")


def repair(answer: Any, case: Case) -> None:
    proposal, band = _band(case, case.alone)
    W = band.shape[2]
    case.given += f", W={W}, proposal={proposal[0].tolist()}"
    case.expect("start", ask(answer, proposal[0], case.U, W), band[0, :, 0], "t")


def band_forward(answer: Any, case: Case) -> None:
    _, band = _band(case, case.alone)
    logits, *rest = case.alone
    (lattice,) = inspect_pruned(_on_band(logits, band), *rest, band=band, blank=case.blank)
    blank, label = _on_band(case.lattice.weights[None], band)[0].unbind(-1)
    case.given += f", start={band[0, :, 0].tolist()}"
    expected = _on_band(lattice.alpha[None], band)[0]
    case.expect("alpha", ask(answer, blank, label, band[0, :, 0]), expected, "tw")


def pruned_losses(answer: Any, case: Case) -> None:
    batch = case.batch()
    _, band = _band(case, batch)
    logits, rest = _on_band(batch.logits, band), batch[1:]
    case.given += f", W={band.shape[2]}"
    expected = pruned_loss(
        logits, *rest, band=band, blank=case.blank, reduction="none", backend="wavefront"
    )
    case.expect("losses", ask(answer, logits, *rest, band[:, :, 0], case.blank), expected, "b")


def cif_shares(answer: Any, case: Case) -> None:
    weights, frames = _weights(case), torch.eye(case.T, dtype=torch.float64)
    case.given += f", weights={weights.round(decimals=2).tolist()}"
    fired = cif(frames[None], weights[None], [case.T], [case.U], backend="wavefront")
    case.expect("shares", ask(answer, weights, case.U), fired.embeddings[0], "ut")


def kept_probability(answer: Any, case: Case) -> None:
    weights, below, above = _weights(case), case.seed % 2, 2
    logits, *rest = case.alone
    position = cif(logits[:, :, 0], weights[None], *rest[1:], backend="wavefront").position
    band = cif_band(position, *rest[1:], below=below, above=above)
    (lattice,) = inspect_pruned(_on_band(logits, band), *rest, band=band, blank=case.blank)
    case.given += f", below={below}, above={above}"
    full = case.lattice.log_likelihood
    got = ask(answer, case.logits, case.labels, case.blank, weights, below, above)
    case.expect("the probability", got, math.exp(lattice.log_likelihood - full))
