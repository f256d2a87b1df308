"""Decoding CTC. Frames are independent, so a search needs only their log-probabilities (T, V)."""

import math
from typing import NamedTuple

from torch import Tensor

from ...decoding.beams import Labels
from ...decoding.ctc_search import prefix_search
from ..corpora.vocabulary import Vocabulary
from .hypotheses import Hypothesis, hypotheses


class CTCGreedyResult(NamedTuple):
    """The likeliest path, which need not spell the likeliest text."""

    text: str
    labels: Labels
    label_frames: tuple[int, ...]  # where each label's run starts
    log_prob: float  # of this path alone, not of the text
    path: tuple[int, ...]  # (T,) each frame's class


def ctc_greedy_search(log_probs: Tensor, vocabulary: Vocabulary) -> CTCGreedyResult:
    """Take each frame's likeliest class in `log_probs` (T, V), merge repeats and drop blanks."""
    _check(log_probs, vocabulary)
    scores, classes = log_probs.detach().max(dim=-1)
    path, blank = tuple(classes.tolist()), vocabulary.blank
    frames = tuple(t for t, v in enumerate(path) if v != blank and (t == 0 or v != path[t - 1]))
    labels = tuple(path[t] for t in frames)
    return CTCGreedyResult(vocabulary.decode(labels), labels, frames, float(scores.sum()), path)


def ctc_beam_search(
    log_probs: Tensor, vocabulary: Vocabulary, *, width: int = 4
) -> list[Hypothesis]:
    """Prefix beam search: up to `width` texts for `log_probs` (T, V), likeliest first.

    This is the forward algorithm over many label sequences at once, keeping the best `width` at
    each frame.
    """
    _check(log_probs, vocabulary)
    return hypotheses(prefix_search(log_probs, blank=vocabulary.blank, width=width), vocabulary)


def _check(log_probs: Tensor, vocabulary: Vocabulary) -> None:
    if log_probs.dim() != 2 or log_probs.shape[1] != len(vocabulary):
        raise ValueError(
            f"log_probs has shape {tuple(log_probs.shape)}; expected (T, {len(vocabulary)})"
        )
    if not (log_probs < math.inf).all():
        raise ValueError("log_probs holds NaN or +inf; expected finite values or -inf")
