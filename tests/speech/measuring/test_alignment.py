import pickle
from itertools import combinations_with_replacement

import pytest
import torch

from rnnt_edu.speech import (
    RECIPES,
    CTCRecogniser,
    Recogniser,
    force_align,
    inspect_utterance,
    pretrained,
)
from rnnt_edu.speech.measuring import alignment as module


@pytest.mark.parametrize("text", ["", "b", "abb", "ababa"])
def test_the_alignment_is_the_best_of_all_listed_paths(tiny, text):
    model, features = tiny(), torch.randn(8, 13)
    labels = model.vocabulary.encode(text)
    log_probs = model.lattice_logits(features, labels).log_softmax(dim=-1).detach()

    def score(frames):
        emitted = sum(log_probs[t, u, labels[u]] for u, t in enumerate(frames))
        blanks = sum(log_probs[t, sum(frame <= t for frame in frames), 0] for t in range(4))
        return float(emitted + blanks)

    scores = {
        frames: score(frames) for frames in combinations_with_replacement(range(4), len(text))
    }
    alignment = force_align(model, features, text)
    assert scores[alignment.label_frames] == pytest.approx(max(scores.values()), abs=1e-5)
    assert alignment.log_prob == pytest.approx(max(scores.values()), abs=1e-4)
    total = torch.tensor(list(scores.values())).logsumexp(0).item()
    assert alignment.log_likelihood == pytest.approx(total, abs=1e-4)
    assert alignment.label_seconds == pytest.approx([0.05 * t for t in alignment.label_frames])


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_aligns_as_its_inspection_does(task, name):
    model = pretrained(name)
    for features, text, _ in task.held_out[:4]:
        alignment = force_align(model, features, text)
        inspection = inspect_utterance(model, features, text)
        path = inspection.best_path()
        assert alignment.label_frames == path.label_frames
        assert alignment.log_prob == pytest.approx(path.log_prob, abs=1e-9)
        assert alignment.log_likelihood == pytest.approx(inspection.log_likelihood, abs=1e-9)


@pytest.mark.parametrize("loss", ["rnnt", "ctc"])
def test_the_likelihood_waits_until_it_is_read_and_outlives_the_model(tiny, monkeypatch, loss):
    model, features = tiny(0, loss), torch.randn(8, 13)
    expected = inspect_utterance(model, features, "ab").log_likelihood
    with monkeypatch.context() as patch:
        for name in "Inspection", "inspect_logits":
            patch.delattr(f"rnnt_edu.speech.models.recogniser.{name}")
        for name in "sum_paths", "lattice_loss":
            patch.delattr(module, name)
        alignment = force_align(model, features, "ab")
    torch.nn.utils.vector_to_parameters(torch.zeros(10**5), model.parameters())
    copy = pickle.loads(pickle.dumps(alignment))
    assert copy == alignment
    assert copy.log_likelihood == alignment.log_likelihood == pytest.approx(expected)


def test_a_recipe_may_give_only_its_inspection(tiny):
    model, features = tiny(0, "ctc"), torch.randn(8, 13)

    class Own(CTCRecogniser):
        describe = Recogniser.describe

        def inspect(self, features, labels):
            return model.inspect(features, labels)

    own, usual = (force_align(one, features, "ab") for one in (Own(model.vocabulary), model))
    assert own.label_frames == usual.label_frames
    assert own.log_likelihood == pytest.approx(usual.log_likelihood)


@pytest.mark.parametrize("loss", ["rnnt", "ctc"])
def test_a_model_that_has_diverged_is_refused(tiny, loss):
    model = tiny(0, loss)
    torch.nn.utils.vector_to_parameters(torch.full((10**5,), torch.nan), model.parameters())
    with pytest.raises(ValueError, match="NaN"):
        force_align(model, torch.randn(8, 13), "ab")
