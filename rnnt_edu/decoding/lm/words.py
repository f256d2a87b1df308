"""Models of words, for recognisers that write characters or word pieces.

A word's score is known only at its end, and a beam must judge it sooner. So an unfinished word is
charged for the best word that it could become, and the difference is settled when it ends.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...lattice.checks import check_number
from .arpa import END, UNKNOWN, Table
from .ngram import History, NGram, many

SPELLING_WORDS = 10_000
"""About the most words from which the spelling of unknown ones is learned."""


class _State(NamedTuple):
    history: History
    word: str = ""  # as much as has been written
    charged: float = 0.0  # for it, so far
    as_unknown: float = -math.inf  # its score so far, if it is to be an unknown word
    letters: History = ()  # the spelling model's history


class WordModel:
    """A `LanguageModel` that spells out the labels and scores their words.

    Args:
        ngram: a model of words. If they are all in one case, the spellings' case is ignored.
        spellings: the text that each class adds. White space ends a word, and so does any
            punctuation that no word has.
        unknown_rate: the probability that a word is not in `ngram`. Such a word is scored by how
            much its spelling is like theirs. With 0, only `ngram`'s words can be written.
    """

    def __init__(
        self, ngram: NGram, spellings: Sequence[str], *, unknown_rate: float = 0.01
    ) -> None:
        check_number("unknown_rate", unknown_rate, low=0, high=0.999)
        self.ngram, self.classes = ngram, len(spellings)
        self.spellings = _respelled(spellings, "".join(ngram.words))
        alphabet = set("".join(self.spellings))
        words = [word for word in ngram.words if alphabet.issuperset(word)]
        if not words:
            raise ValueError(
                f"spellings can write none of the words, such as {list(ngram.words[:3])}; "
                "expected the text that each class adds"
            )
        self.known = math.log1p(-unknown_rate)
        self.unknown = math.log(unknown_rate) if unknown_rate else -math.inf
        sample = ngram.words[:: 1 + len(ngram.words) // SPELLING_WORDS]
        self.speller = NGram.from_text(map(list, sample), order=3) if unknown_rate else None
        self.best: dict[str, float] = {}  # of the words that start so
        for word in sorted(words, key=lambda word: ngram.log_probs[word,], reverse=True):
            for stop in range(1, len(word) + 1):
                self.best.setdefault(word[:stop], self.known + ngram.log_probs[word,])

    def start(self) -> _State:
        return self._between(self.ngram.start())

    def step(self, state: _State, label: int) -> tuple[float, _State]:
        total = -state.charged
        for letter in self.spellings[label]:
            if letter == " ":
                score, state = self._finish(state)
                total += score
            else:
                state = self._add(state, letter)
        return total + state.charged, state

    def end(self, state: _State) -> float:
        score, after = self._finish(state)
        return score - state.charged + self.ngram.step(after.history, END)[0]

    def _between(self, history: History) -> _State:
        return _State(history, "", 0.0, self.unknown, self.speller.start() if self.speller else ())

    def _add(self, state: _State, letter: str) -> _State:
        score, letters = self.speller.step(state.letters, letter) if self.speller else (0.0, ())
        word, as_unknown = state.word + letter, state.as_unknown + score
        charged = max(self.best.get(word, -math.inf), as_unknown)
        return _State(state.history, word, charged, as_unknown, letters)

    def _finish(self, state: _State) -> tuple[float, _State]:
        """The whole score of the word that ends here, if there is one."""
        if not state.word:
            return 0.0, state
        if state.word in self.best and (state.word,) in self.ngram.log_probs:
            score, history = self.ngram.step(state.history, state.word)
            return self.known + score, self._between(history)
        ending = self.speller.step(state.letters, END)[0] if self.speller else 0.0
        return state.as_unknown + ending, self._between(self.ngram.step(state.history, UNKNOWN)[1])


class Lexicon(WordModel):
    """A `LanguageModel` that allows these words, in any order and at no cost.

    `spellings` and `unknown_rate` are as in `WordModel`.
    """

    def __init__(
        self, words: Iterable[str], spellings: Sequence[str], *, unknown_rate: float = 0.0
    ) -> None:
        free: Table = {(word,): 0.0 for entry in many("words", words) for word in entry.split()}
        if not free:
            raise ValueError("words is empty; expected at least one")
        super().__init__(NGram(free, {}), spellings, unknown_rate=unknown_rate)


def _respelled(spellings: Sequence[str], letters: str) -> list[str]:
    """In the case of the words' `letters`, with a space for whatever ends a word."""
    used = set(letters)
    fold = str.lower if letters.islower() else str.upper if letters.isupper() else str

    def divides(letter: str) -> bool:
        return letter.isspace() or (unicodedata.category(letter)[0] == "P" and letter not in used)

    return ["".join(" " if divides(x) else x for x in fold(spelling)) for spelling in spellings]
