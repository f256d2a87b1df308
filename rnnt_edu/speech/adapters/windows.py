"""Cutting long audio into windows, whose frames join up on one time grid."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor


class Window(NamedTuple):
    """Which samples the encoder hears, and which of the frames that it then gives are kept."""

    samples: slice
    frames: slice


def plan_windows(samples: Tensor, *, hop: int, most: int, overlap: int) -> list[Window]:
    """The fewest windows of up to `most` frames, all about as long, that share `overlap` frames.

    Each starts at a multiple of `hop` samples, so its frames are those of the whole recording.
    """
    frames = -(-len(samples) // hop)
    if frames <= most:
        return [Window(slice(None), slice(None))]
    count = -(-(frames - overlap) // (most - overlap))
    starts = [(frames - overlap) * i // count for i in range(count + 1)]
    middles = (
        range(start + overlap // 4, start + overlap - overlap // 4) for start in starts[1:-1]
    )
    seams = [_quietest(samples, middle, hop=hop, most=most) for middle in middles]
    return [
        Window(slice(start * hop, (after + overlap) * hop), slice(first - start, last - start))
        for start, after, first, last in zip(starts, starts[1:], [0, *seams], [*seams, frames])
    ]


def cut_at_pauses(samples: Tensor, *, hop: int, most: int) -> list[Window]:
    """Windows of up to `most` frames that share nothing, and that end where it is quietest."""
    frames, cuts = -(-len(samples) // hop), [0]
    while frames - cuts[-1] > most:
        latest = min(cuts[-1] + most, frames - most // 4)
        cuts.append(_quietest(samples, range(cuts[-1] + most // 2, latest), hop=hop, most=most))
    return [Window(slice(a * hop, b * hop), slice(None)) for a, b in pairwise([*cuts, frames])]


def _quietest(samples: Tensor, frames: range, *, hop: int, most: int) -> int:
    """Which of `frames` is deepest in a pause. A seam inside a word may drop or double a letter."""
    reach = most // 90  # a third of a second, for a window of 30 s
    nearby = samples[(frames.start - reach) * hop : (frames.stop + reach) * hop]
    energy = nearby.reshape(-1, hop).square().sum(dim=1)
    weights = torch.hann_window(2 * reach + 3, periodic=False, dtype=energy.dtype)[1:-1]
    return frames[int((energy.unfold(0, len(weights), 1) @ weights).argmin())]
