"""Forced alignment: given the transcript, when was each character emitted?"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor

from ...lattice import Inspection, Lattice, align, arc_scores, lattice_loss, sum_paths
from ..models.recogniser import Recogniser


class TimedWord(NamedTuple):
    """A word, and the times in seconds at which its first and last letters are emitted."""

    text: str
    first: float
    last: float


@dataclass(frozen=True)
class Alignment:
    """The likeliest path that spells `text`, with one frame and one time for each character."""

    text: str
    label_frames: tuple[int, ...]  # lattice frames, not feature frames
    label_seconds: tuple[float, ...]
    log_prob: float  # of this path
    _sum_paths: Callable[[], float] = field(repr=False, compare=False)

    @cached_property
    def log_likelihood(self) -> float:
        """Of the text: the sum over all its paths. It is computed when first asked for."""
        return self._sum_paths()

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


@torch.no_grad()
def force_align(model: Recogniser, features: Tensor, text: str) -> Alignment:
    """Align `text` with features (frames, coefficients) by the Viterbi algorithm."""
    own_inspection = type(model).inspect is not Recogniser.inspect
    find = _from_inspection if own_inspection else _from_description
    frames, log_prob, total = find(model, features, model.vocabulary.encode(text))
    return Alignment(text, frames, tuple(t * model.frame_seconds for t in frames), log_prob, total)


_Found = tuple[tuple[int, ...], float, Callable[[], float]]
"""The best path's label frames and log-probability, and a way to sum all the paths later."""


def _from_description(model: Recogniser, features: Tensor, labels: list[int]) -> _Found:
    lattice, logits = model.describe(features, labels)
    logits = logits.double()  # thousands of arcs are added, and rival paths can be close
    best = align(lattice, logits)
    if math.isnan(log_prob := float(best.log_prob)):
        raise ValueError("the model's output holds NaN or +inf; expected finite values or -inf")
    if log_prob == -math.inf:
        raise ValueError("this lattice has no path from its start to its end")
    # The result keeps whichever is smaller: a transducer's arc scores, or CTC's logits.
    if logits.ndim == 4:
        total = partial(_sum_scores, lattice, arc_scores(lattice, logits))
    else:
        total = partial(_sum_logits, lattice, logits)
    return tuple(best.first[0].tolist()), log_prob, total


def _from_inspection(model: Recogniser, features: Tensor, labels: list[int]) -> _Found:
    """For a reader's recipe that gives `inspect`, and so need not give `describe`."""
    inspection = model.inspect(features, labels)
    path = inspection.best_path()
    return path.label_frames, path.log_prob, partial(float, inspection.log_likelihood)


def _sum_scores(lattice: Lattice, scores: Tensor) -> float:
    return float(sum_paths(lattice, scores).log_total)


def _sum_logits(lattice: Lattice, logits: Tensor) -> float:
    return -float(lattice_loss(lattice, logits))
