"""The manual's examples run, and its two losses from papers are what the papers define."""

import re
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from rnnt_edu import describe_rnnt, rnnt_loss
from rnnt_edu.lattice import align
from tests.lattice.enumeration import log_prob_of, paths_of, randn


def run_examples(page):
    text = (Path(__file__).parents[1] / "book" / page).read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


@pytest.fixture(scope="module")
def engine():
    return run_examples("engine.md")


def test_the_examples_in_the_loss_manual_run():
    names = run_examples("losses.md")
    assert all(names[name].isfinite().all() for name in ("loss", "pruned"))


def test_the_examples_in_the_engine_manual_run(engine):
    logits, batch = engine["logits"], engine["batch"]
    assert_close(engine["losses"], rnnt_loss(logits, *batch, blank=0, reduction="none"))
    assert logits.grad.isfinite().all() and engine["leaping_losses"].isfinite().all()


def assert_sums_paths(losses, logits, lattice, weigh):
    """`weigh(b, step)` is an arc's log-weight."""
    paths = (
        [sum(weigh(b, step) for step in path) for path in paths_of(lattice, b)] for b in (0, 1)
    )
    expected = torch.stack([-torch.stack(weights).logsumexp(0) for weights in paths])
    assert expected.isfinite().all()
    assert_close(*((x, *torch.autograd.grad(x.sum(), logits)) for x in (losses, expected)))


def test_hat(engine):
    logits, batch = randn(2, 6, 4, 5).requires_grad_(), engine["batch"]

    def weigh(b, step):
        t, u, _, is_label = step
        blank, labels = logits[b, t, u, 0].sigmoid(), logits[b, t, u, 1:].softmax(0)
        return ((1 - blank) * labels[batch[0][b, u] - 1] if is_label else blank).log()

    lattice = describe_rnnt(logits, *batch, blank=0)
    padding = torch.zeros(2, 6, 4, 1)
    padding[1, 5:] = padding[1, :, 3:] = torch.nan
    assert_sums_paths(engine["hat_loss"](logits + padding, *batch), logits, lattice, weigh)


def test_alignment_restriction(engine):
    logits, batch = randn(2, 6, 4, 5).requires_grad_(), engine["batch"]
    lattice = describe_rnnt(logits, *batch, blank=0)
    times = align(lattice, randn(2, 6, 4, 5, seed=1)).first

    def weigh(b, step):
        t, u, _, is_label = step
        closed = is_label and not times[b, u] - 1 <= t <= times[b, u] + 2
        return log_prob_of(lattice, logits, b, step) - (torch.inf if closed else 0)

    losses = engine["restricted_loss"](logits, *batch, times=times, before=1, after=2)
    assert (losses > rnnt_loss(logits, *batch, blank=0, reduction="none") + 0.01).any()
    assert_sums_paths(losses, logits, lattice, weigh)
