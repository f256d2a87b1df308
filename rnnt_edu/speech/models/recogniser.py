"""What every recipe provides, so that one loop trains them all and one file format stores them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from ...lattice import Inspection, inspect_logits
from ..corpora.corpus import Batch
from ..corpora.features import DIGIT_FEATURES, FrontEnd
from ..corpora.vocabulary import Vocabulary
from ..described import Described
from ..networks import Encoder
from .terms import label_share


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """The sizes of the networks. A recipe with more to remember subclasses this."""

    encoder_width: int = 96
    dilations: tuple[int, ...] = (1, 2, 4, 1)
    causal: bool = False  # whether the encoder does without look-ahead, as a streaming one must
    predictor_width: int = 32
    context: int = 2  # how many labels the predictor sees
    joiner_width: int = 48
    fused: bool = False  # whether rnnt, multiblank and tdt train with their fused losses


class Decoded(NamedTuple):
    """A recogniser's answer for one utterance."""

    text: str
    decode_steps: int | None = None  # joiner evaluations, which only a transducer has

    @classmethod
    def tidy(cls, text: str, decode_steps: int | None = None) -> "Decoded":
        """With one space between words and none around them, wherever the model heard pauses."""
        return cls(" ".join(text.split()), decode_steps)


class Recogniser(nn.Module, ABC):
    """An encoder, with a way to train it and a way to decode from it."""

    name: ClassVar[str]  # as in `rnnt-edu train --loss NAME`
    settings_type: ClassVar[type[ModelSettings]] = ModelSettings
    default_steps: ClassVar[int]

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        settings: ModelSettings | None = None,
        feature_settings: FrontEnd = DIGIT_FEATURES,
    ) -> None:
        super().__init__()
        self.vocabulary, self.feature_settings = vocabulary, feature_settings
        self.settings = settings or self.settings_type()
        if not isinstance(self.settings, self.settings_type):
            raise TypeError(
                f"settings is a {type(settings).__name__}; "
                f"expected a {self.settings_type.__name__} for {self.name}"
            )
        self.encoder = Encoder(
            feature_settings.coefficients,
            width=self.settings.encoder_width,
            dilations=self.settings.dilations,
            causal=self.settings.causal,
            stride=self.stride,
        )

    @abstractmethod
    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """Named scalar terms. Training minimises "loss" and records the others.

        `step` counts the updates so far, for recipes that warm up. In evaluation it is None.
        """

    @abstractmethod
    def decode(self, features: Tensor) -> Decoded:
        """Transcribe one utterance's features (frames, coefficients) with the usual search."""

    def describe(self, features: Tensor, labels: Sequence[int]) -> Described:
        """The lattice for one utterance's features and U labels, in a recipe that has one."""
        raise TypeError(f"a {self.name} model has no lattice")

    def inspect(self, features: Tensor, labels: Sequence[int]) -> Inspection:
        """That lattice, ready for any question."""
        return inspect_logits(*self.describe(features, labels))[0]

    def share(self, terms: dict[str, Tensor], piece: Tensor, whole: Tensor) -> dict[str, Tensor]:
        """Scale the `loss` of one piece of a batch, so that the pieces add up to the batch's.

        `piece` and `whole` are target lengths. This suits terms that are means over the labels.
        """
        share = label_share(piece, whole)
        return {name: share * term for name, term in terms.items()}

    def frames_needed(self, text: str) -> int:
        """The fewest lattice frames in which this model can write `text`."""
        return 1

    @property
    def stride(self) -> int:
        """How many feature frames make one lattice frame."""
        return 2

    @property
    def node_values(self) -> int:
        """About how many numbers training keeps for each pair of a frame and a label."""
        return 16  # a few arcs, with their sums and occupancies

    @property
    def device(self) -> torch.device:
        return self.encoder.mean.device

    @property
    def frame_seconds(self) -> float:
        """The time from one lattice frame to the next. Frame t is centred on t times this."""
        return self.encoder.stride * self.feature_settings.frame_seconds

    def encode(self, features: Tensor) -> Tensor:
        """One utterance's features (frames, coefficients) -> (T, encoder_width)."""
        coefficients = self.feature_settings.coefficients
        if features.dim() != 2 or len(features) == 0 or features.shape[1] != coefficients:
            raise ValueError(
                f"features has shape {tuple(features.shape)}; "
                f"expected (frames, {coefficients}) with at least one frame"
            )
        if not features.isfinite().all():
            raise ValueError("features holds NaN or infinity; expected finite numbers")
        lengths = torch.tensor([len(features)], device=self.device)
        encoded, _ = self.encoder(features[None].to(self.encoder.mean), lengths)
        return encoded[0]
