"""RNN-T (Graves, 2012): a blank moves on one frame, and a label moves up one row."""

from .loss import RNNTLoss, describe_rnnt, inspect_rnnt, rnnt_loss

__all__ = ["RNNTLoss", "describe_rnnt", "inspect_rnnt", "rnnt_loss"]
