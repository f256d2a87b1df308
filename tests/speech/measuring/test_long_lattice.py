import numpy as np
import pytest
import torch

from rnnt_edu.speech import force_align, pretrained
from rnnt_edu.speech.measuring import alignment, long_lattice
from rnnt_edu.speech.measuring.long_lattice import Guide, Node, cut


@pytest.fixture(scope="module")
def talk(task):
    """About a minute of features, and its words."""
    strings = task.held_out[:20]
    return torch.cat([u.features for u in strings]), " ".join(u.text for u in strings).split()


@pytest.fixture
def both(monkeypatch):
    """Align exactly, and then as if the lattice were too large for that."""

    def align(model, features, words):
        exact = force_align(model, features, " ".join(words))
        monkeypatch.setattr(alignment, "MAX_VALUES", 0)
        return exact, force_align(model, features, " ".join(words))

    return align


@pytest.mark.parametrize("name", ["rnnt", "multiblank", "tdt"])
def test_pieces_find_the_best_path_and_its_true_score(talk, both, name):
    exact, pieces = both(pretrained(name), *talk)
    assert exact.exact and not pieces.exact and pieces.log_likelihood is None
    # TDT's greedy path is often a frame away from its best one, so a cut costs it a little.
    frames, nats = (1, 2) if name == "tdt" else (0, 1e-3)
    assert pieces.label_frames == pytest.approx(exact.label_frames, abs=frames)
    assert exact.log_prob - nats < pieces.log_prob < exact.log_prob + 1e-3


@pytest.mark.parametrize("fault", ["left out", "added", "mistyped"])
def test_a_fault_in_the_transcript_moves_only_the_words_near_it(trained, talk, both, fault):
    features, words = talk
    middle = {"left out": [], "added": words[30:45] + ["six"] * 15, "mistyped": ["fen"] * 15}[fault]
    exact, pieces = both(trained, features, words[:30] + middle + words[45:])
    assert pieces.log_prob < exact.log_prob + 1e-3
    assert pieces.words[:25] == exact.words[:25]
    assert pieces.words[-25:] == exact.words[-25:]


@pytest.mark.parametrize("words", [[], ["fen"] * 100])
def test_no_piece_is_large_even_if_nothing_agrees(trained, talk, monkeypatch, words):
    monkeypatch.setattr(long_lattice, "MOST_VALUES", 500 * trained.node_values)
    labels = trained.vocabulary.encode(" ".join(words))
    with torch.no_grad():
        pieces = [p.logits.shape for _, p in long_lattice.describe_pieces(trained, talk[0], labels)]
    assert max(T * rows for _, T, rows, _ in pieces) <= 500
    assert sum(T for _, T, _, _ in pieces) == len(trained.encode(talk[0]))
    assert sum(rows - 1 for _, _, rows, _ in pieces) == len(labels)


@pytest.mark.parametrize("seed", range(10))
def test_the_rectangles_join_up_from_start_to_end(seed):
    rng = np.random.default_rng(seed)
    guide = Guide(np.sort(rng.integers(1000, size=300)), rng.random(300) < seed / 50)
    starts, ends = zip(*cut(guide, 1000, frames=50, most_nodes=3000))
    assert (Node(0, 0), *ends) == (*starts, Node(1000, 300))
    assert all(
        a.t < b.t and 0 < (b.t - a.t) * (b.u - a.u + 1) <= 3000 for a, b in zip(starts, ends)
    )


def test_ctc_is_exact_at_any_length_and_only_gives_up_the_sum(talk, both):
    short, long = both(pretrained("ctc"), *talk)
    assert long == short and long.exact
    assert short.log_likelihood > short.log_prob and long.log_likelihood is None
