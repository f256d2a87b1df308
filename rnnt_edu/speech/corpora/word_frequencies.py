"""Telling an n-gram model of a small text how common words are in the language at large."""

import math
from collections.abc import Mapping

from ...decoding import NGram


def with_word_frequencies(ngram: NGram, frequencies: Mapping[str, float], share: float) -> NGram:
    """An interpolated model whose unigrams take `share` of their probability from `frequencies`.

    `ngram` must know all of those words.
    """
    total, log_probs = sum(frequencies.values()), {}
    for gram, log_prob in ngram.log_probs.items():
        change = frequencies.get(gram[-1], 0.0) / total - math.exp(ngram.log_probs[gram[-1:]])
        # A longer n-gram's probability holds its last word's, times each back-off weight between.
        weight = math.exp(sum(ngram.backoffs[gram[start:-1]] for start in range(len(gram) - 1)))
        log_probs[gram] = math.log(math.exp(log_prob) + weight * share * change)
    return NGram(log_probs, ngram.backoffs)
