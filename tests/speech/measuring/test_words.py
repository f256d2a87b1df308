from itertools import pairwise

import numpy as np
import pytest
import torch

from rnnt_edu.speech import RECIPES, force_align, pretrained
from rnnt_edu.speech.corpora.pieces import WordPieces
from rnnt_edu.speech.corpora.typed import TypedWord
from rnnt_edu.speech.measuring.words import LEAD, TAIL, TimedLabel, time_words


def test_word_pieces_make_words_and_a_late_full_stop_does_not_stretch_one():
    words = [TypedWord("“X-ray", "X ray"), TypedWord("tubes.”", "tubes.")]
    pieces = (" X", 10), (" r", 12), ("ay", 13), (" ", 20), ("tub", 30), ("es", 33), (".", 80)
    ray, tubes = time_words(words, [TimedLabel(s, t, t + 1) for s, t in pieces], 0.1, 9)
    assert (ray.text, tubes.text) == ("“X-ray", "tubes.”")
    assert ray[1:] == pytest.approx((1.0, 1.3, 0.95 - LEAD, 1.45 + TAIL))
    assert tubes[1:] == pytest.approx((3.0, 3.3, 2.95 - LEAD, 3.45 + TAIL))


@pytest.mark.parametrize("loss", ["rnnt", "ctc"])
def test_a_model_of_word_pieces_aligns_typed_words(loss):
    torch.manual_seed(0)
    model = RECIPES[loss](WordPieces(" ab", (" ab", "ba"))).eval()
    alignment = force_align(model, torch.randn(40, 13), "Abba, ab!")
    assert alignment.label_spellings == (" ab", "ba", " ab")
    one, two, three = alignment.label_seconds
    assert [word[:3] for word in alignment.words] == [("Abba,", one, two), ("ab!", three, three)]


@pytest.mark.parametrize("seed", range(20))
def test_words_last_a_while_in_order_inside_the_recording_however_they_crowd(seed):
    frames = np.sort(np.random.default_rng(seed).choice([0, 1, 2, 9, 19, 20], 24)).tolist()
    labels = [TimedLabel("a", t, t) for t in frames]
    words = time_words([TypedWord("aa", "aa")] * 12, labels, 0.05, 1.0)
    assert all(0 <= word.start < word.end <= 1 for word in words)
    assert all(a.end <= b.start + 1e-12 for a, b in pairwise(words))


@pytest.mark.parametrize("name", RECIPES)
def test_a_words_span_covers_much_of_its_recording_and_little_else(task, name):
    model, hop, shared, spanned = pretrained(name), task.feature_settings.frame_seconds, 0, 0
    for features, text, words in task.held_out[:8]:
        for timed, word in zip(
            force_align(model, features, text.title()).words, words, strict=True
        ):
            assert timed.text == word.text.title()
            shared += max(min(timed.end, word.end * hop) - max(timed.start, word.start * hop), 0)
            spanned += max(timed.end, word.end * hop) - min(timed.start, word.start * hop)
    assert shared / spanned > 0.5
