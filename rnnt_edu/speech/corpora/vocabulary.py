"""The classes that a recogniser chooses among: the blank, then one for each character."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True)
class Vocabulary:
    """Class 0 is the blank and class i + 1 is `characters[i]`, so `len(vocabulary)` is V."""

    characters: str
    blank: ClassVar[int] = 0

    def __post_init__(self) -> None:
        if not self.characters or len(set(self.characters)) != len(self.characters):
            raise ValueError(f"characters is {self.characters!r}; expected distinct characters")

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Self:
        """The smallest vocabulary that spells all of `texts`."""
        return cls("".join(sorted(set("".join(texts)))))

    def __len__(self) -> int:
        return len(self.spellings)

    @property
    def labels(self) -> range:
        """Every class but the blank."""
        return range(1, len(self))

    @property
    def tokens(self) -> tuple[str, ...]:
        """A visible name for each class, for figures: the blank is ∅ and the space is ␣."""
        return ("∅", *(spelling.replace(" ", "␣") for spelling in self.spellings[1:]))

    @property
    def spellings(self) -> tuple[str, ...]:
        """What each class adds to a text: nothing for the blank, and a space between words."""
        return ("", *self.characters)

    def encode(self, text: str) -> list[int]:
        """The labels that spell `text`."""
        self._check_characters(text)
        return [1 + self.characters.index(character) for character in text]

    def decode(self, labels: Iterable[int]) -> str:
        """The text that `labels` spell. A blank spells nothing."""
        labels, spellings = [int(label) for label in labels], self.spellings
        if unknown := [label for label in labels if not 0 <= label < len(spellings)]:
            raise ValueError(f"labels holds {unknown}; expected 0 to {len(self) - 1}")
        return "".join(spellings[label] for label in labels)

    def _check_characters(self, text: str) -> None:
        if unknown := sorted(set(text) - set(self.characters)):
            raise ValueError(f"text {text!r} holds {unknown}; expected only {self.characters!r}")
