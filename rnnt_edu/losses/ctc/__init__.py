"""CTC (Graves et al., 2006): one class for each frame; merge repeats, then drop blanks."""

from .loss import CTCLoss, ctc_loss, describe_ctc, inspect_ctc

__all__ = ["CTCLoss", "ctc_loss", "describe_ctc", "inspect_ctc"]
