import math

import pytest
import torch

from rnnt_edu.speech import (
    Vocabulary,
    beam_search,
    ctc_beam_search,
    ctc_greedy_search,
    greedy_search,
    inspect_utterance,
    pretrained,
)
from tests.decoding.ctc_paths import listed, random_log_probs

AB = Vocabulary("ab")


def test_greedy_search_merges_repeats_before_it_drops_blanks():
    path = (1, 1, 0, 1, 2, 2, 0, 1)
    log_probs = (0.1 + 0.7 * torch.eye(3)[list(path)]).log()
    result = ctc_greedy_search(log_probs, AB)
    assert (result.text, result.label_frames, result.path) == ("aaba", (0, 3, 4, 7), path)
    assert result.log_prob == pytest.approx(8 * math.log(0.8))


def test_the_likeliest_path_need_not_spell_the_likeliest_text():
    log_probs = torch.tensor([[0.6, 0.4, 0.0]] * 2).log()
    assert ctc_greedy_search(log_probs, AB).text == ""
    beam = ctc_beam_search(log_probs, AB)
    assert [h.text for h in beam] == ["a", ""]
    assert [math.exp(h.log_prob) for h in beam] == pytest.approx([0.64, 0.36])


@pytest.mark.parametrize("width", [1, 2, 8])
@pytest.mark.parametrize("seed", range(4))
def test_beam_scores_never_exceed_the_exact_log_probability(seed, width):
    log_probs = random_log_probs(seed)
    beam, exact = ctc_beam_search(log_probs, AB, width=width), listed(log_probs)
    assert len({h.text for h in beam}) == len(beam) == width
    assert [h.log_prob for h in beam] == sorted((h.log_prob for h in beam), reverse=True)
    assert all(h.log_prob <= math.log(exact[h.labels]) + 1e-9 for h in beam)


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_that_drops_nothing_is_exact(seed):
    log_probs = random_log_probs(seed)
    beam = ctc_beam_search(log_probs, AB, width=1000)
    assert {h.labels: math.exp(h.log_prob) for h in beam} == pytest.approx(listed(log_probs))


def test_beam_search_on_real_speech(task):
    model = pretrained("ctc")
    for features, text, _ in task.held_out[:5]:
        beam = ctc_beam_search(model.log_probs(features), model.vocabulary)
        assert text in [h.text for h in beam]
        for h in beam:
            assert h.log_prob <= inspect_utterance(model, features, h.text).log_likelihood + 1e-4


@pytest.mark.parametrize("search", [ctc_greedy_search, ctc_beam_search])
def test_bad_log_probabilities_are_refused(search):
    with pytest.raises(ValueError, match=r"expected \(T, 3\)"):
        search(torch.zeros(1, 4, 3), AB)
    with pytest.raises(ValueError, match="NaN"):
        search(torch.full((4, 3), torch.nan), AB)


@pytest.mark.parametrize("search", [greedy_search, beam_search])
def test_transducer_searches_point_to_their_ctc_forms(tiny, search):
    with pytest.raises(TypeError, match=f"use ctc_{search.__name__}"):
        search(tiny(0, "ctc"), torch.zeros(4, 13))
