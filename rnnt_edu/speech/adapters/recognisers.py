"""Hugging Face models as recognisers.

The big encoder is the front end, and runs once for a recording. What is left is the model's small
last part, so searching and aligning the same features again is cheap.
"""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from ...decoding.model import JoinerStep, PredictorStep
from ..corpora.corpus import Batch
from ..models.ctc import CTCRecogniser
from ..models.recogniser import Decoded, ModelSettings, Recogniser
from ..models.sizes import MAX_VALUES
from ..models.tdt import TDTSettings, TDTTransducer
from ..searches.transducer import greedy_batch
from .features import EncoderFeatures, UtteranceFeatures
from .loading import has_ctc_head, read_config, read_tokenizer, reading
from .parakeet import LSTMPredictor, SumJoiner
from .vocabulary import TokenizerVocabulary


def load_pretrained(name: str | Path, revision: str | None = None) -> "Pretrained":
    """A CTC or Parakeet TDT model, from its name on the hub or its folder."""
    front_end = EncoderFeatures.find(name, revision)
    config = read_config(front_end.name, front_end.revision)
    tdt = config.model_type == "parakeet_tdt"
    if not tdt and not has_ctc_head(config):
        raise ValueError(
            f"{name} is a {', '.join(config.architectures or ['model'])} with no CTC layer, so it "
            "cannot write text; to train one on it, use rnnt-edu train --manifest with --encoder"
        )
    tokenizer = read_tokenizer(front_end.name, front_end.revision)
    with reading(front_end.name, "tokenizer"):
        blank = config.blank_token_id if tdt else tokenizer.pad_token_id
        vocabulary = TokenizerVocabulary(tokenizer, classes=config.vocab_size, blank=blank)
    return (PretrainedTDT if tdt else PretrainedCTC)(vocabulary, front_end).eval()


class EachFrame(nn.Module):
    """What is left of an encoder when the features are its output: at most a linear layer."""

    stride = 1
    mean: Tensor

    def __init__(self, layer: nn.Module, width: int) -> None:
        super().__init__()
        self.layer, self.width = layer, width
        self.register_buffer("mean", torch.zeros(()))  # it tells the model's device and dtype

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self.layer(features[..., : self.width]), lengths


class Pretrained(Recogniser):
    """A recipe's methods on somebody else's networks.

    Those are copies, so that moving or training them leaves the shared front end alone.
    """

    def __init__(
        self,
        vocabulary: TokenizerVocabulary,
        front_end: EncoderFeatures,
        settings: ModelSettings,
        **networks: nn.Module,
    ) -> None:
        nn.Module.__init__(self)  # not the recipe's, which would build networks of its own
        self.vocabulary, self.feature_settings = cast(Any, vocabulary), cast(Any, front_end)
        self.settings, self.source = settings, front_end.name
        for name, network in networks.items():
            self.add_module(name, deepcopy(network))

    @property
    def stride(self) -> int:
        return EachFrame.stride

    def extra_repr(self) -> str:
        return repr(self.source)


class PretrainedCTC(Pretrained, CTCRecogniser):
    """A model of the wav2vec2 family, or Parakeet CTC."""

    def __init__(self, vocabulary: TokenizerVocabulary, front_end: EncoderFeatures) -> None:
        network = front_end.network
        head = network.model.ctc_head if network.parakeet else network.model.lm_head
        # Parakeet's is a convolution over one frame, which is a linear layer by another name.
        output = nn.Linear(front_end.coefficients, len(vocabulary), device="meta")
        weights = {"weight": head.weight.flatten(1), "bias": head.bias}
        output.requires_grad_(False).load_state_dict(weights, assign=True)
        encoder = EachFrame(nn.Identity(), front_end.coefficients)
        super().__init__(vocabulary, front_end, ModelSettings(), encoder=encoder, output=output)


class PretrainedTDT(Pretrained, TDTTransducer):
    """Parakeet TDT."""

    def __init__(self, vocabulary: TokenizerVocabulary, front_end: EncoderFeatures) -> None:
        front_end = UtteranceFeatures.like(front_end)
        model = front_end.network.model
        settings = TDTSettings(
            durations=tuple(model.config.durations),
            sigma=0.0,
            joiner_width=model.config.decoder_hidden_size,
        )
        super().__init__(
            vocabulary,
            front_end,
            settings,
            encoder=EachFrame(model.encoder_projector, model.encoder_projector.in_features),
            predictor=LSTMPredictor(model.decoder),
            joiner=SumJoiner(model.joint),
        )
        self.moves = self.make_moves()

    def search_parts(self) -> tuple[PredictorStep, JoinerStep]:
        return cast(LSTMPredictor, self.predictor).step, self.joiner

    def decode(self, features: Tensor) -> Decoded:
        return self.decode_batch([features])[0]

    @torch.no_grad()
    def decode_batch(self, features: Sequence[Tensor]) -> list[Decoded]:
        """Greedy search as Parakeet's makers run it, where a move may pass the last frame."""
        owners: list[int] = []
        encoded: list[Tensor] = []
        for owner, frames in enumerate(features):
            whole = self.encode(frames)
            encoded += whole.split([len(part) for part in self.utterances(frames)])
            owners += [owner] * (len(encoded) - len(owners))
        words: list[list[str]] = [[] for _ in features]
        steps = [0] * len(features)
        for owner, result in zip(owners, greedy_batch(self, encoded, overshoot=True)):
            words[owner] += result.text.split()
            steps[owner] += result.decode_steps
        return [Decoded(" ".join(said), count) for said, count in zip(words, steps)]

    def utterances(self, features: Tensor) -> tuple[Tensor, ...]:
        """The parts of a long recording's features. A search should start afresh on each."""
        return UtteranceFeatures.split(features)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        self._check_size(*batch.features.shape[:2], U=batch.targets.shape[1])
        return super().forward(batch)

    def lattice_logits(self, features: Tensor, labels: Sequence[int]) -> Tensor:
        self._check_size(1, len(features), U=len(labels))
        return super().lattice_logits(features, labels)

    def _check_size(self, *sizes: int, U: int) -> None:
        """With thousands of classes, a minute of speech would already take gigabytes."""
        shape = torch.Size((*sizes, U + 1, len(self.moves.columns)))
        if shape.numel() > MAX_VALUES:
            raise ValueError(
                f"the lattice's logits {tuple(shape)} would take {shape.numel() / 250e3:,.0f} MB, "
                f"and the limit is {MAX_VALUES / 250e3:,.0f} MB, or about 20 s of speech in all; "
                "take a shorter part. decode and force_align have no such limit"
            )
