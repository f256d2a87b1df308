"""Shallow fusion: adding a language model's weighted scores to a recogniser's."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

from ...lattice.checks import check_number

SHORTLIST = 8
"""A language model is asked about this many new prefixes for each place in the beam."""
MOST_GAIN = 300
"""In nats, for one label. CTC's beam holds probabilities, which much more would overflow."""


@runtime_checkable
class LanguageModel(Protocol):
    """Scores a text one label at a time, in nats. A state is any hashable value."""

    def start(self) -> Hashable:
        """The state before any label."""

    def step(self, state: Any, label: int) -> tuple[float, Hashable]:
        """The score of one more label, which is -inf if it is forbidden, and the state after it."""

    def end(self, state: Any) -> float:
        """The score of ending the text here."""


class Fusion:
    """A search's language model, if it has one, with its weight.

    If the model numbers labels in its own way, `classes` has its number for each column.
    """

    def __init__(
        self,
        lm: LanguageModel | None,
        weight: float,
        length_bonus: float,
        classes: Sequence[int] = (),
    ) -> None:
        if lm is not None and not isinstance(lm, LanguageModel):
            raise TypeError(
                f"lm is a {type(lm).__name__}; expected an object with start, step and end, such "
                "as WordModel(ngram, spellings), LabelModel(ngram, tokens) or Lexicon"
            )
        check_number("lm_weight", weight, low=0)
        check_number("length_bonus", length_bonus, low=-100, high=100)
        self.lm, self.weight, self.bonus = lm if weight else None, weight, length_bonus
        self.classes = classes
        self.start = self.lm.start() if self.lm else None
        # A beam proposes the same labels frame after frame.
        self.step = lru_cache(1 << 16)(self._step)

    def check_classes(self, V: int) -> None:
        """The supplied models know how many classes they were made for."""
        if (classes := getattr(self.lm, "classes", V)) != V:
            raise ValueError(f"lm spells {classes} classes; expected one for each of the V={V}")

    def shortlist(self, width: int) -> int:
        return SHORTLIST * width if self.lm else width

    def _step(self, state: Hashable, label: int) -> tuple[float, Hashable]:
        if self.lm is None:
            return 0.0, None
        score, after = self.lm.step(state, self.classes[label] if self.classes else label)
        return self._weighted(score), after

    def ends(self, states: list[Hashable]) -> list[float]:
        """Each text's last score. If the audio stops inside a word for all, none is lost."""
        scores = [self._weighted(self.lm.end(state)) if self.lm else 0.0 for state in states]
        return scores if any(score > -math.inf for score in scores) else [0.0] * len(states)

    def _weighted(self, score: float) -> float:
        weighted = self.weight * float(score)
        if not weighted < MOST_GAIN:
            raise ValueError(
                f"lm gave a score of {score}, with lm_weight={self.weight}; "
                f"expected a number or -inf, and a product below {MOST_GAIN}"
            )
        return weighted
