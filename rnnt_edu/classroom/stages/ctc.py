"""Checks for assignment 4."""

import itertools
from typing import Any

import torch
from torch import Tensor

from ... import Inspection, ctc_loss, inspect_ctc, joint_ctc_ce_loss, smoothed_cross_entropy
from ..checking import unpack
from .asking import ask
from .cases import Case, V

VISIBLE = [(4, 2), (6, 3), (8, 4), (3, 0)]
MORE_VISIBLE = {
    "all": [(1, 0, 10), (1, 1, 11)],
    "ctc_losses": [(2, 3, 12)],
    "joint_loss": [(2, 3, 12), (2, 3, 14)],
}


def _utterance(case: Case) -> tuple[Tensor, Inspection]:
    """Log-probabilities (T, V) and their lattice. An odd seed forces a repeated label."""
    if case.seed % 2 and case.U > 1:
        case.labels[1] = case.labels[0]
    case.given += f", labels={case.labels.tolist()}, blank_id={case.blank}"
    if (case.labels[1:] == case.labels[:-1]).any():
        case.kind += ", with a label repeated"
    log_probs = case.logits[:, 0].log_softmax(-1)
    return log_probs, inspect_ctc(log_probs[None], *case.alone[1:], blank=case.blank)[0]


def ctc_states(answer: Any, case: Case) -> None:
    _, lattice = _utterance(case)
    got = unpack(ask(answer, case.labels, case.blank), "states", "may_skip", "fewest")
    stay, _, skip = lattice.classes.T
    runs = len(list(itertools.groupby(case.labels.tolist())))
    case.expect("states", got[0], stay, "s")
    case.expect("may_skip", got[1], (skip >= 0).roll(2), "s")
    case.expect("fewest", got[2], 2 * case.U - runs)


def ctc_forward(answer: Any, case: Case) -> None:
    log_probs, lattice = _utterance(case)
    case.expect("alpha", ask(answer, log_probs, case.labels, case.blank), lattice.alpha, "ts")


def ctc_losses(answer: Any, case: Case) -> None:
    logits, *rest = case.batch()
    expected = ctc_loss(
        logits[:, :, 0], *rest, blank=case.blank, reduction="none", backend="wavefront"
    )
    case.expect("losses", ask(answer, logits[:, :, 0], *rest, case.blank), expected, "b")


def frame_targets(answer: Any, case: Case) -> None:
    log_probs, lattice = _utterance(case)
    expected = torch.zeros_like(log_probs)
    expected.index_add_(1, lattice.classes[:, 0].long(), lattice.node_occupancy[1:])
    case.expect("chance", ask(answer, log_probs, case.labels, case.blank), expected, "tv")


def smoothed_losses(answer: Any, case: Case) -> None:
    logits, targets, _, Us = case.batch()
    decoder, smoothing = logits[:, 0], (0.1, 0.0, 0.3)[case.seed % 3]
    decoder[torch.arange(len(Us)), Us] = torch.nan
    case.given = f"lengths={Us.tolist()}, smoothing={smoothing}"
    expected = smoothed_cross_entropy(
        decoder, targets, Us, smoothing=smoothing, reduction="none", backend="wavefront"
    )
    case.expect("losses", ask(answer, decoder, targets, Us, smoothing), expected, "b")


def joint_loss(answer: Any, case: Case) -> None:
    logits, *rest = case.batch()
    heads, eos = (logits[:, :, 0], logits[:, 0].flip(-1)), (case.blank - 1) % V
    weight = (0.3, 0.6, 0.0)[case.seed % 3]
    case.given += f", ctc_weight={weight}"
    expected = joint_ctc_ce_loss(
        *heads,
        *rest,  # type: ignore[arg-type]
        blank=case.blank,
        eos=eos,
        ctc_weight=weight,
        ce_weight=1 - weight,
        smoothing=0.1,
        reduction="mean_volume",
        backend="wavefront",
    )
    got = unpack(ask(answer, *heads, *rest, case.blank, eos, weight, 0.1), "loss", "ctc", "ce")
    case.expect("ctc", got[1], expected.ctc)
    case.expect("ce", got[2], expected.ce)
    case.expect("loss", got[0], expected.loss)
