"""Decoding CTC. Frames are independent, so a search needs only their log-probabilities (T, V)."""

from typing import NamedTuple

from torch import Tensor

from ...decoding import LanguageModel, ctc_beam, ctc_greedy
from ...decoding.results import Labels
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
    batch, blank = _batch_of_one(log_probs, vocabulary), vocabulary.blank
    labels, frames, log_prob, *_ = ctc_greedy(*batch, blank=blank, normalise=False)[0]
    path = tuple(log_probs.argmax(dim=-1).tolist())
    return CTCGreedyResult(vocabulary.decode(labels), labels, frames, log_prob, path)


def ctc_beam_search(
    log_probs: Tensor,
    vocabulary: Vocabulary,
    *,
    width: int = 4,
    lm: LanguageModel | None = None,
    lm_weight: float = 0.5,
    length_bonus: float = 0.0,
) -> list[Hypothesis]:
    """Prefix beam search: up to `width` texts for `log_probs` (T, V), likeliest first.

    This is the forward algorithm over many label sequences at once, keeping the best `width` at
    each frame. The options are as in `decoding.ctc_beam`.
    """
    (found,) = ctc_beam(
        *_batch_of_one(log_probs, vocabulary),
        blank=vocabulary.blank,
        width=width,
        lm=lm,
        lm_weight=lm_weight,
        length_bonus=length_bonus,
        normalise=False,
    )
    return hypotheses({h.labels: h.log_prob for h in found}, vocabulary)


def _batch_of_one(log_probs: Tensor, vocabulary: Vocabulary) -> tuple[Tensor, list[int]]:
    if log_probs.dim() != 2 or log_probs.shape[1] != len(vocabulary):
        raise ValueError(
            f"log_probs has shape {tuple(log_probs.shape)}; expected (T, {len(vocabulary)})"
        )
    # A batch has at least one frame, though it may be padding.
    padded = log_probs if len(log_probs) else log_probs.new_zeros(1, len(vocabulary))
    return padded[None], [len(log_probs)]
