"""What is particular to CTC, multi-blank and TDT."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from rnnt_edu import ctc_loss, inspect_ctc, multiblank_loss, rnnt_loss, tdt_loss
from rnnt_edu.examples import random_batch, tiny
from tests.contract import ENGINE_RUNGS, RUNGS, SIMULATED, device_for


def with_gradient(loss, logits):
    return loss.cpu(), torch.autograd.grad(loss, logits)[0]


@pytest.mark.parametrize("backend", ENGINE_RUNGS)
def test_ctc_matches_torch_at_the_logits(backend):
    sizes = (2, 9, 3, 3) if backend == "cuda" and SIMULATED else (6, 150, 40, 5)
    logits, *rest = random_batch(*sizes, ragged=True, dtype=torch.float64)
    logits = logits[:, :, 0].requires_grad_()
    expected = F.ctc_loss(logits.log_softmax(-1).transpose(0, 1), *rest)
    loss = ctc_loss(
        logits.to(device_for(backend)), *rest, blank=0, reduction="mean", backend=backend
    )
    assert_close(with_gradient(loss, logits), with_gradient(expected, logits))


@pytest.mark.parametrize("backend", RUNGS)
def test_ctc_needs_a_blank_between_repeats(backend):
    batch = torch.zeros(2, 3, 2, device=device_for(backend)), [[1, 1]] * 2, [2, 3], [2, 2]
    losses = ctc_loss(*batch, blank=0, reduction="none", backend=backend)
    assert losses.tolist() == pytest.approx([math.inf, 3 * math.log(2)])


def test_a_ctc_label_is_written_at_its_first_frame():
    logits = 9.0 * F.one_hot(torch.tensor([[0, 1, 1, 0, 1, 2, 2]]))
    [lattice] = inspect_ctc(logits, [[1, 1, 2]], [7], [3], blank=0)
    assert lattice.best_path().label_frames == (1, 4, 5)


def test_listing_few_paths_in_a_large_lattice_is_quick():
    batch = torch.zeros(1, 41, 3), [[1, 2] * 20], [41], [40]
    assert_close(ctc_loss(*batch, blank=0, backend="paths"), ctc_loss(*batch, blank=0))


@pytest.mark.parametrize("backend", RUNGS)
@pytest.mark.parametrize("durations, blank", [([], 0), ([10**9], 4)])
def test_multiblank_with_no_usable_big_blank_is_rnnt(backend, durations, blank):
    logits = tiny().logits.to(device_for(backend)).requires_grad_()
    batch = logits, [[1, 2, 1]], [4], [3]
    loss = multiblank_loss(*batch, blank=blank, big_blank_durations=durations, backend=backend)
    assert_close(with_gradient(loss, logits), with_gradient(rnnt_loss(*batch, blank=blank), logits))


@pytest.mark.parametrize(
    "function, options, message",
    [
        (multiblank_loss, {"blank": 0, "big_blank_durations": [2]}, "fall below class 0"),
        (multiblank_loss, {"blank": 3, "big_blank_durations": [2]}, r"is 2 .*a blank"),
        (multiblank_loss, {"blank": 3, "big_blank_durations": [1]}, "each at least 2"),
        (multiblank_loss, {"blank": 3, "big_blank_durations": [2, 2]}, "different numbers"),
        (tdt_loss, {"blank": 0, "durations": [1, 1]}, "different numbers"),
        (tdt_loss, {"blank": 0, "durations": [-1, 1]}, "each at least 0"),
        (tdt_loss, {"blank": 0, "durations": [0]}, "one of at least 1"),
        (tdt_loss, {"blank": 0, "durations": [0, 1]}, r"is 4 .*out of range"),
        (tdt_loss, {"blank": 0, "durations": range(5)}, "logits have 5 columns"),
    ],
)
def test_bad_durations(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(*tiny(), **options)


@pytest.mark.parametrize("lengths", [[3, 0, 2], [0, 0, 0]], ids=str)
def test_ctc_takes_targets_end_to_end_as_torch_does(lengths):
    logits = torch.randn(3, 8, 5, generator=torch.Generator().manual_seed(0))
    batch = torch.tensor([1, 1, 4, 2, 3])[: sum(lengths)], [8, 4, 6], lengths
    expected = torch.nn.functional.ctc_loss(logits.log_softmax(2).transpose(0, 1), *batch)
    torch.testing.assert_close(ctc_loss(logits, *batch, blank=0, reduction="mean"), expected)
    with pytest.raises(ValueError, match="end to end, which target_lengths says are"):
        ctc_loss(logits, [1] * 6, *batch[1:], blank=0)
