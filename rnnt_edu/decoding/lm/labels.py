"""An n-gram model of a recogniser's own classes."""

from collections.abc import Sequence

from .arpa import END
from .ngram import History, NGram


class LabelModel:
    """A `LanguageModel` in which class v is the n-gram model's token `tokens[v]`."""

    def __init__(self, ngram: NGram, tokens: Sequence[str]) -> None:
        if set(tokens).isdisjoint(ngram.words):
            raise ValueError(
                f"ngram has none of the tokens, but {list(ngram.words[:3])} and so on; "
                "for a model of words, use WordModel"
            )
        self.ngram, self.tokens, self.classes = ngram, tuple(tokens), len(tokens)

    def start(self) -> History:
        return self.ngram.start()

    def step(self, state: History, label: int) -> tuple[float, History]:
        return self.ngram.step(state, self.tokens[label])

    def end(self, state: History) -> float:
        return self.ngram.step(state, END)[0]
