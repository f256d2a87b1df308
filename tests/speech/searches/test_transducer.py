import pytest
import torch

from rnnt_edu.decoding import Lexicon
from rnnt_edu.speech import Move, Moves, beam_search, error_rates, greedy_search, inspect_utterance


def exact(model, features, text):
    return inspect_utterance(model, features, text).log_likelihood


@pytest.mark.parametrize("seed", range(4))
def test_the_greedy_trace_is_a_path_of_locally_best_arcs(tiny, seed):
    model, features = tiny(seed), torch.randn(11, 13)
    result = greedy_search(model, features, max_symbols=3)
    log_probs = model.lattice_logits(features, result.labels).log_softmax(dim=-1).detach()
    t = u = 0
    for step in result.trace:
        assert (step.t, step.u) == (t, u)
        assert step.log_probs == pytest.approx(log_probs[t, u].tolist(), abs=1e-5)
        assert step.token == (0 if step.capped else log_probs[t, u].argmax())
        t, u = (t + 1, u) if step.token == 0 else (t, u + 1)
    assert (t, u) == (6, len(result.text))
    assert result.log_prob <= exact(model, features, result.text) + 1e-4


def test_decode_steps_counts_joiner_calls(trained, task):
    calls = []
    with trained.joiner.register_forward_hook(lambda *_: calls.append(1)):
        decoded = trained.decode(task.held_out[0].features)
    assert decoded.decode_steps == len(calls) > 0


def test_the_cap_stops_a_model_that_never_prefers_the_blank(tiny):
    model, features = tiny(), torch.randn(6, 13)
    model.joiner.output.bias.data[0] = -50
    result = greedy_search(model, features, max_symbols=2)
    assert result.label_frames == (0, 0, 1, 1, 2, 2)
    assert [step.capped for step in result.trace] == [False, False, True] * 3
    assert all(len(h.text) <= 6 for h in beam_search(model, features, max_symbols=2))


def test_a_model_that_always_prefers_the_blank_says_nothing(tiny):
    model, features = tiny(), torch.randn(1, 13)
    model.joiner.output.bias.data[0] = 50
    assert greedy_search(model, features).text == beam_search(model, features)[0].text == ""


@pytest.mark.parametrize("width", [1, 2, 8])
@pytest.mark.parametrize("seed", range(4))
def test_beam_scores_never_exceed_the_exact_log_probability(tiny, seed, width):
    model, features = tiny(seed), torch.randn(9, 13)
    beam = beam_search(model, features, width=width)
    assert len({h.text for h in beam}) == len(beam) == width
    assert [h.log_prob for h in beam] == sorted((h.log_prob for h in beam), reverse=True)
    for hypothesis in beam:
        assert hypothesis.log_prob <= exact(model, features, hypothesis.text) + 1e-4


def test_a_beam_that_drops_nothing_is_the_forward_algorithm(tiny):
    model, features = tiny(), torch.randn(5, 13)
    beam = beam_search(model, features, width=1000, max_symbols=2)
    assert len(beam) == 2**7 - 1  # every text of up to 6 labels
    for hypothesis in (h for h in beam if len(h.text) <= 2):  # the cap removes none of their paths
        assert hypothesis.log_prob == pytest.approx(
            exact(model, features, hypothesis.text), abs=1e-4
        )


def test_beam_search_on_real_speech(trained, task):
    strings = task.held_out[:15]
    best = [beam_search(trained, u.features)[0] for u in strings]
    assert error_rates([u.text for u in strings], [h.text for h in best]).wer <= 0.05
    for utterance, hypothesis in zip(strings, best):
        assert hypothesis.log_prob <= exact(trained, utterance.features, hypothesis.text) + 1e-4


def test_options_below_one_are_refused(tiny):
    with pytest.raises(ValueError, match="max_symbols is 0"):
        greedy_search(tiny(), torch.zeros(4, 13), max_symbols=0)
    with pytest.raises(ValueError, match="width is 0"):
        beam_search(tiny(), torch.zeros(4, 13), width=0)


def test_the_searches_follow_a_table_of_ones_own(tiny):
    class Monotonic(Moves):
        table = Move(0, None, 1), Move(1, 1, 1), Move(2, 2, 1)

    model, features = tiny(), torch.randn(12, 13)
    model.moves = Monotonic(model.vocabulary)
    model.joiner.output.bias.data[2] = 50
    assert greedy_search(model, features).label_frames == (0, 1, 2, 3, 4)
    assert beam_search(model, features)[0].text == "bbbbb"


def test_a_lexicon_counts_labels_as_the_vocabulary_does(tiny):
    model = tiny(0, "multiblank")
    lexicon = Lexicon(["ab", "bba"], model.vocabulary.spellings)
    beam = beam_search(model, torch.randn(12, 13), width=16, lm=lexicon)
    assert {h.text for h in beam} == {"", "ab", "bba"}
