"""Searching for the likeliest labels. It knows tensors and callables, and no model."""

from .ctc_path import ctc_greedy
from .ctc_search import ctc_beam
from .lm.fusion import LanguageModel
from .lm.labels import LabelModel
from .lm.ngram import NGram
from .lm.words import Lexicon, WordModel
from .results import Hypothesis, Step
from .transducer_beam import beam
from .transducer_greedy import greedy

__all__ = [
    "Hypothesis",
    "LabelModel",
    "LanguageModel",
    "Lexicon",
    "NGram",
    "Step",
    "WordModel",
    "beam",
    "ctc_beam",
    "ctc_greedy",
    "greedy",
]
