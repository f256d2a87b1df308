import string

import pytest

from rnnt_edu.speech import Vocabulary
from rnnt_edu.speech.corpora.typed import read_utf8, spell

LOWER = Vocabulary(" " + string.ascii_lowercase)
UPPER = Vocabulary(" '" + string.ascii_uppercase)
PUNCTUATED = Vocabulary(" ',.-?é3" + string.ascii_letters)


@pytest.mark.parametrize(
    ("text", "vocabulary", "spelled", "words"),
    [
        ("\ufeffThree,\r\n\tone…four. ", LOWER, "three one four", "Three, one… four."),
        ("‘Don’t,’ I said", UPPER, "DON'T I SAID", "‘Don’t,’ I said"),
        ("‘Don’t,’ I said", LOWER, "dont i said", "‘Don’t,’ I said"),
        ("‘Don’t,’ I said", PUNCTUATED, "Don't, I said", "‘Don’t,’ I said"),
        ("an X-ray—or--not – so", UPPER, "AN X RAY OR NOT SO", "an X-ray— or-- not so"),
        ("—and/or (U.S.) *** ♪ ❤️", LOWER, "and or u s", "—and/or (U.S.)"),
        ("of\u00adﬁce\u00a0Straße", UPPER, "OFFICE STRASSE", "ofﬁce Straße"),
        ("3 cafe\u0301s!", PUNCTUATED, "3 cafés", "3 cafés!"),
        ("A, b.", Vocabulary("ab"), "ab", "A, b."),
        (" a  b", LOWER, " a  b", "a b"),
        ("...", LOWER, "", ""),
    ],
)
def test_typed_text_is_put_in_the_models_characters(text, vocabulary, spelled, words):
    result = spell(text, vocabulary)
    assert result.text == spelled
    assert [word.typed for word in result.words] == words.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("In 1984, the 3rd, and 1984, again", "numerals or signs for '1984,', '3rd,'; spell them"),
        ("R&D costs £ and ½", "for 'R&D', '£', '½';"),
        ("Café naïve", "no letter 'é', 'ï', as in 'Café', 'naïve'"),
        ("2 cafés", "for '2'; spell them out; the model has no letter 'é'"),
        (" ".join(map(str, range(100))), "'7' and 92 more"),
        ("o\0n\0e\0", "unprintable"),
    ],
)
def test_what_is_said_and_cannot_be_written_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        spell(text, UPPER)


@pytest.mark.parametrize(
    ("contents", "message"),
    [("a\nb’".encode("cp1252"), "a.txt:2: not UTF-8"), (b"\xef\xbb\xbf\r\n", "a.txt is empty")],
)
def test_an_unusable_text_file_is_refused(tmp_path, contents, message):
    (tmp_path / "a.txt").write_bytes(contents)
    with pytest.raises(ValueError, match=message):
        read_utf8(tmp_path / "a.txt")
