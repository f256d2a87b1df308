"""The public simple loss."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from ...lattice import Inspection, inspect_scores, sum_paths
from ...lattice.autograd import eager, loss_dtype
from ...lattice.backends import load_backend
from ...lattice.checks import IntegerInput, check_floats, check_number
from ...lattice.reference import Reference, slow_rungs
from ..checks import Transcripts, check_class, check_companion, check_label_axis, check_transcripts
from ..reduction import check_reduction, reduce
from ..rnnt import loops, paths
from ..rnnt.lattice import Options, hasten, rnnt_lattice
from .joint import by_broadcasting, by_matrix_product
from .lattice import arc_scores


class SimpleResult(NamedTuple):
    loss: Tensor
    occupancy: Tensor
    """(B, T, U+1, 2) of the blank and the label that leave each node, for `prune_band`."""


@eager
def simple_loss(
    am: Tensor,
    lm: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    lm_only_scale: float = 0.0,
    am_only_scale: float = 0.0,
    delay_penalty: float = 0.0,
    reduction: str = "mean_batch",
    zero_infinity: bool = False,
    backend: str = "auto",
) -> SimpleResult:
    """`rnnt_loss` on the logits am[t] + lm[u], which are never built, and its detached occupancy.

    Args:
        am: (B, T, V) logits from the encoder.
        lm: (B, U+1, V) logits from the predictor.
        lm_only_scale: the share of each arc's log-weight that comes from log_softmax(lm).
        am_only_scale: the share that comes from log_softmax(am + log unigram), where the unigram
            is the mean of softmax(lm) over the utterance's own U_b + 1 rows.
        delay_penalty: as in `rnnt_loss`. It moves the occupancy too, so give `pruned_loss` the
            same one.

    Other arguments are as for `rnnt_loss`.
    """
    check_reduction(reduction)
    scales = lm_only_scale, am_only_scale
    transcripts, blank = _check(am, lm, targets, logit_lengths, target_lengths, blank, scales)
    options = Options(blank, delay_penalty=delay_penalty)

    def slow(rung: Callable[[Tensor, Tensor], Tensor]) -> Reference:
        U = transcripts.lengths
        return lambda b, x: rung(x[:, : U[b] + 1, 0], hasten(x[:, : U[b], 1], options))

    references = {"paths": slow(paths.log_likelihood), "loops": slow(loops.log_likelihood)}
    rung = load_backend(backend, am.device, slow_rungs(references))
    by_product = partial(by_matrix_product, rung=rung)
    joint_scores = by_broadcasting if backend in references else by_product
    scores = arc_scores(am, lm, transcripts, blank, scales, joint_scores)
    lattice = rnnt_lattice(transcripts, options)
    log_total, occupancy = sum_paths(lattice, scores, backend=backend, references=references)
    dtype = torch.promote_types(loss_dtype(am), loss_dtype(lm))
    loss = reduce(0.0 - log_total.to(dtype), transcripts.lengths, reduction, zero_infinity)
    return SimpleResult(loss, occupancy.detach().to(dtype))


def inspect_simple(
    am: Tensor,
    lm: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    blank: int,
    lm_only_scale: float = 0.0,
    am_only_scale: float = 0.0,
    delay_penalty: float = 0.0,
) -> list[Inspection]:
    """Each utterance's lattice, for the same arguments as `simple_loss`."""
    scales = lm_only_scale, am_only_scale
    transcripts, blank = _check(am, lm, targets, logit_lengths, target_lengths, blank, scales)
    options = Options(blank, delay_penalty=delay_penalty)
    scores = arc_scores(am.detach(), lm.detach(), transcripts, blank, scales, by_matrix_product)
    return inspect_scores(rnnt_lattice(transcripts, options), scores)


def _check(
    am: Tensor,
    lm: Tensor,
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    blank: int,
    scales: tuple[float, float],
) -> tuple[Transcripts, int]:
    check_floats("am", am, ("B", "T", "V"))
    check_floats("lm", lm, ("B", "U+1", "V"))
    check_companion("lm", lm, "am", am)
    check_number("lm_only_scale", scales[0], 0, 1)
    check_number("am_only_scale", scales[1], 0, 1)
    check_number("lm_only_scale + am_only_scale", sum(scales), 0, 1)
    blank = check_class("blank", blank, am.shape[2])
    batch = am.shape, targets, logit_lengths, target_lengths
    transcripts = check_transcripts(*batch, classes=am.shape[2], blanks=[blank])
    check_label_axis("lm", lm.shape[1], transcripts)
    return transcripts, blank
