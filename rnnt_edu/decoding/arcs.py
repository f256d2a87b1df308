"""The ways out of a transducer's node. RNN-T, multi-blank and TDT differ in nothing else."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..lattice.checks import check_integer
from ..losses.checks import check_durations
from ..losses.multiblank.lattice import blank_classes
from ..losses.tdt.lattice import check_blank_can_move


class Way(NamedTuple):
    """One blank's arc, or the arcs of all the labels that have one duration."""

    blank: int | None  # the blank's column, or None for the labels
    duration: int
    duration_column: int | None = None  # a second column that scores it, in TDT

    @property
    def frames_needed(self) -> int:
        """No arc may pass the last frame, and only a blank may end a path."""
        return self.duration + (self.blank is None)


class Arcs(NamedTuple):
    """What the columns of a joiner's logits mean."""

    blank: int  # the ordinary one
    ways: tuple[Way, ...]  # blanks first, so that they win ties
    normalise: Callable[[Tensor], Tensor]  # logits (N, columns) -> log-probabilities
    duration_columns: int = 0  # they come last

    def label_mask(self, columns: int) -> np.ndarray:
        """(columns,) 0 for a label, and -inf for a blank or a duration."""
        mask = np.zeros(columns, np.float32)
        mask[[way.blank for way in self.ways if way.blank is not None]] = -np.inf
        mask[columns - self.duration_columns :] = -np.inf
        return mask

    def overshooting(self) -> "Arcs":
        """With one more way for TDT: a blank that is given duration 0 goes on by one frame."""
        still = [way for way in self.ways if way.duration == 0 and way.duration_column is not None]
        nudged = [Way(self.blank, 1, way.duration_column) for way in still]
        return self._replace(ways=(*nudged, *self.ways))


def arcs_for(blank: int, big_blank_durations: Sequence[int], durations: Sequence[int]) -> Arcs:
    """The arcs of the loss that has these options."""
    if check_integer("blank", blank) < 0:
        raise ValueError(
            f"blank is {blank}; expected its class, from 0 up, since the predictor starts from it"
        )
    blanks = blank_classes(blank, big_blank_durations)
    durations = check_durations("durations", durations, least=0)
    if not durations:
        ways = *(Way(column, d) for d, column in blanks.items()), Way(None, 0)
        return Arcs(blank, ways, partial(torch.log_softmax, dim=-1))
    if len(blanks) > 1:
        raise ValueError(
            "got both big_blank_durations and durations; a model is multi-blank or TDT, not both"
        )
    check_blank_can_move(durations)
    columns = list(enumerate(durations, start=-len(durations)))
    ways = (
        *(Way(blank, d, column) for column, d in columns if d > 0),  # 0 would go nowhere
        *(Way(None, d, column) for column, d in columns),
    )
    return Arcs(blank, ways, partial(tdt_log_probs, durations=len(durations)), len(durations))


def tdt_log_probs(logits: Tensor, durations: int) -> Tensor:
    """The tokens have a softmax, and the last `durations` columns have their own."""
    parts = logits[..., :-durations], logits[..., -durations:]
    return torch.cat([part.log_softmax(dim=-1) for part in parts], dim=-1)
