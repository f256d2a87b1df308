"""Transcripts as people type them, and their spelling in a model's own characters."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .vocabulary import Vocabulary

# A word ends at a space, or after a dash or an ellipsis that a letter follows. A hyphen joins.
_WORD = re.compile(r"\S*?\w\S*?(?:[–—―…]|--|\.\.\.)(?=\w)|\S+")
_PLAIN = str.maketrans("‘’‚‛ʼ`´“”„‟«»‐‑‒–—―−", "'''''''" + '""""""' + "-------")
_SPOKEN_SIGNS = "%&+=@°§×÷"  # and currencies; like a numeral, each stands for words
MOST_NAMED = 8


class TypedWord(NamedTuple):
    """A word of the transcript, and what the model would write for it."""

    typed: str
    spelled: str  # it may hold spaces, as for "x-ray"


class Spelled(NamedTuple):
    """A transcript that a vocabulary can encode. Punctuation that stands alone is no word."""

    text: str
    words: tuple[TypedWord, ...]


def read_utf8(path: Path) -> str:
    """A text file's contents, with or without a byte order mark, and with any line ends."""
    try:
        contents = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}:{number}: not UTF-8; save the file as UTF-8") from error
    if not contents.strip():
        raise ValueError(f"{path} is empty")
    return contents


def tidy_text(text: str) -> str:
    """One spelling for each accented letter, and single spaces. Case and punctuation stay."""
    text = re.sub("[\ufeff\u00ad\u200b\u2060]", "", text)  # an editor's invisible marks
    text = " ".join(unicodedata.normalize("NFC", text).split())
    # Control codes and halves of surrogate pairs would become labels that cannot be printed.
    if codes := sorted({c for c in text if unicodedata.category(c) in ("Cc", "Cs")}):
        raise ValueError(f"text holds the unprintable {codes}")
    return text


def spell(text: str, vocabulary: Vocabulary) -> Spelled:
    """Put `text` in the vocabulary's case, and drop the punctuation that it lacks.

    What is said but cannot be written, such as a numeral, is a `ValueError` that names it.
    """
    alphabet = set("".join(vocabulary.spellings))
    typed = _WORD.findall(tidy_text(text))
    spellings = {word: _spell_word(word, alphabet) for word in dict.fromkeys(typed)}
    _refuse({word: lacks for word, (_, lacks) in spellings.items() if lacks})
    words = tuple(TypedWord(word, spellings[word][0]) for word in typed if spellings[word][0])
    if set(text) <= alphabet and "".join(text.split()) == "".join(typed):
        return Spelled(text, words)  # the model's own text, whose every space is a label
    joined = " ".join(word.spelled for word in words)
    return Spelled(joined if " " in alphabet else joined.replace(" ", ""), words)


def _spell_word(word: str, alphabet: set[str]) -> tuple[str, list[str]]:
    """Its spelling, and the characters that are said and have none."""
    if set(word) <= alphabet:
        return word, []
    parts, lacks = [], []
    for at, typed in enumerate(word):
        plain = unicodedata.normalize("NFKC", typed.translate(_PLAIN))
        forms = typed, plain, plain.lower(), plain.upper(), typed.casefold()
        form = next((form for form in forms if set(form) <= alphabet), None)
        kind = unicodedata.category(typed)
        if plain == "'":  # inside a word it is an apostrophe, and elsewhere a quotation mark
            inside = word[:at][-1:].isalpha() and word[at + 1 : at + 2].isalpha()
            parts.append(form if form and inside else "")
        elif form:
            parts.append(form)
        elif kind == "Cf" or "\ufe00" <= typed <= "\ufe0f":  # it only changes how text is drawn
            continue
        elif kind[0] in "LMN" or kind == "Sc" or typed in _SPOKEN_SIGNS:
            lacks.append(typed)
        else:
            parts.append(" ")
    return " ".join("".join(parts).split()), lacks


def _refuse(lacking: dict[str, list[str]]) -> None:
    def is_letter(character: str) -> bool:
        return unicodedata.category(character)[0] in "LM"

    causes = []
    if numbers := [word for word, lacks in lacking.items() if not all(map(is_letter, lacks))]:
        causes.append(f"the model has no numerals or signs for {_name(numbers)}; spell them out")
    if words := [word for word, lacks in lacking.items() if any(map(is_letter, lacks))]:
        letters = sorted({c for word in words for c in lacking[word] if is_letter(c)})
        causes.append(f"the model has no letter {_name(letters)}, as in {_name(words)}")
    if causes:
        raise ValueError("; ".join(causes))


def _name(items: Iterable[str]) -> str:
    names = [repr(item[:40]) for item in items]
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
