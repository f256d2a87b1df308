"""The joint recipe: a CTC model and an attention decoder that share one encoder."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ... import joint_ctc_ce_loss
from ...lattice.checks import check_number
from ..attention import Attended, AttentionDecoder
from ..corpora.corpus import Batch
from ..corpora.vocabulary import Vocabulary
from ..searches.joint import joint_search
from .ctc import CTCRecogniser
from .recogniser import Decoded, ModelSettings
from .terms import label_share, with_total


@dataclass(frozen=True, kw_only=True)
class JointSettings(ModelSettings):
    """The decoder's sizes, and how training weighs it against CTC."""

    decoder_width: int = 48
    heads: int = 4
    ctc_weight: float = 0.3  # the cross-entropy gets the rest
    smoothing: float = 0.1

    def __post_init__(self) -> None:
        check_number("ctc_weight", self.ctc_weight, low=0, high=1)


class JointRecogniser(CTCRecogniser):
    """CTC keeps to the order of the frames, and the decoder knows how words are spelled.

    Its lattice and its `log_probs` are those of the CTC half.
    """

    name = "ctc-ce"
    settings_type = JointSettings
    settings: JointSettings
    default_steps = 800

    def __init__(self, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary, **options)
        self.decoder = AttentionDecoder(
            self.settings.encoder_width,
            width=self.settings.decoder_width,
            heads=self.settings.heads,
            classes=len(vocabulary),
            eos=vocabulary.blank,  # the decoder has no other use for this class
        )

    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """The weighted sum "loss", and its terms "ctc" and "ce"."""
        encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
        return joint_ctc_ce_loss(
            self.output(encoded),
            self.decoder(encoded, logit_lengths, batch.targets).logits,
            batch.targets,
            logit_lengths,
            batch.target_lengths,
            blank=self.vocabulary.blank,
            eos=self.decoder.eos,
            ctc_weight=self.settings.ctc_weight,
            ce_weight=1 - self.settings.ctc_weight,
            smoothing=self.settings.smoothing,
            reduction="mean_volume",
            zero_infinity=True,
        )._asdict()

    def share(self, terms: dict[str, Tensor], piece: Tensor, whole: Tensor) -> dict[str, Tensor]:
        """The decoder also predicts each text's end, so its mean is over one more token a text."""
        shares = {
            "ctc": label_share(piece, whole) * terms["ctc"],
            "ce": label_share(piece + 1, whole + 1) * terms["ce"],
        }
        weight = self.settings.ctc_weight
        return with_total(shares, {"ctc": weight, "ce": 1 - weight})

    def decode(self, features: Tensor) -> Decoded:
        return Decoded.tidy(joint_search(self, features)[0].text)

    @torch.no_grad()
    def attend(self, features: Tensor, text: str) -> Attended:
        """The decoder's logits (U+1, V) and attention map (U+1, T) as it reads `text`."""
        logits, attention = self.decoder.read(self.encode(features), [self.vocabulary.encode(text)])
        return Attended(logits[0], attention[0])
