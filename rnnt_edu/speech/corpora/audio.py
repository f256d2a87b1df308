"""Reading a recording of any rate and channel count as the samples that a front end expects."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
import torch
from torch import Tensor

from .features import FrontEnd

MAX_SECONDS = 120
OVERRUN = 0.5  # seconds by which a rounded duration may pass the end of its recording


class Segment(NamedTuple):
    """Samples `start` up to, but not including, `stop` of a file, at the file's own rate."""

    path: Path
    rate: int
    start: int
    stop: int

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.rate


def find_segment(path: Path, *, offset: float = 0.0, duration: float | None = None) -> Segment:
    """Locate `duration` seconds from `offset` on. Only the header is read, so this is quick."""
    if not path.is_file():
        raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    try:
        with path.open("rb") as file:
            header = soundfile.info(file)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"{path} is not readable WAV or FLAC: {error.error_string}") from error
    rate, length = header.samplerate, header.duration
    end = length if duration is None else offset + duration
    if offset > length or end > length + OVERRUN:
        raise ValueError(
            f"{path} ends at {length:g} s, but offset and duration reach {max(offset, end):g} s"
        )
    segment = Segment(path, rate, round(offset * rate), round(min(end, length) * rate))
    if segment.seconds > MAX_SECONDS:
        raise ValueError(f"{path} gives {segment.seconds:g} s; the limit is {MAX_SECONDS} s")
    return segment


def read_samples(segment: Segment, sample_rate: int) -> Tensor:
    """The mean of the segment's channels (N,), resampled to `sample_rate`."""
    path, rate, start, stop = segment
    try:
        with path.open("rb") as file:
            audio, _ = soundfile.read(file, start=start, stop=stop, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"{path} is truncated or damaged: {error.error_string}") from error
    if not np.isfinite(audio).all():
        raise ValueError(f"{path} holds samples that are NaN or infinite")
    # Dropping samples would fold high frequencies down onto speech; soxr filters them out first.
    return torch.from_numpy(soxr.resample(audio.mean(axis=1), rate, sample_rate))


def read_features(audio: Segment | Path | str, settings: FrontEnd) -> Tensor:
    """Features (frames, coefficients) for a segment, or for the whole of a file."""
    segment = audio if isinstance(audio, Segment) else find_segment(Path(audio))
    least = settings.least_seconds
    if segment.seconds < least:
        raise ValueError(f"{segment.path} gives {segment.seconds:g} s; the least is {least:g} s")
    return settings.features(read_samples(segment, settings.sample_rate))
