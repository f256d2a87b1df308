"""The multi-blank transducer (Xu et al., 2022): RNN-T, plus blanks that skip several frames."""

from .loss import MultiblankLoss, describe_multiblank, inspect_multiblank, multiblank_loss

__all__ = ["MultiblankLoss", "describe_multiblank", "inspect_multiblank", "multiblank_loss"]
