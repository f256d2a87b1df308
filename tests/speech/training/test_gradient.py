"""However a batch is divided, its gradient and loss terms are those of the undivided batch."""

import json
import math
from pathlib import Path

import pytest
import torch

from rnnt_edu.speech import RECIPES, ManifestTask, Utterance, collate, evaluate, load_checkpoint
from rnnt_edu.speech.training.gradient import BatchGradient


@pytest.fixture
def ragged():
    """Two processes get 3 and 2 utterances, with 15 labels and 1."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(40, "abbabaab"), (5, ""), (21, "baab"), (8, "a"), (14, "aba")]
    return [Utterance(torch.randn(n, 13, generator=generator), text) for n, text in shapes]


def assert_like_undivided(model, batch, terms, gradients):
    expected = model.loss(collate(batch, model.vocabulary), step=1)
    assert terms == pytest.approx({name: term.item() for name, term in expected.items()}, rel=1e-5)
    wanted = torch.autograd.grad(expected["loss"], [*model.parameters()], materialize_grads=True)
    torch.testing.assert_close(gradients, list(wanted), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("loss", RECIPES)
def test_pieces_add_up_to_the_batch(tiny, ragged, loss):
    model = tiny(0, loss)
    terms = BatchGradient(model, piece_values=700)(ragged, 1)
    assert_like_undivided(model, ragged, terms, [p.grad for p in model.parameters()])


@pytest.mark.slow
def test_two_processes_give_one_processs_gradient(tiny, ragged, torchrun, tmp_path):
    cases = [(tiny(0, loss), ragged, math.inf) for loss in RECIPES]
    cases += [
        (tiny(), ragged, 700),  # one process has more pieces than the other
        (tiny(), ragged[:1], math.inf),  # one has nothing to do
        (tiny(0, "bat", lm_weight=0.0), ragged, math.inf),  # some weights get no gradient
    ]
    torch.save(cases, tmp_path / "cases.pt")
    torchrun(Path(__file__).with_name("gradient_worker.py"), tmp_path)
    for rank in range(2):
        results = torch.load(tmp_path / f"rank{rank}.pt")
        for (model, batch, _), result in zip(cases, results, strict=True):
            assert_like_undivided(model, batch, *result)


@pytest.mark.slow
def test_torchrun_gives_one_report_and_one_checkpoint(manifest, torchrun, tmp_path):
    path, out = manifest(), tmp_path / "model.pt"
    options = "--manifest", path, "--loss", "bat", "--steps", 3, "--json", "--out", out
    result = torchrun("-m", "rnnt_edu", "train", *options)
    (report,) = map(json.loads, result.stdout.splitlines())
    assert result.stderr.count("Saved") == 1
    assert report["cer"] == evaluate(load_checkpoint(out), ManifestTask(path).held_out).cer
