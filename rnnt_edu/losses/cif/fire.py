"""The public CIF function."""

import math
from types import ModuleType
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ...lattice.autograd import eager, loss_dtype, refuse_second_derivative
from ...lattice.backends import load_backend
from ...lattice.cells import sum_dtype
from ...lattice.checks import IntegerInput, check_floats, check_lengths, host_integers
from ...lattice.description import Integers
from ...lattice.stages import Backend
from ...lattice.wavefront import Wavefront
from ..checks import real_steps
from . import loops, wavefront

MAX_TOKENS = 1_000_000
"""The most tokens that one utterance may fire."""


class Fired(NamedTuple):
    embeddings: Tensor
    """(B, U, D) in hidden's dtype, where U is the largest count. Padding is zero."""
    counts: Tensor
    """(B,) how many tokens each utterance fired."""
    position: Tensor
    """(B, T) the running sum of the weights, in tokens, with frame t included."""


@eager
def cif(
    hidden: Tensor,
    weights: Tensor,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput | None = None,
    *,
    threshold: float = 1.0,
    backend: str = "auto",
) -> Fired:
    """Add up the frames' weights, and fire their weighted sum each time they reach the threshold.

    Every token's weights sum to `threshold`.

    Args:
        hidden: (B, T, D) the frames.
        weights: (B, T), none negative.
        target_lengths: if given, the weights are scaled so that exactly this many tokens fire, and
            weights that are all zero count as uniform. If not, a last remainder of at least half
            the threshold is scaled up and fires too.
        backend: "loops", "wavefront" (a prefix sum in torch), "numba", "cuda" or "auto".
    """
    frames, lengths = _check(hidden, weights, logit_lengths, target_lengths, threshold)
    rung = load_backend(backend, hidden.device, [Wavefront("loops")])
    real = real_steps(frames, weights)
    weights = weights.to(sum_dtype(weights.device)).masked_fill(~real, 0.0)
    _refuse_negative(weights)
    # NaN or inf must not reach the kernels' indices. `overflow` is 0, or else NaN in both its
    # value and its gradient, and brings it back to the results.
    total = weights.sum(1, keepdim=True)
    overflow = total * (0 * total.detach())
    weights = weights.masked_fill(overflow.isnan(), 0.0)
    if lengths is None:
        position, counts, scale = _free_running(weights, threshold)
    else:
        counts = torch.from_numpy(lengths).to(weights.device)
        position = _scaled_position(weights, real, counts)
        scale = real_steps(lengths, weights.new_empty(0, int(lengths.max()))).to(weights.dtype)
    tokens = _integrate(hidden, position, real, scale.shape[1], rung)
    embeddings = tokens * (threshold * scale + overflow * (scale > 0)).to(tokens.dtype)[..., None]
    return Fired(embeddings.to(hidden.dtype), counts, (position + overflow).to(loss_dtype(hidden)))


def _scaled_position(weights: Tensor, real: Tensor, counts: Tensor) -> Tensor:
    """Dividing the running sum by its own last value makes it end on exactly U_b.

    Scaling the weights first, and summing them then, can end just short and lose a token.
    """
    silent = (weights == 0).all(1, keepdim=True)
    running = _running_sum(torch.where(silent, real.to(weights.dtype), weights))
    return running / running[:, -1:] * counts[:, None]


def _free_running(weights: Tensor, threshold: float) -> tuple[Tensor, Tensor, Tensor]:
    """Position, counts, and each token's scale (B, U): 1, or more for a remainder, or 0."""
    position = _running_sum(weights) / threshold
    counts = (position[:, -1].detach() + 0.5).floor()
    if (most := float(counts.max())) > MAX_TOKENS:
        raise ValueError(
            f"utterance {int(counts.argmax())} would fire {most:.3g} tokens; "
            f"expected weights that sum to at most {MAX_TOKENS:,} thresholds"
        )
    i = torch.arange(int(most), device=weights.device)
    filled = position[:, -1:] - i
    scale = torch.where(filled < 1, 1 / filled.masked_fill(filled < 0.25, 1.0), 1.0)
    return position, counts.long(), scale * (i < counts[:, None])


def _running_sum(weights: Tensor) -> Tensor:
    """A cumulative sum that never falls, which a GPU's parallel one may do by a rounding error."""
    running = weights.cumsum(1)
    return running + (running.cummax(1).values - running).detach()


def _integrate(
    hidden: Tensor, position: Tensor, real: Tensor, count: int, rung: Backend[Any]
) -> Tensor:
    hidden = hidden.to(loss_dtype(hidden))
    if rung.compiled and count:
        inputs = hidden.contiguous(), position.contiguous(), real.sum(1)
        return _Kernels.apply(*inputs, count, rung.own_part(__package__))
    hidden = hidden.masked_fill(~real[..., None], 0.0)
    if rung.name != "loops":
        return wavefront.integrate(hidden, position, count)
    tokens = [loops.integrate(*pair, count) for pair in zip(hidden, position)]
    return torch.stack([F.pad(own, (0, 0, 0, count - len(own))) for own in tokens])


class _Kernels(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, position: Tensor, frames: Tensor, count: int, rung: ModuleType
    ) -> Tensor:
        ctx.rung = rung
        ctx.save_for_backward(hidden, position, frames)
        return rung.forward(hidden, position, frames, count)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivative()
        return *ctx.rung.backward(*ctx.saved_tensors, upstream.contiguous()), None, None, None


def _check(
    hidden: Tensor,
    weights: Tensor,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput | None,
    threshold: float,
) -> tuple[Integers, Integers | None]:
    check_floats("hidden", hidden, ("B", "T", "D"))
    check_floats("weights", weights, ("B", "T"))
    if weights.shape != hidden.shape[:2] or weights.device != hidden.device:
        raise ValueError(
            f"weights has shape {tuple(weights.shape)} on {weights.device}; "
            f"expected hidden's (B, T) = {tuple(hidden.shape[:2])} on {hidden.device}"
        )
    if not 0 < threshold < math.inf:
        raise ValueError(f"threshold is {threshold}; expected a finite number above 0")
    given = {} if target_lengths is None else {"target_lengths": target_lengths}
    frames, *lengths = host_integers(logit_lengths=logit_lengths, **given)
    check_lengths("logit_lengths", frames, len(hidden), 1, hidden.shape[1])
    for counts in lengths:
        check_lengths("target_lengths", counts, len(hidden), 0, MAX_TOKENS)
    return frames, lengths[0] if lengths else None


def _refuse_negative(weights: Tensor) -> None:
    if len(negative := (weights < 0).nonzero()):
        b, t = negative[0].tolist()
        raise ValueError(
            f"weights[{b}, {t}] is {weights[b, t]:.6g} (utterance {b}); expected none below 0"
        )
