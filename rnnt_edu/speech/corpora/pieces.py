"""Word pieces: classes that write several characters at once, so that a text has fewer labels."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import sentencepiece

from .vocabulary import Vocabulary


@dataclass(frozen=True)
class WordPieces(Vocabulary):
    """The blank, the `characters` and then the longer `pieces`. Each word starts with a space."""

    pieces: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if " " not in self.characters or len(set(self.spellings)) != len(self.spellings):
            raise ValueError("the word pieces must be distinct, and include the space")

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        return *super().spellings, *self.pieces

    def encode(self, text: str) -> list[int]:
        """The labels that spell `text`, taking the longest piece that fits at each place."""
        self._check_characters(text)
        return [self._labels[piece] for piece in self._longest.findall(text and f" {text}")]

    def decode(self, labels: Iterable[int]) -> str:
        return super().decode(labels).removeprefix(" ")

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {self.spellings[label]: label for label in self.labels}

    @cached_property
    def _longest(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._labels, key=len, reverse=True))))


def learn_pieces(vocabulary: Vocabulary, texts: Sequence[str], tokens: int) -> WordPieces:
    """Add to a vocabulary of characters by byte-pair encoding, until it has `tokens` labels."""
    characters = "".join(sorted({" ", *vocabulary.characters}))
    if tokens < len(characters):
        raise ValueError(f"tokens is {tokens}; expected at least the {len(characters)} characters")
    pieces = _merges(texts, tokens)[: tokens - len(characters)] if any(texts) else []
    if (most := len(characters) + len(pieces)) < tokens:
        raise ValueError(f"tokens is {tokens}; the training text has only {most} word pieces")
    return WordPieces(characters, tuple(pieces))


def _merges(texts: Sequence[str], tokens: int) -> list[str]:
    """Pieces of two characters or more, commonest first."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=min(tokens, 10**6) + 3,  # with three of its own
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentence_length=2**20,
        num_threads=1,
        minloglevel=2,
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = (learned.id_to_piece(i).replace("▁", " ") for i in range(3, len(learned)))
    return [piece for piece in pieces if len(piece) > 1]
