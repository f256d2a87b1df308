"""Checks of the arguments that the searches share."""

import math

import torch
from torch import Tensor

from ..lattice.checks import IntegerInput, check_floats, check_integer, check_lengths, host_integers


def require_positive(**options: int) -> None:
    for name, value in options.items():
        if check_integer(name, value) < 1:
            raise ValueError(f"{name} is {value}; expected at least 1")


def check_batch(name: str, values: Tensor, last_axis: str, lengths: IntegerInput) -> list[int]:
    """The real frames of each utterance of `values` (B, T, ...). An utterance may have none."""
    check_floats(name, values, ("B", "T", last_axis))
    (frames,) = host_integers(lengths=lengths)
    check_lengths("lengths", frames, len(values), 0, values.shape[1])
    return frames.tolist()


def check_peaks(peaks: Tensor, b: int, first: int = 0) -> None:
    """Each frame's largest logit is finite. These are utterance b's, from frame `first` on."""
    if not math.isfinite(peaks.sum(dtype=torch.float64)):
        t = first + int((~peaks.isfinite()).nonzero()[0, 0])
        raise ValueError(
            f"the logits for frame {t} of utterance {b} hold NaN or +inf, or are all -inf; "
            "expected finite values, with -inf for a class that is ruled out"
        )
