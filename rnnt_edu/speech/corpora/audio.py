"""Reading a recording of any format, rate and channel count as the samples that a model expects."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
import torch
from torch import Tensor

from .features import FrontEnd
from .tracks import Samples, Track, measure, name_of, open_track

MAX_HOURS = 5  # of one recording, whose samples take 230 MB an hour at 16 kHz
MAX_SECONDS = 120  # of one segment, which is an utterance to train on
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


def read_audio(source: str | Path | bytes, sample_rate: int) -> Tensor:
    """Mono samples (N,) at `sample_rate`, from an audio or video file's path or its contents.

    The channels are averaged. A file that is cut short, damaged or too long is a `ValueError`.
    """
    source = source if isinstance(source, bytes) else Path(source)
    _check_hours(name_of(source), *measure(source))
    with open_track(source) as track:
        return _resample(track, _within_limit(track), sample_rate)


def find_segment(path: Path, *, offset: float = 0.0, duration: float | None = None) -> Segment:
    """Locate `duration` seconds from `offset` on. Nothing is decoded, so this is quick."""
    version = path.exists() and (path.stat().st_size, path.stat().st_mtime_ns)
    rate, samples = _measure(path, version)
    length = samples / rate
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
    with open_track(segment.path) as track:
        return _resample(track, track.blocks(segment.start, segment.stop), sample_rate)


def read_features(audio: Segment | Path | str, settings: FrontEnd) -> Tensor:
    """Features (frames, coefficients) for a segment, or for the whole of a file."""
    if isinstance(audio, Segment):
        return features_of(read_samples(audio, settings.sample_rate), settings, name=audio.path)
    return features_of(read_audio(audio, settings.sample_rate), settings, name=audio)


def features_of(samples: Tensor, settings: FrontEnd, *, name: Path | str) -> Tensor:
    """Features for the samples of the file `name`, which is refused if it is too short."""
    if (seconds := len(samples) / settings.sample_rate) < (least := settings.least_seconds):
        raise ValueError(f"{name} gives {seconds:g} s; the least is {least:g} s")
    return settings.features(samples)


@lru_cache(maxsize=1024)
def _measure(path: Path, version: object) -> tuple[int, int]:
    """The rate and length, once for each `version` of a file that many segments may share."""
    return measure(path)


def _check_hours(name: str, rate: int, samples: int) -> None:
    if samples > MAX_HOURS * 3600 * rate:
        raise ValueError(f"{name} is too long; the limit is {MAX_HOURS} hours")


def _within_limit(track: Track) -> Iterator[Samples]:
    """A file can hold more than its header and its timestamps say."""
    count = 0
    for block in track.blocks():
        _check_hours(track.name, track.rate, count := count + len(block))
        yield block


def _resample(track: Track, blocks: Iterable[Samples], sample_rate: int) -> Tensor:
    # Dropping samples would fold high frequencies down onto speech; soxr filters them out first.
    resampler = soxr.ResampleStream(track.rate, sample_rate, 1)
    samples = bytearray()  # grows in place, where joining a list would need twice the memory
    for block in blocks:
        if not np.isfinite(block).all():
            raise ValueError(f"{track.name} holds samples that are NaN or infinite")
        samples += resampler.resample_chunk(block).data
    samples += resampler.resample_chunk(np.zeros(0, np.float32), last=True).data
    return torch.from_numpy(np.frombuffer(samples, np.float32))
