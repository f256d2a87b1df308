import math
from itertools import product

import pytest
import torch

from rnnt_edu.speech import Utterance, collate, inspect_utterance, joint_search, pretrained


def exact(model, features, text, ctc_weight):
    """The weighted log-probability, from the CTC lattice and one pass of the decoder."""
    log_probs = model.attend(features, text).logits.log_softmax(dim=-1)
    tokens = [*model.vocabulary.encode(text), model.decoder.eos]
    decoder = sum(float(row[token]) for row, token in zip(log_probs, tokens, strict=True))
    ctc = inspect_utterance(model, features, text).log_likelihood if ctc_weight else 0
    return ctc_weight * ctc + (1 - ctc_weight) * decoder


def test_the_decoder_sees_neither_later_labels_nor_padding(tiny):
    model = tiny(0, "ctc-ce")
    strings = [Utterance(torch.randn(5, 13), "ab"), Utterance(torch.randn(12, 13), "bbab")]
    batch = collate(strings, model.vocabulary)
    encoded, lengths = model.encoder(batch.features, batch.feature_lengths)
    logits, attention = model.decoder(encoded, lengths, batch.targets)
    alone = model.attend(strings[0].features, "abba")
    torch.testing.assert_close(logits[0, :3], alone.logits[:3])
    torch.testing.assert_close(attention[0, :3, :3], alone.attention[:3])
    torch.testing.assert_close(alone.attention.sum(dim=-1), torch.ones(5))


def test_training_weighs_the_two_log_likelihoods(tiny):
    model, features = tiny(0, "ctc-ce", ctc_weight=0.2, smoothing=0.0), torch.randn(12, 13)
    terms = model.loss(collate([Utterance(features, "abb")], model.vocabulary))
    ctc, ce = -exact(model, features, "abb", 1) / 3, -exact(model, features, "abb", 0) / 4
    expected = {"loss": 0.2 * ctc + 0.8 * ce, "ctc": ctc, "ce": ce}
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("ctc_weight", [0, 0.3, 1])
@pytest.mark.parametrize("width", [1, 2, 8])
@pytest.mark.parametrize("seed", range(2))
def test_a_beam_score_is_exact_and_so_never_exceeds_it(tiny, seed, width, ctc_weight):
    model, features = tiny(seed, "ctc-ce"), torch.randn(9, 13)
    beam = joint_search(model, features, width=width, ctc_weight=ctc_weight)
    assert len({h.text for h in beam}) == len(beam) == width
    assert [h.log_prob for h in beam] == sorted((h.log_prob for h in beam), reverse=True)
    for h in beam:
        assert h.log_prob == pytest.approx(exact(model, features, h.text, ctc_weight), abs=1e-4)


@pytest.mark.parametrize("ctc_weight", [0, 0.3, 1])
def test_a_beam_that_drops_nothing_finds_every_possible_text(tiny, ctc_weight):
    model, features = tiny(0, "ctc-ce"), torch.randn(8, 13)
    texts = ["".join(letters) for U in range(5) for letters in product("ab", repeat=U)]
    scores = {text: exact(model, features, text, ctc_weight) for text in texts}
    possible = {text: score for text, score in scores.items() if score > -math.inf}
    beam = joint_search(model, features, width=1000, ctc_weight=ctc_weight)
    assert {h.text: h.log_prob for h in beam} == pytest.approx(possible, abs=1e-4)


def test_trained_attention_moves_forward_through_the_frames(task):
    model = pretrained("ctc-ce")
    features, text, words = max(task.held_out, key=lambda utterance: len(utterance.words))
    attention = model.attend(features, text).attention
    centres = attention @ torch.arange(attention.shape[1]).float()
    starts = [0, *(u + 1 for u, character in enumerate(text) if character == " ")]
    assert len(starts) == len(words)
    assert (centres[starts].diff() > 0).all()


def test_bad_searches_are_refused(tiny):
    features = torch.zeros(4, 13)
    with pytest.raises(ValueError, match="ctc_weight is -0.1"):
        joint_search(tiny(0, "ctc-ce"), features, ctc_weight=-0.1)
    with pytest.raises(ValueError, match="width is 0"):
        joint_search(tiny(0, "ctc-ce"), features, width=0)
    with pytest.raises(TypeError, match="needs an attention decoder"):
        joint_search(tiny(0, "ctc"), features)
