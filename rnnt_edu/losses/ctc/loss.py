"""The public CTC loss."""

from __future__ import annotations

from torch import Tensor

from ...lattice import Inspection, Lattice, inspect_logits
from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput, check_floats
from ...lattice.logspace import log_softmax
from ..checks import check_class, check_transcripts
from ..module import LossModule
from ..objective import Objective, references
from . import loops, paths
from .lattice import ctc_lattice


@eager
def ctc_loss(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    normalise: bool = True,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """The CTC loss: -log of the total probability of the strings that collapse to the target.

    `logits` is (B, T, V), batch first, with no log-softmax needed. An utterance needs a frame for
    each label, and one more between equal neighbours. `targets` is (B, U), or has one axis and
    holds all the labels end to end. Other arguments are as for `rnnt_loss`.
    """
    batch = logits, targets, logit_lengths, target_lengths
    return ctc_objective(*batch, blank, normalise).loss(logits, reduction, zero_infinity, backend)


@eager
def describe_ctc(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
) -> Lattice:
    """The lattice of `ctc_loss`. Its rows are the 2U+1 states; its arcs stay, advance and skip."""
    return ctc_objective(logits, targets, logit_lengths, target_lengths, blank).lattice


def inspect_ctc(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
) -> list[Inspection]:
    """Each utterance's lattice, whose rows are the 2U+1 states."""
    batch = logits, targets, logit_lengths, target_lengths
    return inspect_logits(describe_ctc(*batch, blank=blank), logits)


def ctc_objective(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    blank: int,
    normalise: bool = True,
    name: str = "logits",
) -> Objective:
    check_floats(name, logits, ("B", "T", "V"))
    V = logits.shape[2]
    blank = check_class("blank", blank, V)
    batch = logits.shape, targets, logit_lengths, target_lengths
    transcripts = check_transcripts(*batch, classes=V, blanks=[blank], may_be_joined=True)

    def arguments(b: int, x: Tensor) -> tuple[Tensor, list[int], int]:
        return log_softmax(x[:, 0]) if normalise else x[:, 0], transcripts.of(b), blank

    slow = references(paths, loops, arguments)
    return Objective(ctc_lattice(transcripts, blank), transcripts, slow, normalise)


class CTCLoss(LossModule):
    """`ctc_loss` as a module, with its options in the constructor."""

    function = staticmethod(ctc_loss)

    def __init__(
        self,
        *,
        blank: int,
        normalise: bool = True,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
