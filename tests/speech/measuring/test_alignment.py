from itertools import combinations_with_replacement

import pytest
import torch

from rnnt_edu.speech import force_align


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
