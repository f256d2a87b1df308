"""Audio to listen to: the ten digits, spoken by a woman who is not in the training data."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from .audio import read_audio
from .digits import DIGIT_NAMES

CLIPS_FOLDER = Path(__file__).parents[1] / "data" / "clips"
CLIPS_RATE = 8000


class Clip(NamedTuple):
    """Mono audio and its transcript."""

    samples: Tensor  # (N,), in [-1, 1]
    sample_rate: int
    text: str


def load_clip(*digits: int) -> Clip:
    """The given digits one after another: `load_clip(4, 2)` says "four two"."""
    if not digits or any(digit not in range(10) for digit in digits):
        raise ValueError(f"digits is {digits}; expected one or more integers from 0 to 9")
    names = [DIGIT_NAMES[digit] for digit in digits]
    pieces = {name: read_audio(CLIPS_FOLDER / f"{name}.flac", CLIPS_RATE) for name in set(names)}
    return Clip(torch.cat([pieces[name] for name in names]), CLIPS_RATE, " ".join(names))
