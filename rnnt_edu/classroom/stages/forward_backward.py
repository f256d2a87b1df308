"""Checks for assignment 1."""

from typing import Any

import torch

from ... import rnnt_loss
from ...lattice.logspace import log_add
from ...losses.rnnt import loops
from ..checking import unpack
from .asking import ask
from .cases import Case, split_arcs

VISIBLE = [(3, 2), (4, 3), (2, 4), (3, 0)]
MORE_VISIBLE = {
    "all": [(1, 0, 10), (1, 2, 11), (6, 4, 12)],
    "forward": [(350, 1, 13)],
    "backward": [(350, 1, 13)],
}


def arc_weights(answer: Any, case: Case) -> None:
    case.given += f", blank_id={case.blank}"
    got = unpack(ask(answer, case.logits, case.labels, case.blank), "blank", "label")
    case.expect("blank", got[0], case.arcs[0], "tu")
    case.expect("label", got[1], case.arcs[1], "tu")


def forward(answer: Any, case: Case) -> None:
    case.expect("alpha", ask(answer, *case.arcs), case.lattice.alpha, "tu")


def backward(answer: Any, case: Case) -> None:
    case.expect("beta", ask(answer, *case.arcs), case.lattice.beta, "tu", backwards=True)


def batch_losses(answer: Any, case: Case) -> None:
    batch = case.batch()
    expected = rnnt_loss(*batch, blank=case.blank, reduction="none", backend="wavefront")
    case.expect("losses", ask(answer, *batch, case.blank), expected, "b")


def label_times(answer: Any, case: Case) -> None:
    _, chance = split_arcs(case.lattice.arc_occupancy)
    mean = torch.arange(case.T, dtype=torch.float64) @ chance
    got = unpack(ask(answer, *case.arcs), "chance", "mean")
    case.expect("chance", got[0], chance, "tu")
    case.expect("mean", got[1], mean, "u")


def prefix_scores(answer: Any, case: Case) -> None:
    _, label = case.arcs
    written = log_add(*(case.lattice.alpha[:-1, :-1] + label))
    case.expect("scores", ask(answer, *case.arcs), [0.0, *written.tolist()], "u")


def on_time(answer: Any, case: Case) -> None:
    blank, label = case.arcs
    deadlines = case.integers(case.T, case.U).sort().values
    case.given += f", deadlines={deadlines.tolist()}"
    late = torch.arange(case.T)[:, None] > deadlines
    kept = loops.log_likelihood(blank, label.masked_fill(late, -torch.inf))
    got = ask(answer, blank, label, deadlines)
    case.expect("the probability", got, (kept - case.lattice.log_likelihood).exp())
