"""The multi-blank recipe: a transducer with big blanks, each of which skips several frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor

from ... import describe_multiblank, fused_multiblank_loss, multiblank_loss
from ...lattice.checks import check_number
from ...losses.checks import check_durations
from ...losses.multiblank.lattice import blank_classes
from ..corpora.corpus import Batch
from ..described import Described, describe_one
from ..moves import Move, Moves
from .recogniser import ModelSettings
from .transducer import JoinerInputs, Transducer


@dataclass(frozen=True, kw_only=True)
class MultiblankSettings(ModelSettings):
    """A transducer's sizes, and its big blanks."""

    big_blank_durations: tuple[int, ...] = (2, 4, 8)
    sigma: float = 0.05  # training's price for each arc, which makes big blanks worth using

    def __post_init__(self) -> None:
        check_durations("big_blank_durations", self.big_blank_durations, least=2)
        check_number("sigma", self.sigma)


@dataclass(frozen=True)
class MultiblankMoves(Moves):
    """The columns are the big blanks and then the vocabulary: ∅8 ∅4 ∅2 ∅ a b ...

    The loss counts big blanks down from the ordinary one, so the vocabulary moves up to make
    room: its class v is column `blank + v`.
    """

    big_blank_durations: tuple[int, ...]
    sigma: float

    @property
    def blank(self) -> int:
        return len(self.big_blank_durations)

    @property
    def columns(self) -> tuple[str, ...]:
        return *(f"∅{d}" for d in reversed(self.big_blank_durations)), *self.vocabulary.tokens

    @cached_property
    def table(self) -> tuple[Move, ...]:
        blanks = blank_classes(self.blank, self.big_blank_durations)
        return (
            *(Move(column, None, duration) for duration, column in blanks.items()),
            *(Move(self.blank + v, v, 0) for v in self.vocabulary.labels),
        )

    @property
    def loss_options(self) -> dict[str, Any]:
        return {
            "blank": self.blank,
            "big_blank_durations": self.big_blank_durations,
            "sigma": self.sigma,
            "reduction": "mean_volume",
        }

    def loss(
        self, logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor
    ) -> Tensor:
        columns = self.blank + targets
        return multiblank_loss(logits, columns, logit_lengths, target_lengths, **self.loss_options)

    def describe(self, logits: Tensor, labels: Sequence[int]) -> Described:
        """Without sigma, so that the weights are the model's probabilities."""
        return describe_one(
            describe_multiblank,
            logits,
            [self.blank + v for v in labels],
            blank=self.blank,
            big_blank_durations=self.big_blank_durations,
        )


class MultiblankTransducer(Transducer):
    """A transducer whose joiner has one more output for each big blank."""

    name = "multiblank"
    settings_type = MultiblankSettings
    settings: MultiblankSettings

    def make_moves(self) -> Moves:
        settings = self.settings
        return MultiblankMoves(self.vocabulary, settings.big_blank_durations, settings.sigma)

    def fused_loss(self, inputs: JoinerInputs, batch: Batch, logit_lengths: Tensor) -> Tensor:
        transcripts = self.moves.blank + batch.targets, logit_lengths, batch.target_lengths
        options = self.moves.loss_options
        return fused_multiblank_loss(*inputs, *transcripts, activation="relu", **options)
