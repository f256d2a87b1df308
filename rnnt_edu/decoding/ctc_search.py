"""CTC's prefix beam search: the forward algorithm over many label sequences at once."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from torch import Tensor

from .beams import Beam, Labels, best
from .checks import require_positive


class _Endings(NamedTuple):
    """A prefix's log-probability, split by how its paths end.

    The split decides what a repeat of the last label means: a new label after a blank, and the
    same one otherwise.
    """

    blank: float = -math.inf
    label: float = -math.inf

    @property
    def total(self) -> float:
        return float(np.logaddexp(self.blank, self.label))


def prefix_search(log_probs: Tensor, *, blank: int, width: int) -> Beam:
    """Cross the frames of `log_probs` (T, V), keeping the best `width` prefixes at each."""
    require_positive(width=width)
    beam: dict[Labels, _Endings] = {(): _Endings(blank=0.0)}
    for frame in log_probs.tolist():
        grown = _cross_frame(beam, frame, blank)
        kept = best({prefix: endings.total for prefix, endings in grown.items()}, width)
        beam = {prefix: grown[prefix] for prefix in kept}
    return {prefix: endings.total for prefix, endings in beam.items()}


def _cross_frame(
    beam: dict[Labels, _Endings], frame: list[float], blank: int
) -> dict[Labels, _Endings]:
    """Follow each prefix with each class of `frame` (V,), and add up paths that spell the same."""
    in_blank: dict[Labels, float] = {}
    in_label: dict[Labels, float] = defaultdict(lambda: -math.inf)
    labels = [v for v in range(len(frame)) if v != blank]
    for prefix, endings in beam.items():
        total = endings.total
        in_blank[prefix] = total + frame[blank]
        for v in labels:
            repeats = prefix[-1:] == (v,)
            if repeats:
                in_label[prefix] = np.logaddexp(in_label[prefix], endings.label + frame[v])
            longer, before = (*prefix, v), endings.blank if repeats else total
            in_label[longer] = np.logaddexp(in_label[longer], before + frame[v])
    return {
        prefix: _Endings(in_blank.get(prefix, -math.inf), in_label[prefix])
        for prefix in in_blank | in_label
    }
