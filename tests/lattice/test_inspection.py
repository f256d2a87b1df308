"""A large lattice is scored by another rung, and at its logits' precision."""

import pytest
import torch

from rnnt_edu import examples, inspect_rnnt
from rnnt_edu.lattice import inspect_scores, inspection
from tests.display import samples


@pytest.mark.parametrize("name", samples.SHAPES)
def test_a_large_lattice_has_the_members_of_a_small_one(monkeypatch, name):
    small = samples.SHAPES[name]()
    monkeypatch.setattr(inspection, "MOST_WIDENED", 0)
    large = samples.SHAPES[name]()
    for member in ("weights", "alpha", "beta", "arc_occupancy", "node_occupancy"):
        assert getattr(large, member).dtype == torch.float64
        assert torch.allclose(getattr(large, member), getattr(small, member), atol=1e-5, rtol=0)
    assert large.path_count == small.path_count
    if small.path_count:
        assert large.best_path().log_prob == pytest.approx(small.best_path().log_prob, abs=1e-4)


def test_large_scores_are_inspected_and_overflow_is_refused(monkeypatch):
    small = samples.tiny()
    monkeypatch.setattr(inspection, "MOST_WIDENED", 0)
    (large,) = inspect_scores(small.lattice, small.weights[None, :-1])
    assert torch.equal(large.alpha, small.alpha)
    logits, *rest = examples.tiny()
    with pytest.raises(ValueError, match="holds NaN"):
        inspect_rnnt(logits * torch.nan, *rest, blank=0)
