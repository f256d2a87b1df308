"""The token-and-duration recipe: a transducer that also predicts how many frames to skip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ... import describe_tdt, fused_tdt_loss, tdt_loss
from ...lattice.checks import check_number
from ...losses.checks import check_durations
from ..corpora.corpus import Batch
from ..described import Described, describe_one
from ..moves import Move, Moves
from .recogniser import ModelSettings
from .transducer import JoinerInputs, Transducer


@dataclass(frozen=True, kw_only=True)
class TDTSettings(ModelSettings):
    """A transducer's sizes, and the durations that it chooses among."""

    durations: tuple[int, ...] = (0, 1, 2, 3, 4)
    sigma: float = 0.05  # training's price for each arc, which makes long durations worth using

    def __post_init__(self) -> None:
        check_durations("durations", self.durations, least=0)
        check_number("sigma", self.sigma)
        if 1 not in self.durations:
            raise ValueError(
                f"durations is {list(self.durations)}; expected it to include 1, "
                "or a search could be stranded on the last frame"
            )


@dataclass(frozen=True)
class TDTMoves(Moves):
    """The columns are the vocabulary and then the durations: ∅ a b ... +0 +1 +2 ...

    A move is a token together with a duration.
    """

    durations: tuple[int, ...]
    sigma: float

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.vocabulary.tokens, *(f"+{d}" for d in self.durations)

    @cached_property
    def table(self) -> tuple[Move, ...]:
        columns = list(enumerate(self.durations, start=len(self.vocabulary)))
        return (
            # A blank of duration 0 would go nowhere.
            *(Move(self.blank, None, d, column) for column, d in columns if d > 0),
            *(Move(v, v, d, column) for v in self.vocabulary.labels for column, d in columns),
        )

    def log_probs(self, logits: Tensor) -> Tensor:
        """Tokens and durations each have a softmax of their own."""
        parts = logits.split([len(self.vocabulary), len(self.durations)], dim=-1)
        return torch.cat([part.log_softmax(dim=-1) for part in parts], dim=-1)

    @property
    def loss_options(self) -> dict[str, Any]:
        return {
            "blank": self.blank,
            "durations": self.durations,
            "sigma": self.sigma,
            "reduction": "mean_volume",
            # Without duration 0, fast speech can have more labels than frames.
            "zero_infinity": 0 not in self.durations,
        }

    def loss(
        self, logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor
    ) -> Tensor:
        return tdt_loss(logits, targets, logit_lengths, target_lengths, **self.loss_options)

    def describe(self, logits: Tensor, labels: Sequence[int]) -> Described:
        """Without sigma, so that the weights are the model's probabilities."""
        return describe_one(
            describe_tdt, logits, labels, blank=self.blank, durations=self.durations
        )


class TDTTransducer(Transducer):
    """A transducer whose joiner has one more output for each duration."""

    name = "tdt"
    settings_type = TDTSettings
    settings: TDTSettings

    def make_moves(self) -> Moves:
        return TDTMoves(self.vocabulary, self.settings.durations, self.settings.sigma)

    def fused_loss(self, inputs: JoinerInputs, batch: Batch, logit_lengths: Tensor) -> Tensor:
        transcripts = batch.targets, logit_lengths, batch.target_lengths
        return fused_tdt_loss(*inputs, *transcripts, activation="relu", **self.moves.loss_options)

    def frames_needed(self, text: str) -> int:
        """Without duration 0, each label takes a frame, and so does the final blank."""
        if 0 in self.settings.durations:
            return super().frames_needed(text)
        return len(self.vocabulary.encode(text)) + 1
