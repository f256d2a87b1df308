"""What training and evaluation need from any body of speech: utterances, batches and a task."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .features import FrontEnd
from .vocabulary import Vocabulary


class Word(NamedTuple):
    """A word whose recording fills feature frames `start` up to, but not including, `end`."""

    text: str
    start: int
    end: int


class Utterance(NamedTuple):
    """Features (frames, coefficients), their transcript, and where each word lies if known."""

    features: Tensor
    text: str
    words: tuple[Word, ...] = ()


class Batch(NamedTuple):
    """Utterances padded to a common length."""

    features: Tensor  # (B, frames, coefficients)
    feature_lengths: Tensor  # (B,)
    targets: Tensor  # (B, U)
    target_lengths: Tensor  # (B,)

    def to(self, device: torch.device | str) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class Task(Protocol):
    """Speech to train on and speech to report on.

    A task may also have `default_steps`, to replace the recipe's, or `plan(loss)`, which gives
    steps and settings for each recipe. And it may have `piece_values`, the size of lattice above
    which training splits a batch by length.
    """

    vocabulary: Vocabulary
    held_out: Sequence[Utterance]

    @property
    def feature_settings(self) -> FrontEnd: ...

    def sample(self, count: int, rng: np.random.Generator) -> list[Utterance]:
        """Draw `count` training utterances, using no randomness but `rng`."""


def collate(utterances: Sequence[Utterance], vocabulary: Vocabulary) -> Batch:
    """Pad features with zeros and labels with blanks."""
    features = [utterance.features for utterance in utterances]
    targets = [torch.tensor(vocabulary.encode(u.text), dtype=torch.int64) for u in utterances]
    return Batch(
        pad_sequence(features, batch_first=True),
        torch.tensor([len(frames) for frames in features]),
        pad_sequence(targets, batch_first=True, padding_value=vocabulary.blank),
        torch.tensor([len(labels) for labels in targets]),
    )
