import gzip
import math

import pytest

from rnnt_edu.decoding import LabelModel, Lexicon, NGram, WordModel

TEXT = ["the cat sat", "the cat ran", "a cat sat on the mat", "", "the the end"]
ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-2\t<unk>
-0.4\tcafé\t-0.3
-0.6\t10\t-0.2

\\2-grams:
-0.1\t<s> café\t-0.15
-0.25\tcafé 10
-0.35\t10 </s>

\\3-grams:
-0.05\t<s> café 10

\\end\\
"""
CHARACTERS = ["", *" acdehmnorstz"]
PIECES = ["", " the", " c", "at", " s", " ", "a", "t", " z", ",", " cat sat"]


def total(lm, labels):
    score, state = 0.0, lm.start()
    for label in labels:
        more, state = lm.step(state, label)
        score += more
        if score == -math.inf:
            return score
    return score + lm.end(state)


def typed(text):
    return [CHARACTERS.index(letter) for letter in text]


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("before", ["", "the", "the cat", "a cat sat on", "cat zebra", "dog"])
def test_the_next_token_sums_to_one(order, before):
    ngram = NGram.from_text(TEXT, order=order, words=["dog", "cat"])
    history = ngram.start()
    for word in before.split():
        _, history = ngram.step(history, word)
    probs = [math.exp(ngram.step(history, w)[0]) for w in (*ngram.words, "</s>", "<unk>")]
    assert sum(probs) == pytest.approx(1) and min(probs) > 0


def test_it_learns_the_order_of_words():
    ngram = NGram.from_text(TEXT)
    assert ngram.score("the cat sat") > ngram.score("sat cat the") + 3


SAVED = {
    "clean": ARPA.encode(),
    "gzipped": gzip.compress(ARPA.encode()),
    "windows": ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
    "remarks and spaces": ("Made by a tool\n\n" + ARPA.replace("\t", "  ")).encode(),
    "padded counts": ARPA.replace("1=5", " 1=     5").replace("\n", " \n").encode(),
    "capital markers": ARPA.replace("<unk>", "<UNK>").encode(),
    "decomposed": ARPA.replace("é", "e\u0301").encode(),
    "no end": ARPA.replace("\\end\\\n", "").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_an_arpa_file_gives_its_scores(tmp_path, form):
    (tmp_path / "lm").write_bytes(SAVED[form])
    ngram = NGram.from_arpa(tmp_path / "lm")
    expected = {
        "café 10": -0.1 - 0.05 - 0.35,
        "10 café": (-0.5 - 0.6) + (-0.2 - 0.4) + (-0.3 - 0.7),
        "café tea": -0.1 + (-0.15 - 0.3 - 2) - 0.7,
    }
    assert {text: ngram.score(text) / math.log(10) for text in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARPA.encode()[: ARPA.index("\\3-grams")], "cut short"),
        (gzip.compress(ARPA.encode())[:-30], "cut short"),
        (ARPA.encode("latin-1"), "not UTF-8"),
        (ARPA.replace("-0.25", "-0,25").encode(), "lm:15 is '-0,25"),
        (ARPA.replace("-0.25", "nan").encode(), "lm:15 is 'nan"),
        (b"mmap lm http", "KenLM binary"),
        (b"the cat sat\n", "no .data. line"),
    ],
)
def test_a_bad_arpa_file_is_named(tmp_path, content, message):
    (tmp_path / "lm").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        NGram.from_arpa(tmp_path / "lm")


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_every_spelling_of_a_text_adds_up_to_its_words_score(case):
    ngram = NGram.from_text(TEXT)
    letters, pieces = (
        WordModel(ngram, list(map(case, x)), unknown_rate=0) for x in (CHARACTERS, PIECES)
    )
    scores = [total(letters, typed(text)) for text in ("the cat sat", " the  cat sat ")]
    scores += [total(pieces, x) for x in ([1, 2, 3, 4, 3], [1, 9, 2, 6, 7, 4, 3], [1, 10])]
    assert scores == pytest.approx([ngram.score("the cat sat")] * 5)


def test_an_unknown_word_costs_its_spelling():
    ngram = NGram.from_text(TEXT)
    letters, pieces = (WordModel(ngram, x, unknown_rate=0.1) for x in (CHARACTERS, PIECES))
    known, likely, odd = (total(letters, typed(f"the {x}")) for x in ("cat", "hat", "zzz"))
    assert known > likely > odd > -math.inf
    assert total(pieces, [1, 8, 3]) == pytest.approx(total(letters, typed("the zat")))


def test_a_lexicon_allows_its_words_alone():
    lexicon = Lexicon(["cat\n", "cats", "a"], CHARACTERS)
    assert [total(lexicon, typed(text)) for text in ("", "a cat", "cats a")] == [0, 0, 0]
    assert {total(lexicon, typed(text)) for text in ("ca", "ca a", "cata", "z")} == {-math.inf}


def test_a_model_of_labels():
    ngram = NGram.from_text(map(list, TEXT), order=4)
    score = total(LabelModel(ngram, CHARACTERS), typed("a cat"))
    assert score == pytest.approx(ngram.score(list("a cat")))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: NGram.from_text("the cat"), "one string"),
        (lambda: NGram.from_text([[1, 2]]), "list of strings"),
        (lambda: NGram.from_text([" "]), "no tokens"),
        (lambda: NGram.from_text(TEXT, order=0), "order is 0"),
        (lambda: Lexicon([], CHARACTERS), "words is empty"),
        (lambda: Lexicon(["кот"], CHARACTERS), "none of the words"),
        (lambda: LabelModel(NGram.from_text(["the cat"]), CHARACTERS), "use WordModel"),
    ],
)
def test_bad_models_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
