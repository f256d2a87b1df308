"""The token-and-duration transducer (Xu et al., 2023): each arc says what, and for how long."""

from .loss import TDTLoss, describe_tdt, inspect_tdt, tdt_loss

__all__ = ["TDTLoss", "describe_tdt", "inspect_tdt", "tdt_loss"]
