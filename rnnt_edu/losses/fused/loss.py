"""The public fused losses."""

from collections.abc import Sequence

from torch import Tensor

from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput
from ..multiblank.loss import multiblank_objective
from ..rnnt.loss import rnnt_objective
from ..tdt.loss import tdt_objective
from .inputs import JoinerInputs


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
    dropout: float = 0.0,
    topology: str = "regular",
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    clamp: float | None = None,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """`rnnt_loss` on dropout(activation(encoder_out[t] + predictor_out[u])) @ weight.T + bias.

    It never holds a (B, T, U+1, V) or (B, T, U+1, D) tensor. The loss is exact. The backward pass
    runs the joiner again, and only at nodes whose occupancy is at least 1e-7 (1e-15 in float64).

    Args:
        encoder_out: (B, T, D).
        predictor_out: (B, U+1, D).
        weight: (V, D), as in `nn.Linear`.
        bias: (V,), or None.
        activation: "tanh", "relu", "gelu" or "sigmoid".
        dropout: the probability of dropping each channel at each node, as in `nn.Dropout`. It
            follows `torch.manual_seed`. A function has no eval mode, so pass 0 to evaluate.
        backend: as for `rnnt_loss`. "paths" and "loops" build the logits, as a reference.

    Other arguments are as for `rnnt_loss`.
    """
    inputs = JoinerInputs(encoder_out, predictor_out, weight, bias, activation, dropout)
    batch = inputs.batch(targets, logit_lengths, target_lengths)
    objective = rnnt_objective(batch, blank, topology, fastemit_lambda, delay_penalty)
    return inputs.loss(objective, reduction, zero_infinity, backend, clamp)


@eager
def fused_multiblank_loss(
    encoder_out: Tensor,
    predictor_out: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    big_blank_durations: Sequence[int],
    activation: str = "tanh",
    dropout: float = 0.0,
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """`multiblank_loss` behind the joiner of `fused_rnnt_loss`, with the arguments of both.

    Args:
        weight: (V, D), with the big blanks among the V classes.
    """
    inputs = JoinerInputs(encoder_out, predictor_out, weight, bias, activation, dropout)
    batch = inputs.batch(targets, logit_lengths, target_lengths)
    objective = multiblank_objective(batch, blank, big_blank_durations, sigma, fastemit_lambda)
    return inputs.loss(objective, reduction, zero_infinity, backend)


@eager
def fused_tdt_loss(
    encoder_out: Tensor,
    predictor_out: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    durations: Sequence[int],
    activation: str = "tanh",
    dropout: float = 0.0,
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """`tdt_loss` behind the joiner of `fused_rnnt_loss`, with the arguments of both.

    Args:
        weight: (V + len(durations), D). Its last rows, and the bias's, score the durations.
    """
    inputs = JoinerInputs(encoder_out, predictor_out, weight, bias, activation, dropout)
    batch = inputs.batch(targets, logit_lengths, target_lengths)
    objective = tdt_objective(batch, blank, durations, sigma, fastemit_lambda)
    return inputs.loss(objective, reduction, zero_infinity, backend)
