"""The pruned transducer (Kuang et al., 2022): RNN-T on a band of W rows in each frame."""

from .bands import cif_band, gather_band, prune_band
from .loss import PrunedLoss, describe_pruned, inspect_pruned, pruned_loss

__all__ = [
    "PrunedLoss",
    "cif_band",
    "gather_band",
    "describe_pruned",
    "inspect_pruned",
    "prune_band",
    "pruned_loss",
]
