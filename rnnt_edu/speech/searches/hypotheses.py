"""A beam's labels, spelled as text."""

from typing import NamedTuple

from ...decoding.beams import Beam
from ...decoding.results import Labels
from ..corpora.vocabulary import Vocabulary


class Hypothesis(NamedTuple):
    """A text that beam search found."""

    text: str
    labels: Labels
    log_prob: float  # summed over the paths that the beam kept, so at most the text's exact value


def hypotheses(beam: Beam, vocabulary: Vocabulary) -> list[Hypothesis]:
    return [Hypothesis(vocabulary.decode(labels), labels, score) for labels, score in beam.items()]
