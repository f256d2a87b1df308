"""The boundary-aware transducer (arXiv 2305.11571): CIF says where the band goes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ... import cif, cif_band, ctc_loss, smoothed_cross_entropy
from ...lattice.checks import check_integer, check_number
from ...losses.reduction import reduce
from ..corpora.corpus import Batch
from ..corpora.features import FeatureSettings
from ..corpora.masking import mask_frequency, mask_time
from ..corpora.vocabulary import Vocabulary
from ..moves import REDUCTION
from ..networks import zero_padding
from .banded import BandedTransducer
from .terms import with_total
from .transducer import RNNTSettings

TERMS = ("transducer", "quantity", "cif", "ctc", "lm")


@dataclass(frozen=True, kw_only=True)
class BATSettings(RNNTSettings):
    """The band's radii, the five terms' weights, and what training does against overfitting."""

    below: int = 5  # rows of the band under the CIF position
    above: int = 5  # and from it upwards
    transducer_weight: float = 1.0
    quantity_weight: float = 1.0
    cif_weight: float = 1.0
    ctc_weight: float = 0.3
    lm_weight: float = 0.1
    fastemit_lambda: float = 0.01
    smoothing: float = 0.1  # of both cross-entropies
    ctc_dropout: float = 0.1
    time_masks: int = 2
    time_mask_frames: int = 3  # the most feature frames in one mask
    frequency_masks: int = 2
    frequency_mask_filters: int = 12  # the most mel filters in one mask

    def __post_init__(self) -> None:
        super().__post_init__()
        masks = "time_masks", "time_mask_frames", "frequency_masks", "frequency_mask_filters"
        for name in ("below", "above", *masks):
            check_number(name, check_integer(name, getattr(self, name)), low=0)
        check_number("below + above", self.below + self.above, low=1)
        check_number("smoothing", self.smoothing, low=0, high=1)
        check_number("ctc_dropout", self.ctc_dropout, low=0, high=1)
        for term, weight in self.term_weights().items():
            check_number(f"{term}_weight", weight, low=0)
        if not any(self.term_weights().values()):
            raise ValueError("every term's weight is 0; expected at least one above 0")

    def term_weights(self) -> dict[str, float]:
        """Each term's weight in the loss, by the term's name."""
        return {term: getattr(self, f"{term}_weight") for term in TERMS}


class CIFWeights(nn.Module):
    """Encoded frames (B, T, width) -> how much of a label each holds (B, T), from 0 to 1."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.neighbours = nn.Conv1d(width, width, 3, padding=1, groups=width)
        self.output = nn.Linear(width, 1)

    def forward(self, encoded: Tensor, lengths: Tensor) -> Tensor:
        """Frames from `lengths` (B,) on get weight 0."""
        x = zero_padding(encoded, lengths)
        x = F.relu(x + self.neighbours(x.mT).mT)
        return zero_padding(self.output(x).sigmoid(), lengths)[..., 0]


class CIFAlignment(NamedTuple):
    """How CIF spreads one utterance's labels over its frames."""

    weights: Tensor  # (T,) as the network gives them, unscaled
    position: Tensor  # (T,) the labels so far, frame t included
    tokens: int  # how many fire


class BoundaryAwareTransducer(BandedTransducer):
    """A transducer with a CIF weight network and three small classifiers, all only for training."""

    name = "bat"
    settings_type = BATSettings
    settings: BATSettings

    def __init__(self, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary, **options)
        sizes, V = self.settings, len(vocabulary)
        self.cif_weights = CIFWeights(sizes.encoder_width)
        self.cif_output = nn.Linear(sizes.encoder_width, V)
        self.ctc_dropout = nn.Dropout(sizes.ctc_dropout)
        self.ctc_output = nn.Linear(sizes.encoder_width, V)
        self.lm_output = nn.Linear(sizes.predictor_width, V)

    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """The weighted sum "loss", and its five `TERMS`, each divided by the batch's labels."""
        settings, labels = self.settings, batch.target_lengths
        features = self.augment(batch) if self.training else batch.features
        encoded, frames = self.encoder(features, batch.feature_lengths)  # which normalises them
        predicted = self.predictor(batch.targets)
        weights = self.cif_weights(encoded, frames)
        embeddings, _, position = cif(encoded, weights, frames, labels)
        # The loss ignores this extra step. It affects only rounding, which a seed's results follow.
        embeddings = F.pad(embeddings, (0, 0, 0, 1))
        band = cif_band(position, frames, labels, below=settings.below, above=settings.above)
        terms = {
            "transducer": self.band_loss(encoded, predicted, band, frames, batch),
            # CIF rescales the weights to fit the transcript, so only this term sets their scale.
            "quantity": reduce((weights.sum(1) - labels).abs(), labels.cpu().numpy(), REDUCTION),
            # A band has no gradient, so this is the term that teaches the weights where to be.
            "cif": self._cross_entropy(self.cif_output(embeddings), batch),
            "ctc": self._ctc(encoded, frames, batch),
            # Row u of the predictor has seen u labels, and is asked for the next.
            "lm": self._cross_entropy(self.lm_output(predicted), batch),
        }
        return with_total(terms, settings.term_weights())

    def augment(self, batch: Batch) -> Tensor:
        """The batch's features (B, frames, coefficients) under new frequency and time masks."""
        settings, mean, features = self.settings, self.encoder.mean, batch.features
        if isinstance(self.feature_settings, FeatureSettings):  # only MFCCs have frequencies
            features = mask_frequency(
                features,
                mean,
                masks=settings.frequency_masks,
                most=settings.frequency_mask_filters,
                settings=self.feature_settings,
            )
        masks, most = settings.time_masks, settings.time_mask_frames
        return mask_time(features, batch.feature_lengths, mean, masks=masks, most=most)

    @torch.no_grad()
    def cif_alignment(self, features: Tensor, text: str | None = None) -> CIFAlignment:
        """CIF's view of features (frames, coefficients).

        With `text`, the position is scaled to end at its length, as in training.
        """
        encoded = self.encode(features)[None]
        frames = torch.tensor([encoded.shape[1]], device=self.device)
        weights = self.cif_weights(encoded, frames)
        labels = None if text is None else [len(self.vocabulary.encode(text))]
        _, counts, position = cif(encoded, weights, frames, labels)
        return CIFAlignment(weights[0], position[0], int(counts[0]))

    def _cross_entropy(self, logits: Tensor, batch: Batch) -> Tensor:
        transcripts = batch.targets, batch.target_lengths
        smoothing = self.settings.smoothing
        return smoothed_cross_entropy(
            logits, *transcripts, smoothing=smoothing, reduction=REDUCTION
        )

    def _ctc(self, encoded: Tensor, frames: Tensor, batch: Batch) -> Tensor:
        return ctc_loss(
            self.ctc_output(self.ctc_dropout(encoded)),
            batch.targets,
            frames,
            batch.target_lengths,
            blank=self.vocabulary.blank,
            reduction=REDUCTION,
            zero_infinity=True,  # fast speech can have too few frames for CTC
        )
