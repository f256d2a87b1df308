"""The CTC recipe: the encoder and one linear layer, with no memory of what has been written."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from ... import ctc_loss, describe_ctc
from ..corpora.corpus import Batch
from ..corpora.projection import ProjectedFeatures
from ..corpora.vocabulary import Vocabulary
from ..described import Described, describe_one
from ..searches.ctc import ctc_greedy_search
from .recogniser import Decoded, Recogniser


class CTCRecogniser(Recogniser):
    """A small CTC model. It takes the arguments of `Recogniser`."""

    name = "ctc"
    default_steps = 1400

    def __init__(self, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary, **options)
        self.output = nn.Linear(self.settings.encoder_width, len(vocabulary))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits (B, T, V) and their lengths (B,)."""
        encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
        return self.output(encoded), logit_lengths

    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """The negative log-likelihood for each label."""
        logits, logit_lengths = self(batch)
        loss = ctc_loss(
            logits,
            batch.targets,
            logit_lengths,
            batch.target_lengths,
            blank=self.vocabulary.blank,
            reduction="mean_volume",
            zero_infinity=True,  # a quick "three" can have fewer frames than the six that it needs
        )
        return {"loss": loss}

    def decode(self, features: Tensor) -> Decoded:
        return Decoded.tidy(ctc_greedy_search(self.log_probs(features), self.vocabulary).text)

    def frames_needed(self, text: str) -> int:
        """One for each label, and one for the blank that separates each repeat."""
        labels = self.vocabulary.encode(text)
        return len(labels) + sum(a == b for a, b in pairwise(labels))

    @property
    def stride(self) -> int:
        """A pretrained encoder bunches a word's letters together, and each still needs a frame."""
        return 1 if isinstance(self.feature_settings, ProjectedFeatures) else 2

    @torch.no_grad()
    def log_probs(self, features: Tensor) -> Tensor:
        """One utterance's features (frames, coefficients) -> (T, V), as the searches need it."""
        return self.output(self.encode(features)).log_softmax(dim=-1)

    def describe(self, features: Tensor, labels: Sequence[int]) -> Described:
        log_probs = self.log_probs(features)
        return describe_one(describe_ctc, log_probs, labels, blank=self.vocabulary.blank)
