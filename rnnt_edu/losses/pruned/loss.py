"""The public pruned loss."""

from __future__ import annotations

from torch import Tensor

from ...lattice import Inspection, Lattice, inspect_logits
from ...lattice.autograd import eager
from ...lattice.checks import IntegerInput, check_floats, host_integers
from ..checks import check_class, check_transcripts
from ..module import LossModule
from ..objective import Objective, references
from ..rnnt.lattice import Options
from . import loops, paths
from .lattice import arc_weights, check_band, pruned_lattice


@eager
def pruned_loss(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    band: Tensor,
    blank: int,
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    clamp: float | None = None,
    normalise: bool = True,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> Tensor:
    """The RNN-T loss over the paths that stay inside a band. It is never below the full loss.

    Args:
        logits: (B, T, W, V) the joiner's output at the band's nodes; see `gather_band`.
        band: (B, T, W) the row of each node, consecutive along W, from `prune_band` or `cif_band`.
            Rows above U_b are padding. A band that holds no path gives an infinite loss.

    Other arguments are as for `rnnt_loss`.
    """
    batch = logits, targets, logit_lengths, target_lengths
    objective = _objective(*batch, band, blank, fastemit_lambda, delay_penalty, normalise)
    return objective.loss(logits, reduction, zero_infinity, backend, clamp)


@eager
def describe_pruned(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    band: Tensor,
    blank: int,
    delay_penalty: float = 0.0,
) -> Lattice:
    """The lattice of `pruned_loss`: RNN-T's arcs, on a band."""
    batch = logits, targets, logit_lengths, target_lengths
    return _objective(*batch, band, blank, delay_penalty=delay_penalty).lattice


def inspect_pruned(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    band: Tensor,
    blank: int,
    delay_penalty: float = 0.0,
) -> list[Inspection]:
    """Each utterance's lattice, indexed [t, u] like the full one. `inside` marks the band."""
    batch = logits, targets, logit_lengths, target_lengths
    return inspect_logits(
        describe_pruned(*batch, band=band, blank=blank, delay_penalty=delay_penalty), logits
    )


def _objective(
    logits: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    band: Tensor,
    blank: int,
    fastemit_lambda: float = 0.0,
    delay_penalty: float = 0.0,
    normalise: bool = True,
) -> Objective:
    check_floats("logits", logits, ("B", "T", "W", "V"))
    blank = check_class("blank", blank, logits.shape[3])
    rows, *batch = host_integers(
        band=band, targets=targets, logit_lengths=logit_lengths, target_lengths=target_lengths
    )
    transcripts = check_transcripts(logits.shape, *batch, classes=logits.shape[3], blanks=[blank])
    checked = check_band(rows, tuple(logits.shape[:3]), transcripts)
    options = Options(blank, "regular", fastemit_lambda, delay_penalty, normalise)

    def arguments(b: int, x: Tensor) -> tuple[Tensor, Tensor, list[int], int]:
        labels, start = transcripts.of(b), checked.start[b, : len(x)].tolist()
        return *arc_weights(x, labels, start, options), start, len(labels)

    lattice = pruned_lattice(transcripts, checked, options)
    return Objective(lattice, transcripts, references(paths, loops, arguments), normalise)


class PrunedLoss(LossModule):
    """`pruned_loss` as a module. The options go in the constructor, and `band=` in each call."""

    function = staticmethod(pruned_loss)

    def __init__(
        self,
        *,
        blank: int,
        fastemit_lambda: float = 0.0,
        delay_penalty: float = 0.0,
        clamp: float | None = None,
        normalise: bool = True,
        reduction: str = "mean_batch",
        zero_infinity: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__(locals())
