"""The public multi-blank loss."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from ...lattice import Inspection, Lattice, inspect_logits
from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput, check_number
from ..checks import NodeBatch, check_class, node_batch
from ..module import LossModule
from ..objective import Objective, references
from ..rnnt.lattice import Options
from . import loops, paths
from .lattice import arc_weights, blank_classes, multiblank_lattice


@eager
def multiblank_loss(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    big_blank_durations: Sequence[int],
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """The RNN-T loss on a lattice with extra blanks, each of which skips several frames.

    Args:
        logits: (B, T, U+1, V), with the big blanks among the V classes.
        big_blank_durations: class `blank - 1 - i` skips `big_blank_durations[i]` frames.
        sigma: subtracted from the log-weight of every arc, which favours paths with few arcs.

    Other arguments are as for `rnnt_loss`.
    """
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    objective = multiblank_objective(batch, blank, big_blank_durations, sigma, fastemit_lambda)
    return objective.loss(logits, reduction, zero_infinity, backend)


@eager
def describe_multiblank(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    big_blank_durations: Sequence[int],
    sigma: float = 0.0,
) -> Lattice:
    """The lattice of `multiblank_loss`. Its arcs are the blank, the label, then the big blanks."""
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    return multiblank_objective(batch, blank, big_blank_durations, sigma).lattice


def inspect_multiblank(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    big_blank_durations: Sequence[int],
    sigma: float = 0.0,
) -> list[Inspection]:
    """Each utterance's lattice, with the arcs of `describe_multiblank`."""
    batch = logits, targets, logit_lengths, target_lengths
    return inspect_logits(
        describe_multiblank(
            *batch, blank=blank, big_blank_durations=big_blank_durations, sigma=sigma
        ),
        logits,
    )


def multiblank_objective(
    batch: NodeBatch,
    blank: int,
    big_blank_durations: Sequence[int],
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
) -> Objective:
    check_number("sigma", sigma)
    V = batch.shape[3]
    blanks = blank_classes(check_class("blank", blank, V), big_blank_durations)
    transcripts = batch.transcripts(V, list(blanks.values()))
    settings = blanks, sigma, Options(blanks[1], fastemit_lambda=fastemit_lambda)
    slow = references(paths, loops, lambda b, x: arc_weights(x, transcripts.of(b), *settings))
    return Objective(multiblank_lattice(transcripts, *settings), transcripts, slow)


class MultiblankLoss(LossModule):
    """`multiblank_loss` as a module, with its options in the constructor."""

    function = staticmethod(multiblank_loss)

    def __init__(
        self,
        *,
        blank: int,
        big_blank_durations: Sequence[int],
        sigma: float = 0.0,
        fastemit_lambda: float = 0.0,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
