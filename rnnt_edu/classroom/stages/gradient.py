"""Checks for assignment 2. Autograd gives the expected answers, and students may not use it."""

from typing import Any

import torch

from ... import rnnt_loss
from ..checking import Mistake, unpack
from .asking import ask, unaided
from .cases import Case, V, split_arcs

VISIBLE = [(3, 2), (4, 3), (2, 4), (3, 0)]
MORE_VISIBLE = {"all": [(1, 0, 10), (1, 2, 11), (6, 4, 12)], "reverse_sweep": [(350, 1, 13)]}


def undo_logaddexp(answer: Any, case: Case) -> None:
    a, b, upstream = case.normal(3, case.T + 2)
    a[0] = a[1] = b[1] = -torch.inf
    a[-1], b[-1] = a[-1] - 900, b[-1] - 900
    case.given = "a[0], a[1] and b[1] at -inf, and the last pair near -900"
    case.kind = "another length, with -inf and numbers near -900"
    expected = torch.stack([a, b]).softmax(0).nan_to_num() * upstream
    got = unpack(ask(answer, a, b, upstream), "d_a", "d_b")
    case.expect("d_a", got[0], expected[0], "i")
    case.expect("d_b", got[1], expected[1], "i")


def reverse_sweep(answer: Any, case: Case) -> None:
    got = unpack(ask(answer, *case.arcs, case.lattice.alpha), "d_alpha", "d_blank", "d_label")
    d_blank, d_label = split_arcs(0 - case.lattice.arc_occupancy)
    case.expect("d_alpha", got[0], 0 - case.lattice.node_occupancy, "tu", backwards=True)
    case.expect("d_blank", got[1], d_blank, "tu", backwards=True)
    case.expect("d_label", got[2], d_label, "tu", backwards=True)


def undo_gather(answer: Any, case: Case) -> None:
    d_blank, d_label = case.normal(case.T, case.U + 1), case.normal(case.T, case.U)
    x = case.logits.requires_grad_()
    picked = x[:, :, case.blank], x[:, torch.arange(case.U), case.labels]
    (expected,) = torch.autograd.grad(picked, x, (d_blank, d_label))
    case.given += f", labels={case.labels.tolist()}, blank_id={case.blank}"
    got = ask(answer, d_blank, d_label, case.labels, case.blank, V)
    case.expect("d_log_probs", got, expected, "tuv")


def undo_log_softmax(answer: Any, case: Case) -> None:
    upstream = case.normal(*case.logits.shape)
    log_probs = case.logits.requires_grad_().log_softmax(-1)
    (expected,) = torch.autograd.grad(log_probs, case.logits, upstream)
    case.expect("d_logits", ask(answer, log_probs.detach(), upstream), expected, "tuv")


def undo_joiner(answer: Any, case: Case) -> None:
    inputs = [case.normal(rows, 7) / 4 for rows in (case.T, case.U + 1, V)]
    got = unpack(ask(answer, *inputs, case.logits), "d_f", "d_g", "d_W")
    f, g, W = (x.requires_grad_() for x in inputs)
    expected = torch.autograd.grad((f[:, None] + g).tanh() @ W.T, inputs, case.logits)
    for name, axes, *pair in zip(("d_f", "d_g", "d_W"), ("td", "ud", "vd"), got, expected):
        case.expect(name, pair[0], pair[1], axes)


def transducer_loss(answer: Any, case: Case) -> None:
    logits, *rest = case.batch()
    upstream = case.normal(len(logits))
    logits.requires_grad_()
    expected = rnnt_loss(logits, *rest, blank=case.blank, reduction="none", backend="wavefront")
    (slope,) = torch.autograd.grad(expected, logits, upstream)
    losses = ask(answer.apply, logits, *rest, case.blank)
    case.expect("losses", losses, expected, "b")
    if not isinstance(losses.grad_fn, torch.autograd.function.BackwardCFunction):
        raise Mistake("The losses must come straight from your torch.autograd.Function.")
    case.given += f", upstream={upstream.round(decimals=2).tolist()}"
    gradients = unaided(losses.grad_fn.apply, upstream)
    got = unpack(gradients, "d_logits", "None", "None", "None", "None")
    case.expect("d_logits", got[0], slope, "btuv")
