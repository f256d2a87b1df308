"""SpecAugment (arXiv 1904.08779) for MFCCs: hide stretches of time and bands of frequency.

Hidden features become the training mean, which the encoder's normalisation turns into 0.
"""

import torch
from torch import Tensor

from .features import DIGIT_FEATURES, FeatureSettings, cepstrum, reconstructed_spectrogram

LONGEST_SHARE = 0.2  # of an utterance that one time mask may cover, so a short word survives


def mask_time(features: Tensor, lengths: Tensor, mean: Tensor, *, masks: int, most: int) -> Tensor:
    """Replace `masks` runs of up to `most` frames in each utterance by `mean` (coefficients,).

    `features` is (B, frames, coefficients), as is the result, and `lengths` is (B,).
    """
    longest = (LONGEST_SHARE * lengths).long().clamp(max=most)
    hidden = _random_runs(features.shape[1], lengths, longest, masks)
    return torch.where(hidden[..., None], mean, features)


def mask_frequency(
    features: Tensor,
    mean: Tensor,
    *,
    masks: int,
    most: int,
    settings: FeatureSettings = DIGIT_FEATURES,
) -> Tensor:
    """Flatten `masks` bands of up to `most` mel filters in features (B, frames, coefficients).

    An MFCC is not a frequency: each one is a cosine across the whole spectrum, so hiding some
    would disturb every frequency at once. So this rebuilds the spectrogram, sets the bands to that
    of `mean` (coefficients,), and takes the DCT again. A few cosines cannot draw sharp edges, and
    the result is a smooth dip towards the mean, which is shallow if the band is narrow.
    """
    filters = torch.full((len(features),), settings.mel_filters, device=features.device)
    hidden = _random_runs(settings.mel_filters, filters, filters.clamp(max=most), masks)
    deviation = reconstructed_spectrogram(features - mean, settings)
    return features - cepstrum(deviation * hidden[:, None], settings)


def _random_runs(size: int, lengths: Tensor, longest: Tensor, count: int) -> Tensor:
    """A mask (B, size) of `count` runs a row, of 0 to `longest` (B,), inside `lengths` (B,)."""
    draws = torch.rand(2, len(lengths), count, 1, device=lengths.device)
    width = (draws[0] * (longest[:, None, None] + 1)).long()
    start = (draws[1] * (lengths[:, None, None] - width + 1)).long()
    place = torch.arange(size, device=lengths.device)
    return ((start <= place) & (place < start + width)).any(dim=1)
