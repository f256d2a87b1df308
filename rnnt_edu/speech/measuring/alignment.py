"""Forced alignment: given the transcript, when was each label emitted?"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor

from ...lattice import Inspection, Lattice, align, arc_scores, lattice_loss, sum_paths
from ..corpora.typed import spell, tidy_text
from ..described import Described
from ..models.recogniser import Recogniser
from ..models.sizes import MAX_VALUES
from ..models.transducer import Transducer
from .long_lattice import describe_pieces
from .words import TimedLabel, TimedWord, time_words

MOST_DOUBLED = 2**26  # logits; a larger table is left in float32, to save memory


@dataclass(frozen=True)
class Alignment:
    """The likeliest path that spells `text`, with one frame and one time for each label."""

    text: str
    words: tuple[TimedWord, ...]
    seconds: float  # from the first feature frame to the last
    label_spellings: tuple[str, ...]  # characters or word pieces, as the model writes them
    label_frames: tuple[int, ...]  # lattice frames, not feature frames
    label_seconds: tuple[float, ...]
    log_prob: float  # of this path
    exact: bool  # False if the lattice was cut into pieces, so that a likelier path may exist
    _sum_paths: Callable[[], float] | None = field(repr=False, compare=False)

    @cached_property
    def log_likelihood(self) -> float | None:
        """Of the text: the sum over all its paths, or None if the lattice is too large for that.

        It is computed when first asked for.
        """
        return self._sum_paths() if self._sum_paths else None


class _Path(NamedTuple):
    """The best path, and a way to sum all the paths later."""

    first: list[int]
    last: list[int]
    log_prob: float
    total: Callable[[], float] | None = None


@torch.no_grad()
def inspect_utterance(model: Recogniser, features: Tensor, text: str) -> Inspection:
    """The lattice that `model` gives to features (frames, coefficients) and their transcript."""
    return model.inspect(features, model.vocabulary.encode(text))


@torch.no_grad()
def force_align(model: Recogniser, features: Tensor, text: str) -> Alignment:
    """Align `text` with features (frames, coefficients) by the Viterbi algorithm.

    The text may be as a person types it, in any case and with any punctuation.
    """
    spelled = spell(text, model.vocabulary)
    labels = model.vocabulary.encode(spelled.text)
    fits = count_frames(model, features) * (len(labels) + 1) * model.node_values <= MAX_VALUES
    exact = True
    if type(model).inspect is not Recogniser.inspect:
        path = _from_inspection(model, features, labels)
    elif fits or not isinstance(model, Transducer):
        path = _best_path(model.describe(features, labels), summable=fits)
    else:
        path, exact = _in_pieces(model, features, labels), False
    spellings = model.vocabulary.spellings
    timed = [TimedLabel(spellings[v], *ends) for v, *ends in zip(labels, path.first, path.last)]
    seconds = (len(features) - 1) * model.feature_settings.frame_seconds
    return Alignment(
        text=text if text == spelled.text else tidy_text(text),
        words=time_words(spelled.words, timed, model.frame_seconds, seconds),
        seconds=seconds,
        label_spellings=tuple(label.spelling for label in timed),
        label_frames=tuple(path.first),
        label_seconds=tuple(t * model.frame_seconds for t in path.first),
        log_prob=path.log_prob,
        exact=exact,
        _sum_paths=path.total,
    )


def count_frames(model: Recogniser, features: Tensor) -> int:
    """The lattice's T, without running the encoder."""
    frames = len(features) * model.feature_settings.frame_seconds / model.frame_seconds
    return math.ceil(round(frames, 3))


def _best_path(described: Described, *, summable: bool = False) -> _Path:
    lattice, logits = described
    if logits.numel() <= MOST_DOUBLED:
        logits = logits.double()  # thousands of arcs are added, and rival paths can be close
    best = align(lattice, logits)
    if math.isnan(log_prob := float(best.log_prob)):
        raise ValueError("the model's output holds NaN or +inf; expected finite values or -inf")
    if log_prob == -math.inf:
        raise ValueError("this lattice has no path from its start to its end")
    path = _Path(best.first[0].tolist(), best.last[0].tolist(), log_prob)
    if not summable:
        return path
    # The result keeps whichever is smaller: a transducer's arc scores, or CTC's logits.
    if logits.ndim == 4:
        return path._replace(total=partial(_sum_scores, lattice, arc_scores(lattice, logits)))
    return path._replace(total=partial(_sum_logits, lattice, logits))


def _in_pieces(model: Transducer, features: Tensor, labels: list[int]) -> _Path:
    frames, log_prob = [], 0.0
    for offset, piece in describe_pieces(model, features, labels):
        path = _best_path(piece)
        frames += [offset + t for t in path.first]
        log_prob += path.log_prob
    return _Path(frames, frames, log_prob)


def _from_inspection(model: Recogniser, features: Tensor, labels: list[int]) -> _Path:
    """For a reader's recipe that gives `inspect`, and so need not give `describe`."""
    inspection = model.inspect(features, labels)
    path = inspection.best_path()
    frames = list(path.label_frames)
    return _Path(frames, frames, path.log_prob, partial(float, inspection.log_likelihood))


def _sum_scores(lattice: Lattice, scores: Tensor) -> float:
    return float(sum_paths(lattice, scores).log_total)


def _sum_logits(lattice: Lattice, logits: Tensor) -> float:
    return -float(lattice_loss(lattice, logits))
