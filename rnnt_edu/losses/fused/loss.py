"""The public fused loss."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from ...lattice.autograd import eager
from ...lattice.backends import load_backend
from ...lattice.checks import IntegerInput, check_choice, check_clamp, check_floats
from ...lattice.wavefront import Wavefront
from ..checks import check_class, check_companion, check_label_axis, check_transcripts, zero_padding
from ..reduction import check_reduction, reduce
from ..rnnt import rnnt_loss
from ..rnnt.lattice import Options
from .joiner import ACTIVATIONS
from .tiled import Settings, TiledLoss


@eager
def fused_rnnt_loss(
    encoder_out: Tensor,
    predictor_out: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    activation: str = "tanh",
    topology: str = "regular",
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    clamp: float | None = None,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """`rnnt_loss` on activation(encoder_out[t] + predictor_out[u]) @ weight.T + bias.

    It never holds a (B, T, U+1, V) or (B, T, U+1, D) tensor. The loss is exact. The backward pass
    runs the joiner again, and only at nodes whose occupancy is at least 1e-7 (1e-15 in float64).

    Args:
        encoder_out: (B, T, D).
        predictor_out: (B, U+1, D).
        weight: (V, D), as in `nn.Linear`.
        bias: (V,), or None.
        activation: "tanh" or "relu".
        backend: as for `rnnt_loss`. "paths" and "loops" build the logits, as a reference.

    Other arguments are as for `rnnt_loss`.
    """
    check_reduction(reduction)
    check_clamp(clamp)
    check_choice("activation", activation, tuple(ACTIVATIONS))
    inputs = _check_joiner(encoder_out, predictor_out, weight, bias)
    blank = check_class("blank", blank, len(weight))
    batch = encoder_out.shape, targets, logit_lengths, target_lengths
    transcripts = check_transcripts(*batch, classes=len(weight), blanks=[blank])
    check_label_axis("predictor_out", predictor_out.shape[1], transcripts)
    options = Options(blank, topology, fastemit_lambda, delay_penalty)
    backend = load_backend(backend, weight.device, [Wavefront("paths"), Wavefront("loops")]).name
    dtype = _matmul_dtype(inputs, backend)
    settings = Settings(transcripts, options, activation, clamp, backend)
    run = _with_logits if backend in ("paths", "loops") else TiledLoss.apply
    if backend == "cuda":
        from .cuda import losses_by_kernels as run  # Numba is imported on first use
    with torch.autocast(weight.device.type, enabled=False):
        losses = run(settings, *(x.to(dtype) for x in inputs))
    return reduce(losses, transcripts.lengths, reduction, zero_infinity)


def _with_logits(
    settings: Settings, encoder_out: Tensor, predictor_out: Tensor, weight: Tensor, bias: Tensor
) -> Tensor:
    """The definition."""
    (labels, frames, lengths), options, activation, clamp, backend = settings
    encoded, predicted = zero_padding(encoder_out, frames), zero_padding(predictor_out, lengths + 1)
    hidden = ACTIVATIONS[activation](encoded[:, :, None] + predicted[:, None])
    batch = F.linear(hidden, weight, bias), labels[:, :-1], frames, lengths
    return rnnt_loss(*batch, **vars(options), clamp=clamp, reduction="none", backend=backend)


def _matmul_dtype(inputs: tuple[Tensor, ...], backend: str) -> torch.dtype:
    """Half precision only on a GPU, where it is quicker, and only if asked for."""
    dtype = functools.reduce(torch.promote_types, (x.dtype for x in inputs))
    if not (inputs[0].is_cuda or backend == "cuda"):
        return torch.promote_types(dtype, torch.float32)
    if torch.is_autocast_enabled("cuda") and dtype != torch.float64:
        return torch.get_autocast_dtype("cuda")
    return dtype


def _check_joiner(
    encoder_out: Tensor, predictor_out: Tensor, weight: Tensor, bias: Tensor | None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    check_floats("encoder_out", encoder_out, ("B", "T", "D"))
    check_floats("predictor_out", predictor_out, ("B", "U+1", "D"))
    check_companion("predictor_out", predictor_out, "encoder_out", encoder_out)
    check_floats("weight", weight, ("V", "D"))
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    check_floats("bias", bias, ("V",))
    D, device = encoder_out.shape[2], encoder_out.device
    if weight.shape != (len(bias), D) or {weight.device, bias.device} != {device}:
        raise ValueError(
            f"weight has shape {tuple(weight.shape)} on {weight.device}, and bias "
            f"{tuple(bias.shape)} on {bias.device}; expected (V, D={D}) and (V,) on {device}"
        )
    return encoder_out, predictor_out, weight, bias
