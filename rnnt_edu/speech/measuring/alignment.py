"""Forced alignment: given the transcript, when was each character emitted?"""

import re
from typing import NamedTuple

import torch
from torch import Tensor

from ... import Inspection
from ..models.recogniser import Recogniser


class TimedWord(NamedTuple):
    """A word, and the times in seconds at which its first and last letters are emitted."""

    text: str
    first: float
    last: float


class Alignment(NamedTuple):
    """The likeliest path that spells `text`, with one frame and one time for each character."""

    text: str
    label_frames: tuple[int, ...]  # lattice frames, not feature frames
    label_seconds: tuple[float, ...]
    log_prob: float  # of this path
    log_likelihood: float  # of the text: the sum over all its paths

    @property
    def words(self) -> tuple[TimedWord, ...]:
        seconds = self.label_seconds
        return tuple(
            TimedWord(word[0], seconds[word.start()], seconds[word.end() - 1])
            for word in re.finditer(r"\S+", self.text)
        )


@torch.no_grad()
def inspect_utterance(model: Recogniser, features: Tensor, text: str) -> Inspection:
    """The lattice that `model` gives to features (frames, coefficients) and their transcript."""
    return model.inspect(features, model.vocabulary.encode(text))


def force_align(model: Recogniser, features: Tensor, text: str) -> Alignment:
    """Align `text` with features (frames, coefficients) by the Viterbi algorithm."""
    inspection = inspect_utterance(model, features, text)
    path = inspection.best_path()
    seconds = tuple(t * model.frame_seconds for t in path.label_frames)
    return Alignment(text, path.label_frames, seconds, path.log_prob, inspection.log_likelihood)
