"""From one loss for each utterance to the number that is minimised. The names are NeMo's."""

import numpy as np
import torch
from torch import Tensor

from ..lattice.checks import check_choice
from ..lattice.description import Integers

REDUCTIONS = ("none", "sum", "mean_batch", "mean", "mean_volume")


def check_reduction(reduction: str) -> None:
    check_choice("reduction", reduction, REDUCTIONS)


def reduce(losses: Tensor, tokens: Integers, reduction: str, zero_infinity: bool = False) -> Tensor:
    """Reduce losses (B,), given each utterance's number of target tokens (B,)."""
    if zero_infinity:
        losses = losses.masked_fill(losses.isposinf(), 0.0)
    match reduction:
        case "sum":
            return losses.sum()
        case "mean_batch":
            return losses.mean()
        case "mean":
            divisors = torch.from_numpy(np.maximum(tokens, 1))
            return (losses / divisors.to(losses.device, non_blocking=True)).mean()
        case "mean_volume":
            return losses.sum() / max(int(tokens.sum()), 1)
    return losses
