"""Emission delay: how long after a word is spoken does greedy search write it?"""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import jiwer

from ..corpora.corpus import Utterance
from ..models.transducer import Transducer
from ..searches.transducer import greedy_search


class WordDelay(NamedTuple):
    """Seconds, negative where a letter comes early."""

    text: str
    first: float  # from the word's start to its first letter
    last: float  # from the word's end to its last letter


class EmissionDelay(NamedTuple):
    """Mean seconds over the words that were recognised, or NaN if there are none."""

    first: float
    last: float
    words: tuple[WordDelay, ...]
    missed: int  # words that were wrong or left out, and so have no delay


def emission_delay(model: Transducer, utterances: Sequence[Utterance]) -> EmissionDelay:
    """Compare the frames at which greedy search emits words with the words' true bounds.

    A letter's time is that of its lattice frame. Unless the encoder is causal, a listener would
    also wait for its look-ahead, which is not counted.
    """
    for i, (_, text, bounds) in enumerate(utterances):
        if [word.text for word in bounds] != text.split():
            raise ValueError(
                f"utterance {i} has bounds for {[word.text for word in bounds]}; "
                f"expected them for each word of {text!r}"
            )
    words = tuple(delay for utterance in utterances for delay in _word_delays(model, utterance))
    missed = sum(len(utterance.words) for utterance in utterances) - len(words)
    if not words:
        return EmissionDelay(math.nan, math.nan, words, missed)
    return EmissionDelay(fmean(w.first for w in words), fmean(w.last for w in words), words, missed)


def _word_delays(model: Transducer, utterance: Utterance) -> Iterator[WordDelay]:
    result = greedy_search(model, utterance.features)
    spellings = model.vocabulary.spellings
    pieces = [(spellings[v], t) for v, t in zip(result.labels, result.label_frames)]
    text = "".join(piece for piece, _ in pieces)
    seconds = [t * model.frame_seconds for piece, t in pieces for _ in piece]  # for each character
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    hop = model.feature_settings.frame_seconds
    for spoken, written in _matching_words(utterance.text, text):
        word, (start, end) = utterance.words[spoken], spans[written]
        yield WordDelay(
            word.text, seconds[start] - word.start * hop, seconds[end - 1] - word.end * hop
        )


def _matching_words(reference: str, hypothesis: str) -> Iterator[tuple[int, int]]:
    """The places of the words that an edit-distance alignment finds in both texts."""
    for run in jiwer.process_words(reference, hypothesis).alignments[0]:
        if run.type == "equal":
            spoken = range(run.ref_start_idx, run.ref_end_idx)
            yield from zip(spoken, range(run.hyp_start_idx, run.hyp_end_idx))
