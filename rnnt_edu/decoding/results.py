"""What every search returns."""

from typing import NamedTuple

Labels = tuple[int, ...]


class Step(NamedTuple):
    """One decision of a greedy search: at frame t, with u labels written."""

    t: int
    u: int
    log_probs: tuple[float, ...]  # one for each column of the logits
    token: int  # the column that was taken
    duration: int  # the frames that it consumed
    capped: bool  # the model preferred a label, but `max_symbols` forced a blank


class Hypothesis(NamedTuple):
    """Some labels that a search found for one utterance."""

    labels: Labels
    """Columns of the logits, with no blanks."""
    frames: tuple[int, ...]
    """The frame at which each label is written. For CTC, the first of its run."""
    log_prob: float
    """Of greedy search's one path, or summed over the paths that a beam kept; plus `lm_score`."""
    lm_score: float = 0.0
    """What the language models and the length bonus added, with their weights."""
    steps: int = 0
    """The decisions that greedy search made. Each is one row of logits."""
    trace: tuple[Step, ...] = ()
    """Those decisions, with `trace=True`."""
