"""The exact transducer losses from the joiner's inputs, with no (B, T, U+1, V) tensor."""

from .loss import fused_multiblank_loss, fused_rnnt_loss, fused_tdt_loss

__all__ = ["fused_multiblank_loss", "fused_rnnt_loss", "fused_tdt_loss"]
