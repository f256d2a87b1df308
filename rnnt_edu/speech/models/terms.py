"""Arithmetic on the named terms of a recipe's loss."""

from collections.abc import Mapping

import torch
from torch import Tensor


def label_share(piece: Tensor, whole: Tensor) -> float:
    """The ratio of "mean_volume"'s divisors for a piece and its batch, from their token counts."""
    return max(int(piece.sum()), 1) / max(int(whole.sum()), 1)


def with_total(terms: Mapping[str, Tensor], weights: Mapping[str, float]) -> dict[str, Tensor]:
    """The scalar `terms`, after their weighted sum "loss". A term of weight 0 is only reported."""
    weighted = [weights[name] * term for name, term in terms.items() if weights[name]]
    return {"loss": torch.stack(weighted).sum(), **terms}
