"""Cutting long audio into overlapping windows, whose frames join up on one time grid."""

from typing import NamedTuple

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
    seams = [
        start + _quietest(samples[start * hop : (start + overlap) * hop], hop)
        for start in starts[1:-1]
    ]
    return [
        Window(slice(start * hop, (after + overlap) * hop), slice(first - start, last - start))
        for start, after, first, last in zip(starts, starts[1:], [0, *seams], [*seams, frames])
    ]


def _quietest(shared: Tensor, hop: int) -> int:
    """A frame in the middle half of the samples that two windows share, if possible in a pause.

    They can disagree about when a letter is said, and a seam there would drop it or double it.
    """
    energy = shared.view(-1, hop).square().sum(dim=1)
    margin, reach = len(energy) // 4, len(energy) // 32
    nearby = energy[margin - reach : len(energy) - margin + reach].unfold(0, 2 * reach + 1, 1)
    return margin + int(nearby.sum(dim=1).argmin())
