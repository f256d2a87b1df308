"""The RNN-T recipe: encoder, predictor and joiner, trained on the sum over all alignments."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, cast

import torch
from torch import Tensor

from ... import fused_rnnt_loss
from ...decoding.model import JoinerStep, PredictorStep, State
from ...lattice.checks import check_number
from ..corpora.corpus import Batch
from ..corpora.vocabulary import Vocabulary
from ..described import Described
from ..moves import Moves
from ..networks import Joiner, Predictor
from ..searches.transducer import MAX_SYMBOLS, greedy_batch
from .recogniser import Decoded, ModelSettings, Recogniser

JoinerInputs = tuple[Tensor, Tensor, Tensor, Tensor]  # both sides; the last layer's weight and bias


@dataclass(frozen=True, kw_only=True)
class RNNTSettings(ModelSettings):
    """A transducer's sizes, and two ways for training to favour early labels."""

    fastemit_lambda: float = 0.0
    delay_penalty: float = 0.0

    def __post_init__(self) -> None:
        check_number("fastemit_lambda", self.fastemit_lambda, low=0)
        check_number("delay_penalty", self.delay_penalty)


class Transducer(Recogniser):
    """A small transducer. It takes the arguments of `Recogniser`."""

    name = "rnnt"
    settings_type: ClassVar[type[ModelSettings]] = RNNTSettings
    default_steps = 700

    def __init__(
        self, vocabulary: Vocabulary, *, settings: ModelSettings | None = None, **options: Any
    ) -> None:
        if type(settings) is ModelSettings and self.settings_type is RNNTSettings:
            settings = RNNTSettings(**asdict(settings))  # sizes alone describe a plain RNN-T
        super().__init__(vocabulary, settings=settings, **options)
        sizes, V = self.settings, len(vocabulary)
        self.moves = self.make_moves()
        self.predictor = Predictor(
            V, width=sizes.predictor_width, context=sizes.context, blank=vocabulary.blank
        )
        self.joiner = Joiner(
            sizes.encoder_width,
            sizes.predictor_width,
            width=sizes.joiner_width,
            classes=len(self.moves.columns),
        )

    def make_moves(self) -> Moves:
        """What the joiner's outputs mean. A recipe with other arcs overrides only this."""
        settings = cast(RNNTSettings, self.settings)
        return Moves(
            self.vocabulary,
            fastemit_lambda=settings.fastemit_lambda,
            delay_penalty=settings.delay_penalty,
        )

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits (B, T, U+1, columns) for every frame and label prefix, and their lengths (B,)."""
        encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
        predicted = self.predictor(batch.targets)
        return self.joiner(encoded[:, :, None], predicted[:, None]), logit_lengths

    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """The negative log-likelihood for each label, so long and short batches weigh the same."""
        if self.settings.fused:
            encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
            joiner, predicted = self.joiner, self.predictor(batch.targets)
            sides = joiner.from_encoder(encoded), joiner.from_predictor(predicted)
            inputs = *sides, joiner.output.weight, joiner.output.bias
            return {"loss": self.fused_loss(inputs, batch, logit_lengths)}
        logits, logit_lengths = self(batch)
        return {"loss": self.moves.loss(logits, batch.targets, logit_lengths, batch.target_lengths)}

    def fused_loss(self, inputs: JoinerInputs, batch: Batch, logit_lengths: Tensor) -> Tensor:
        """`moves.loss`, but never holding the logits. A recipe with other arcs has its own."""
        if type(self.moves) is not Moves:
            raise TypeError(f"the {self.name} recipe has no fused loss")
        transcripts = batch.targets, logit_lengths, batch.target_lengths
        return fused_rnnt_loss(*inputs, *transcripts, activation="relu", **self.moves.loss_options)

    def search_parts(self) -> tuple[PredictorStep, JoinerStep]:
        """The predictor and joiner as `rnnt_edu.decoding` calls them. Labels are `moves.columns`.

        The predictor's state is its window of the last few labels.
        """
        classes = torch.tensor(self.moves.classes, device=self.device)

        def predictor(labels: Tensor, state: State | None) -> tuple[Tensor, State]:
            newest = classes[labels][:, None]
            before = state[0] if state else newest.expand(-1, self.predictor.context)
            window = torch.cat([before[:, 1:], newest], dim=1)
            return self.predictor.embed(window), (window,)

        return predictor, self.joiner

    @torch.no_grad()
    def decode(self, features: Tensor) -> Decoded:
        (result,) = greedy_batch(self, [self.encode(features)])
        return Decoded.tidy(result.text, result.decode_steps)

    def frames_needed(self, text: str) -> int:
        """The lattice allows any number of labels in a frame, but the searches do not."""
        return -(-len(self.vocabulary.encode(text)) // MAX_SYMBOLS)

    @property
    def node_values(self) -> int:
        return self.settings.joiner_width + len(self.moves.columns)

    def describe(self, features: Tensor, labels: Sequence[int]) -> Described:
        return self.moves.describe(self.lattice_logits(features, labels), labels)

    def lattice_logits(self, features: Tensor, labels: Sequence[int]) -> Tensor:
        """Features (frames, coefficients) and U labels -> logits (T, U+1, columns)."""
        targets = torch.tensor([labels], dtype=torch.int64, device=self.device)
        return self.joiner(self.encode(features)[:, None], self.predictor(targets))
