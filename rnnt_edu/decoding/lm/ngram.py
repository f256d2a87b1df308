"""A back-off n-gram model over tokens, which may be words, characters or word pieces."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from ..checks import require_positive
from .arpa import END, START, UNKNOWN, Table, read_arpa

History = tuple[str, ...]


class NGram:
    """P(token | the tokens before it), in nats. Make one with `from_text` or `from_arpa`.

    `<s>` starts a sentence, `</s>` ends it, and `<unk>` stands for any token not in `words`.
    """

    def __init__(self, log_probs: Table, backoffs: Table) -> None:
        self.log_probs, self.backoffs = log_probs, backoffs
        self.order = max(map(len, log_probs))
        markers = START, END, UNKNOWN
        self.words = tuple(g[0] for g in log_probs if len(g) == 1 and g[0] not in markers)

    @classmethod
    def from_arpa(cls, path: str | Path) -> Self:
        """Read an ARPA file, plain or gzipped."""
        return cls(*read_arpa(path))

    @classmethod
    def from_text(
        cls, sentences: Iterable[str | Sequence[str]], *, order: int = 3, words: Iterable[str] = ()
    ) -> Self:
        """Estimate a model by interpolated Kneser-Ney smoothing.

        A sentence is a list of tokens, or a string, which is split at white space. `words` join
        the vocabulary even if no sentence has them.
        """
        require_positive(order=order)
        counts = _counts(many("sentences", sentences), order)
        if not counts[0]:
            raise ValueError("sentences holds no tokens; expected some text")
        known = dict.fromkeys([*(g[0] for g in counts[0]), *many("words", words), UNKNOWN])
        probs: Table = {(): 1 / len(known)}
        spare: Table = {}  # what each history leaves to the next shorter one
        for grams in counts:
            discount = _discount(grams)
            totals, kinds = Counter[History](), Counter[History]()
            for gram, count in grams.items():
                totals[gram[:-1]] += count
                kinds[gram[:-1]] += 1
            spare |= {history: discount * kinds[history] / n for history, n in totals.items()}
            for gram, count in grams.items():
                history = gram[:-1]
                probs[gram] = (count - discount) / totals[history] + spare[history] * probs[
                    gram[1:]
                ]
        unseen = spare.pop(()) * probs.pop(())
        probs = {(word,): unseen for word in known} | probs
        return cls(*({g: math.log(p) for g, p in table.items()} for table in (probs, spare)))

    def start(self) -> History:
        """The history of a sentence's first token."""
        return self._remembered((START,))

    def step(self, history: History, token: str) -> tuple[float, History]:
        """The token's log-probability, and the history after it."""
        if (token,) not in self.log_probs and token != END:
            token = UNKNOWN
        gram, score = (*history, token), 0.0
        after = self._remembered(gram)
        while gram not in self.log_probs:
            if len(gram) == 1:  # the model has no `</s>`, so any end will do; or no `<unk>`
                return 0.0 if token == END else -math.inf, after
            score += self.backoffs.get(gram[:-1], 0.0)
            gram = gram[1:]
        return score + self.log_probs[gram], after

    def score(self, sentence: str | Sequence[str]) -> float:
        """The log-probability of a whole sentence, with its end."""
        total, history = 0.0, self.start()
        for token in (*_tokens(sentence), END):
            score, history = self.step(history, token)
            total += score
        return total

    def _remembered(self, tokens: History) -> History:
        return tokens[max(len(tokens) + 1 - self.order, 0) :]


def many(name: str, values: Iterable) -> Iterable:
    """A string would be taken for a list of its characters."""
    if isinstance(values, str | Path):
        raise TypeError(f"{name} is one string or path; expected a list, or the lines of a file")
    return values


def _tokens(sentence: str | Sequence[str]) -> Sequence[str]:
    tokens = sentence.split() if isinstance(sentence, str) else sentence
    if not all(isinstance(token, str) for token in tokens):
        raise TypeError(f"a sentence is {sentence!r:.60}; expected a string, or a list of strings")
    return tokens


def _counts(sentences: Iterable[str | Sequence[str]], order: int) -> list[Counter[History]]:
    """For each order from 1. Below the top, an n-gram counts the different tokens before it."""
    counts = [Counter[History]() for _ in range(order)]
    for sentence in sentences:
        if tokens := [token for token in _tokens(sentence) if token not in (START, END)]:
            marked = START, *tokens, END
            for stop in range(2, len(marked) + 1):
                gram = marked[max(stop - order, 0) : stop]
                counts[len(gram) - 1][gram] += 1
    for n in reversed(range(1, order)):
        counts[n - 1].update(gram[1:] for gram in counts[n])
    return counts


def _discount(grams: Counter[History]) -> float:
    """Ney's estimate, from how many n-grams occur once and twice. A tiny text may have none."""
    times = Counter(grams.values())
    return times[1] / (times[1] + 2 * times[2]) if times[1] and times[2] else 0.5
