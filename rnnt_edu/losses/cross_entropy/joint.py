"""The joint loss: CTC on the encoder, and cross-entropy on an attention decoder."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput, check_floats, check_number
from ..checks import check_class, check_labels
from ..ctc.loss import ctc_objective
from ..module import LossModule
from ..reduction import check_reduction, reduce
from .loss import check_steps, utterance_losses


class JointLoss(NamedTuple):
    loss: Tensor
    """ctc_weight * ctc + ce_weight * ce."""
    ctc: Tensor
    ce: Tensor


@eager
def joint_ctc_ce_loss(
    encoder_logits: Tensor,
    decoder_logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    eos: int | None = None,
    ctc_weight: float = 0.3,
    ce_weight: float = 0.7,
    smoothing: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> JointLoss:
    """A weighted sum of `ctc_loss` and `smoothed_cross_entropy`, and the two terms.

    Both terms get the same reduction, each with its own count of tokens. A term of weight 0 is
    reported but left out of the sum, so it cannot make the loss infinite.

    Args:
        encoder_logits: (B, T, V).
        decoder_logits: (B, L, V). Step i predicts token i; extra steps are ignored.
        targets: (B, U) the labels alone, with no start or end token.
        eos: if given, the decoder must also predict this class after the labels. CTC never does.
        backend: with "paths", the cross-entropy runs as "loops".
    """
    check_reduction(reduction)
    check_number("ctc_weight", ctc_weight, low=0)
    check_number("ce_weight", ce_weight, low=0)
    check_floats("decoder_logits", decoder_logits, ("B", "L", "V"))
    batch = encoder_logits, targets, logit_lengths, target_lengths
    objective = ctc_objective(*batch, blank, name="encoder_logits")
    transcripts = objective.transcripts
    B, _, V = decoder_logits.shape
    if len(encoder_logits) != B:
        raise ValueError(f"decoder_logits has {B} utterances; expected {len(encoder_logits)}")
    tokens = transcripts.lengths
    labels = check_labels(transcripts.labels[:, :-1], tokens, B, V)
    if eos is not None:
        labels[np.arange(B), tokens] = check_class("eos", eos, V)
        tokens = tokens + 1
    check_steps("decoder_logits", decoder_logits, tokens, smoothing)

    ctc = objective.loss(encoder_logits, reduction, zero_infinity, backend)
    ce = utterance_losses(decoder_logits, labels, smoothing, backend.replace("paths", "loops"))
    ce = reduce(ce, tokens, reduction, zero_infinity)
    terms = [weight * term for weight, term in [(ctc_weight, ctc), (ce_weight, ce)] if weight]
    return JointLoss(sum(terms, torch.zeros_like(ctc)), ctc, ce)


class JointCTCCELoss(LossModule):
    """`joint_ctc_ce_loss` as a module, with its options in the constructor."""

    function = staticmethod(joint_ctc_ce_loss)

    def __init__(
        self,
        *,
        blank: int,
        eos: int | None = None,
        ctc_weight: float = 0.3,
        ce_weight: float = 0.7,
        smoothing: float = 0.0,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
