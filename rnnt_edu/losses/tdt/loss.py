"""The public TDT loss."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from ...lattice import Inspection, Lattice, inspect_logits
from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput, check_number
from ..checks import NodeBatch, check_class, check_durations, node_batch
from ..module import LossModule
from ..objective import Objective, references
from ..rnnt.lattice import Options
from . import loops, paths
from .lattice import arc_weights, check_blank_can_move, tdt_lattice


@eager
def tdt_loss(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """The TDT loss, in which an arc's weight is P(token) * P(duration).

    A label may take duration 0 and must land before T. A blank takes at least 1, and only a blank
    ends a path.

    Args:
        logits: (B, T, U+1, V + len(durations)). The last columns have a softmax of their own.
        blank: counts within the V token columns.
        durations: the frames that each of the last columns stands for, in any order.
        sigma: subtracted from the log-weight of every arc, which favours paths with few arcs.

    Other arguments are as for `rnnt_loss`. FastEmit scales the gradient of the token part only.
    """
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    objective = tdt_objective(batch, blank, durations, sigma, fastemit_lambda)
    return objective.loss(logits, reduction, zero_infinity, backend)


@eager
def describe_tdt(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
) -> Lattice:
    """The lattice of `tdt_loss`. Its arcs are a blank for each duration, and then the labels."""
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    return tdt_objective(batch, blank, durations, sigma).lattice


def inspect_tdt(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
) -> list[Inspection]:
    """Each utterance's lattice, with the arcs of `describe_tdt`."""
    batch = logits, targets, logit_lengths, target_lengths
    return inspect_logits(
        describe_tdt(*batch, blank=blank, durations=durations, sigma=sigma), logits
    )


def tdt_objective(
    batch: NodeBatch,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
    fastemit_lambda: float = 0.0,
) -> Objective:
    check_number("sigma", sigma)
    durations = check_durations("durations", durations, least=0)
    check_blank_can_move(durations)
    V = batch.shape[3] - len(durations)
    if V < 1:
        raise ValueError(
            f"the logits have {batch.shape[3]} columns; expected V + {len(durations)}, for the "
            "tokens and then the durations"
        )
    blank = check_class("blank", blank, V)
    transcripts, columns = (
        batch.transcripts(V, [blank]),
        {d: V + i for i, d in enumerate(durations)},
    )
    settings = columns, sigma, Options(blank, fastemit_lambda=fastemit_lambda)
    slow = references(paths, loops, lambda b, x: arc_weights(x, transcripts.of(b), *settings))
    return Objective(tdt_lattice(transcripts, *settings), transcripts, slow)


class TDTLoss(LossModule):
    """`tdt_loss` as a module, with its options in the constructor."""

    function = staticmethod(tdt_loss)

    def __init__(
        self,
        *,
        blank: int,
        durations: Sequence[int],
        sigma: float = 0.0,
        fastemit_lambda: float = 0.0,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
