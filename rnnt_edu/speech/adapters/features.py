"""A front end whose features are the hidden states of a frozen, pretrained encoder."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from .hub import pin
from .loading import Network, count_layers, measure
from .windows import Window, cut_at_pauses, plan_windows

_NETWORKS: "WeakKeyDictionary[EncoderFeatures, Network]" = WeakKeyDictionary()
"""Equal front ends share one, and copying or pickling a front end copies no weights."""


@dataclass(frozen=True)
class EncoderFeatures:
    """Which encoder, and the sizes of its output. Make one with `EncoderFeatures.find`.

    These are plain values, so `EncoderFeatures(**asdict(front_end))` needs neither transformers nor
    the encoder. That is loaded by the first call of `features`.
    """

    name: str  # on the hub, or a folder's absolute path
    revision: str  # a commit, or the hash of a folder's weights
    layer: int | None  # how many layers are run; None is the encoder's own output
    sample_rate: int
    coefficients: int
    hop: int  # samples from one frame to the next
    least: int  # the fewest samples that give a frame
    window_seconds: float = 30.0  # the most that the encoder hears at once
    overlap_seconds: float = 5.0

    def __post_init__(self) -> None:
        if not 4 * self.frame_seconds <= self.overlap_seconds <= self.window_seconds / 2:
            raise ValueError(
                f"overlap_seconds is {self.overlap_seconds:g}; expected from four frames "
                f"to half of window_seconds, which is {self.window_seconds:g}"
            )

    @classmethod
    def find(cls, name: str | Path, revision: str | None = None, layer: int | None = None) -> Self:
        """Look up a name on the hub, or a folder, and pin its revision. No weights are fetched."""
        name, revision = pin(name, revision)
        return cls(name, revision, layer, *measure(name, revision, layer))

    @property
    def frame_seconds(self) -> float:
        return self.hop / self.sample_rate

    @property
    def least_seconds(self) -> float:
        return self.least / self.sample_rate

    @property
    def depth(self) -> int:
        """How many layers the whole encoder has. This reads its configuration."""
        return count_layers(self.name, self.revision)

    @property
    def network(self) -> Network:
        """The model, which is downloaded and loaded when it is first needed."""
        if self not in _NETWORKS:
            _NETWORKS[self] = Network(self.name, self.revision, self.layer)
        return _NETWORKS[self]

    def features(self, samples: Tensor) -> Tensor:
        """Mono samples (N,) at `sample_rate` -> (frames, coefficients), on the CPU."""
        # Joining the blocks at the end would need twice the memory.
        features = torch.empty(
            samples.numel() // self.hop + 1, self.coefficients, dtype=torch.float32
        )
        filled = 0
        for block in self.blocks(samples):
            features[filled : filled + len(block)] = block
            filled += len(block)
        return features[:filled]

    def blocks(self, samples: Tensor) -> Iterator[Tensor]:
        """The same frames, a window at a time, for a caller that keeps less than all of them."""
        self._check(samples)
        samples, network = samples.detach().to("cpu", torch.float32), self.network
        windows = self._windows(samples, most=round(self.window_seconds / self.frame_seconds))
        bar = tqdm(windows, "listening", unit="window", leave=False, disable=len(windows) < 3)
        for window in bar:
            if not samples[window.samples].isfinite().all():
                raise ValueError("samples holds NaN or infinity; expected floats in [-1, 1]")
            yield network(samples[window.samples])[window.frames]

    def _windows(self, samples: Tensor, most: int) -> list[Window]:
        overlap = round(self.overlap_seconds / self.frame_seconds)
        return plan_windows(samples, hop=self.hop, most=most, overlap=overlap)

    def _check(self, samples: Tensor) -> None:
        if samples.dim() != 1 or len(samples) < self.least:
            raise ValueError(
                f"samples has shape {tuple(samples.shape)}; "
                f"expected one channel of at least {self.least} samples"
            )
        if not samples.is_floating_point():
            raise TypeError(f"samples has dtype {samples.dtype}; expected floats in [-1, 1]")


class UtteranceFeatures(EncoderFeatures):
    """Long audio as separate utterances, cut at pauses. One more column is 1 where each starts.

    Parakeet's predictor has only ever started where its encoder did. Carried from one window into
    the next, or started inside one, it can answer with blanks for many seconds of clear speech.
    """

    @classmethod
    def like(cls, plain: EncoderFeatures) -> Self:
        return replace(cls(**asdict(plain)), coefficients=plain.coefficients + 1)

    @staticmethod
    def split(features: Tensor) -> tuple[Tensor, ...]:
        """The utterances' features, in order."""
        return features.tensor_split((features[1:, -1] == 1).nonzero()[:, 0].add(1).tolist())

    def blocks(self, samples: Tensor) -> Iterator[Tensor]:
        for block in super().blocks(samples):
            marked = F.pad(block, (0, 1))
            marked[0, -1] = 1
            yield marked

    def _windows(self, samples: Tensor, most: int) -> list[Window]:
        return cut_at_pauses(samples, hop=self.hop, most=most)
