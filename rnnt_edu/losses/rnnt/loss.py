"""The public RNN-T loss."""

from __future__ import annotations

from torch import Tensor

from ...lattice import Inspection, Lattice, inspect_logits
from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput
from ..checks import NodeBatch, check_class, node_batch
from ..module import LossModule
from ..objective import Objective, references
from . import loops, paths
from .lattice import Options, arc_weights, rnnt_lattice


@eager
def rnnt_loss(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    topology: str = "regular",
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    clamp: float | None = None,
    normalise: bool = True,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """The RNN-T loss: -log of the sum, over alignments, of the product of their arcs.

    Args:
        logits: (B, T, U+1, V) the joiner's raw output. Log-probabilities give the same result.
        targets: (B, U) labels, padded with anything.
        logit_lengths: (B,) each utterance's number of frames.
        target_lengths: (B,) each utterance's number of labels.
        blank: the blank's class. A negative one counts from the last class.
        topology: "regular", or "modified", in which a label consumes a frame too.
        fastemit_lambda: multiplies the gradient of label arcs by 1 + lambda. The loss is unchanged.
        delay_penalty: adds delay_penalty * ((T_b - 1) / 2 - t) to the log-weight of label arcs.
        clamp: bounds each utterance's gradient to [-clamp, clamp], before the reduction.
        normalise: if False, the logits are used as log-weights, with no softmax.
        reduction: "none", "sum", "mean_batch" (sum / B), "mean" (the average of loss / U_b) or
            "mean_volume" (sum / sum of U_b).
        zero_infinity: count an utterance that has no path as 0, in place of inf.
        backend: "paths", "loops", "wavefront", "numba", "cuda", or "auto" for the fastest.

    Returns:
        A scalar, or (B,) for reduction="none". It is float32, or float64 for float64 logits.
    """
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    objective = rnnt_objective(batch, blank, topology, fastemit_lambda, delay_penalty, normalise)
    return objective.loss(logits, reduction, zero_infinity, backend, clamp)


@eager
def describe_rnnt(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    topology: str = "regular",
    delay_penalty: float = 0.0,
) -> Lattice:
    """The lattice that `rnnt_loss` sums over. Its arcs are the blank and the label."""
    batch = node_batch(logits, targets, logit_lengths, target_lengths)
    return rnnt_objective(batch, blank, topology, delay_penalty=delay_penalty).lattice


def inspect_rnnt(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    topology: str = "regular",
    delay_penalty: float = 0.0,
) -> list[Inspection]:
    """Each utterance's lattice, for the same arguments as `rnnt_loss`."""
    batch = logits, targets, logit_lengths, target_lengths
    lattice = describe_rnnt(*batch, blank=blank, topology=topology, delay_penalty=delay_penalty)
    return inspect_logits(lattice, logits)


def rnnt_objective(
    batch: NodeBatch,
    blank: int,
    topology: str = "regular",
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    normalise: bool = True,
) -> Objective:
    V = batch.shape[3]
    blank = check_class("blank", blank, V)
    transcripts = batch.transcripts(V, [blank])
    options = Options(blank, topology, fastemit_lambda, delay_penalty, normalise)
    slow = references(
        paths, loops, lambda b, x: (*arc_weights(x, transcripts.of(b), options), options.label_dt)
    )
    return Objective(rnnt_lattice(transcripts, options), transcripts, slow, normalise)


class RNNTLoss(LossModule):
    """`rnnt_loss` as a module, with its options in the constructor."""

    function = staticmethod(rnnt_loss)

    def __init__(
        self,
        *,
        blank: int,
        topology: str = "regular",
        fastemit_lambda: float = 0.0,
        delay_penalty: float = 0.0,
        clamp: float | None = None,
        normalise: bool = True,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
