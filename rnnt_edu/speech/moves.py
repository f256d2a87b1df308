"""What a transducer's output columns mean: the moves out of a node.

A model's loss, its lattice and its searches all read one `Moves` object, so training and
decoding cannot disagree about which column skips how many frames.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from torch import Tensor

from .. import describe_rnnt, rnnt_loss
from ..decoding.arcs import Arcs, Way
from .corpora.vocabulary import Vocabulary
from .described import Described, describe_one

REDUCTION = "mean_volume"  # for each label, so long and short batches weigh the same


class Move(NamedTuple):
    """One way out of a node."""

    token: int  # the column that scores it
    label: int | None  # what it writes, as the vocabulary numbers it; None for a blank
    duration: int  # the frames that it consumes
    duration_column: int | None = None  # a second column that scores it, in TDT


@dataclass(frozen=True)
class Moves:
    """RNN-T's moves: a blank consumes one frame and a label none. Columns are the V classes."""

    vocabulary: Vocabulary
    fastemit_lambda: float = field(default=0.0, kw_only=True, repr=False)
    delay_penalty: float = field(default=0.0, kw_only=True, repr=False)

    @property
    def blank(self) -> int:
        """The column of the ordinary blank."""
        return self.vocabulary.blank

    @property
    def columns(self) -> tuple[str, ...]:
        """A visible name for each of the joiner's outputs."""
        return self.vocabulary.tokens

    @cached_property
    def table(self) -> tuple[Move, ...]:
        """Every move."""
        return Move(self.blank, None, 1), *(Move(v, v, 0) for v in self.vocabulary.labels)

    @cached_property
    def classes(self) -> tuple[int, ...]:
        """For each column, the vocabulary's class: a label, or else the blank."""
        labels = {move.token: move.label for move in self.table if move.label is not None}
        return tuple(labels.get(v, self.vocabulary.blank) for v in range(len(self.columns)))

    @cached_property
    def arcs(self) -> Arcs:
        """The table as the searches read it, with all the labels of one duration together."""
        counts = Counter(
            Way(move.token if move.label is None else None, move.duration, move.duration_column)
            for move in self.table
        )
        labels = {move.token for move in self.table if move.label is not None}
        if any(way.blank is None and count != len(labels) for way, count in counts.items()):
            raise ValueError("table's labels differ in their durations; expected the same for all")
        ways = tuple(sorted(counts, key=lambda way: way.blank is None))
        timing = {way.duration_column for way in ways} - {None}
        return Arcs(self.blank, ways, self.log_probs, len(timing))

    @property
    def loss_options(self) -> dict[str, Any]:
        """What training passes to `rnnt_loss`, or to `pruned_loss` on a band."""
        return {
            "blank": self.blank,
            "fastemit_lambda": self.fastemit_lambda,
            "delay_penalty": self.delay_penalty,
            "reduction": REDUCTION,
        }

    def log_probs(self, logits: Tensor) -> Tensor:
        """Normalise logits (..., columns)."""
        return logits.log_softmax(dim=-1)

    def loss(
        self, logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor
    ) -> Tensor:
        """The loss for each label, from logits (B, T, U+1, columns) and the vocabulary's labels."""
        batch = logits, targets, logit_lengths, target_lengths
        return rnnt_loss(*batch, **self.loss_options)

    def describe(self, logits: Tensor, labels: Sequence[int]) -> Described:
        """One utterance's lattice, from logits (T, U+1, columns) and the vocabulary's labels."""
        return describe_one(describe_rnnt, logits, labels, blank=self.blank)
