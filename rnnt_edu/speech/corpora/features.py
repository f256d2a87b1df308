"""The front end: audio samples to mel-frequency cepstral coefficients (MFCCs), and part way back.

samples -> power spectrum -> mel filters -> decibels -> first few DCT coefficients
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor


class FrontEnd(Protocol):
    """A model's way from audio to its features: MFCCs, or a pretrained encoder's output."""

    @property
    def sample_rate(self) -> int: ...

    @property
    def coefficients(self) -> int:
        """How many numbers a frame has."""

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next."""

    @property
    def least_seconds(self) -> float:
        """The shortest audio that gives a frame."""

    def features(self, samples: Tensor) -> Tensor:
        """Mono samples (N,) at `sample_rate` -> (frames, coefficients)."""


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """How audio becomes features. The defaults are those of the packaged digit recordings."""

    sample_rate: int = 8000
    window: int = 400  # samples
    hop: int = 200  # samples
    mel_filters: int = 128
    coefficients: int = 13
    floor_db: float = 80.0  # how far below the clip's peak the spectrum is cut off

    @property
    def frame_seconds(self) -> float:
        """The time from one feature frame to the next. Frame i is centred on i times this."""
        return self.hop / self.sample_rate

    @property
    def least_seconds(self) -> float:
        return self.window / self.sample_rate

    def features(self, samples: Tensor) -> Tensor:
        return mfcc(samples, self)


DIGIT_FEATURES = FeatureSettings()
BLOCK_FRAMES = 8192


def mel_spectrogram(samples: Tensor, settings: FeatureSettings = DIGIT_FEATURES) -> Tensor:
    """Mono samples (N,) in [-1, 1] at `settings.sample_rate` -> decibels (frames, mel_filters)."""
    return torch.cat(list(_mel_blocks(samples, settings)))


def mfcc(samples: Tensor, settings: FeatureSettings = DIGIT_FEATURES) -> Tensor:
    """Mono samples (N,) -> features (frames, coefficients), where frames = 1 + N // hop."""
    return torch.cat([cepstrum(block, settings) for block in _mel_blocks(samples, settings)])


def _mel_blocks(samples: Tensor, settings: FeatureSettings) -> Iterator[Tensor]:
    """The mel spectrogram, in blocks of frames. An hour's spectrum would take gigabytes."""
    if samples.dim() != 1 or len(samples) <= settings.window // 2:
        raise ValueError(
            f"samples has shape {tuple(samples.shape)}; "
            f"expected one channel of more than {settings.window // 2} samples"
        )
    if not samples.is_floating_point():
        raise TypeError(f"samples has dtype {samples.dtype}; expected floats in [-1, 1]")
    # The floor follows the whole clip's peak, so the later blocks are computed twice.
    starts = range(
        BLOCK_FRAMES, 1 + (len(samples) - settings.window % 2) // settings.hop, BLOCK_FRAMES
    )
    first = _decibels(samples, 0, settings)
    peak = max([first.max(), *(_decibels(samples, start, settings).max() for start in starts)])
    yield first.clamp(min=peak - settings.floor_db)
    for start in starts:
        yield _decibels(samples, start, settings).clamp(min=peak - settings.floor_db)


def _decibels(samples: Tensor, start: int, settings: FeatureSettings) -> Tensor:
    """The block of frames from `start` on, with no floor."""
    hop, window = settings.hop, torch.hann_window(settings.window, device=samples.device)
    # The transform pads each end, which spoils the frames there, so it is given some to spare.
    spare = math.ceil(settings.window / hop)
    before = min(start, spare)
    piece = samples[(start - before) * hop : (start + BLOCK_FRAMES + spare) * hop].float()
    spectrum = torch.stft(piece, settings.window, hop, window=window, return_complex=True)
    power = spectrum[:, before : before + BLOCK_FRAMES].abs().square().T
    return 10 * (power @ _mel_filters(settings).to(power)).clamp(min=1e-10).log10()


def cepstrum(decibels: Tensor, settings: FeatureSettings = DIGIT_FEATURES) -> Tensor:
    """Decibels (frames, mel_filters) -> features (frames, coefficients), by the DCT."""
    return decibels @ _cosine_basis(settings).to(decibels)


def reconstructed_spectrogram(
    features: Tensor, settings: FeatureSettings = DIGIT_FEATURES
) -> Tensor:
    """Features (frames, coefficients) -> decibels (frames, mel_filters).

    This is the mel spectrogram smoothed along frequency. The dropped coefficients held the
    harmonics of the voice's pitch; the formants remain.
    """
    return features @ _cosine_basis(settings).to(features).T


def mel_frequencies(settings: FeatureSettings = DIGIT_FEATURES) -> Tensor:
    """The centre of each mel filter in hertz (mel_filters,), to label a spectrogram's axis."""
    return _filter_corners(settings)[1:-1]


def _filter_corners(settings: FeatureSettings) -> Tensor:
    """Frequencies from 0 to half the sample rate, evenly spaced on HTK's mel scale."""
    highest = 2595 * math.log10(1 + settings.sample_rate / 2 / 700)
    mels = torch.linspace(0, highest, settings.mel_filters + 2, dtype=torch.float64)
    return 700 * (10 ** (mels / 2595) - 1)


def _mel_filters(settings: FeatureSettings) -> Tensor:
    """Triangles of height 1 (frequency bins, mel_filters), each ending at its neighbours' peaks."""
    hertz = torch.fft.rfftfreq(settings.window, 1 / settings.sample_rate)[:, None]
    corners = _filter_corners(settings)
    left, centre, right = corners[:-2], corners[1:-1], corners[2:]
    rising, falling = (hertz - left) / (centre - left), (right - hertz) / (right - centre)
    return torch.minimum(rising, falling).clamp(min=0)


def _cosine_basis(settings: FeatureSettings) -> Tensor:
    """The first columns of the DCT-II (mel_filters, coefficients), each of length 1."""
    position = (
        torch.arange(settings.mel_filters, dtype=torch.float64) + 0.5
    ) / settings.mel_filters
    basis = torch.cos(math.pi * position[:, None] * torch.arange(settings.coefficients))
    return basis / basis.norm(dim=0)
