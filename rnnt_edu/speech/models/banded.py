"""What the pruned and boundary-aware recipes share: a joiner that trains only on a band."""

from torch import Tensor

from ... import gather_band, pruned_loss
from ..corpora.corpus import Batch
from .transducer import Transducer


class BandedTransducer(Transducer):
    """RNN-T's arcs and searches. The band only saves work in training; decoding ignores it."""

    def band_loss(
        self, encoded: Tensor, predicted: Tensor, band: Tensor, logit_lengths: Tensor, batch: Batch
    ) -> Tensor:
        """The loss for each label on a band (B, T, W), from (B, T, D) and (B, U+1, D') vectors."""
        _, by_row = gather_band(encoded, predicted, band)
        # A frame is the same all across the band, so the joiner projects it once and broadcasts.
        logits = self.joiner(encoded[:, :, None], by_row)  # (B, T, W, V)
        transcripts = batch.targets, logit_lengths, batch.target_lengths
        return pruned_loss(logits, *transcripts, band=band, **self.moves.loss_options)
