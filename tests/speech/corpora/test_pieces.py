import pytest
import torch

from rnnt_edu.speech import RECIPES, Utterance, Vocabulary, WordPieces, collate
from rnnt_edu.speech.corpora.pieces import learn_pieces
from rnnt_edu.speech.training.gradient import BatchGradient

TEXTS = ["the cat sat", "the (cat's) hat", "", "Él ▁ <s> 漢字 漢字", "that.* that"]
CHARACTERS = Vocabulary.from_texts([*TEXTS, "z"])


@pytest.mark.parametrize("extra", [0, 1, 8, 15])
def test_any_text_of_known_characters_comes_back_the_same(extra):
    tokens = len(CHARACTERS.labels) + extra
    pieces = learn_pieces(CHARACTERS, TEXTS, tokens)
    assert len(pieces.labels) == tokens
    for text in [*TEXTS, "zzz tac", " a  hat "]:
        assert pieces.decode(pieces.encode(text)) == text
    assert not any(" " in piece[1:] for piece in pieces.pieces)


def test_the_longest_piece_is_taken_and_a_word_starts_with_a_space():
    pieces = WordPieces(" ab", (" a", "ab", " ab"))
    assert [pieces.tokens[v] for v in pieces.encode("abab b a")] == ["␣ab", "ab", "␣", "b", "␣a"]
    assert pieces.encode("") == []
    with pytest.raises(ValueError, match=r"holds \['c'\]"):
        pieces.encode("abc")


@pytest.mark.parametrize(("tokens", "message"), [(-1, "at least the"), (10**12, "has only")])
def test_an_impossible_number_is_refused(tokens, message):
    with pytest.raises(ValueError, match=message):
        learn_pieces(CHARACTERS, TEXTS, tokens)


@pytest.mark.parametrize("loss", ["rnnt", "ctc-ce"])
def test_a_split_batch_is_weighted_by_pieces_and_not_characters(loss):
    model = RECIPES[loss](WordPieces(" ab", (" abab",)))
    batch = [Utterance(torch.randn(20, 13), "abab abab"), Utterance(torch.randn(30, 13), "bbb")]
    whole = model.loss(collate(batch, model.vocabulary))["loss"].item()
    assert BatchGradient(model, piece_values=1)(batch, 0)["loss"] == pytest.approx(whole, rel=1e-5)
    assert model.frames_needed("abab") == 1
