"""What a transducer's output columns mean: the moves out of a node.

A model's loss, its lattice and its greedy search all read one `Moves` object, so training and
decoding cannot disagree about which column skips how many frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from torch import Tensor

from .. import describe_rnnt, rnnt_loss
from .corpora.vocabulary import Vocabulary
from .described import Described, describe_one

REDUCTION = "mean_volume"  # for each label, so long and short batches weigh the same


class Move(NamedTuple):
    """One way out of a node."""

    token: int  # the column that scores it
    label: int | None  # what it writes, as the vocabulary numbers it; None for a blank
    duration: int  # the frames that it consumes
    duration_column: int | None = None  # a second column that scores it, in TDT

    def log_prob(self, log_probs: Sequence[float]) -> float:
        """Its log-probability, given one for each column."""
        columns = self.token, self.duration_column
        return sum(log_probs[column] for column in columns if column is not None)

    def fits(self, frames_left: int) -> bool:
        """No move may overshoot the last frame, and only a blank may end a path."""
        return self.duration <= frames_left if self.label is None else self.duration < frames_left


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
