"""The pruned recipe: a cheap joiner finds where the paths go, and the real one runs only there."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor, nn

from .. import prune_band, simple_loss
from ..lattice.checks import check_integer, check_number
from .corpora.corpus import Batch
from .corpora.vocabulary import Vocabulary
from .models.banded import BandedTransducer
from .models.terms import with_total
from .models.transducer import RNNTSettings
from .moves import REDUCTION


@dataclass(frozen=True, kw_only=True)
class PrunedSettings(RNNTSettings):
    """The band, and the simple loss that places it. The latency settings act on the band's loss."""

    width: int = 5  # rows of the band in each frame
    lm_only_scale: float = 0.25
    am_only_scale: float = 0.0
    warm_up_steps: int = 300

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("width", check_integer("width", self.width), low=1)
        check_number("warm_up_steps", self.warm_up_steps, low=0)
        check_number("lm_only_scale", self.lm_only_scale, low=0, high=1)
        check_number("am_only_scale", self.am_only_scale, low=0, high=1 - self.lm_only_scale)

    def term_weights(self, step: int | None = None) -> dict[str, float]:
        """Over the warm-up, "simple" falls from 1 to 0.5 and "pruned" rises from 0.1 to 1.

        An untrained simple joiner puts the band in the wrong place, so it gets a head start.
        """
        done = 1.0 if step is None or step >= self.warm_up_steps else step / self.warm_up_steps
        return {"simple": 1 - 0.5 * done, "pruned": 0.1 + 0.9 * done}


class SimpleLogits(NamedTuple):
    """The simple joiner's logits at node (t, u) are am[t] + lm[u]."""

    am: Tensor  # (B, T, V)
    lm: Tensor  # (B, U+1, V)
    logit_lengths: Tensor  # (B,)


class PrunedTransducer(BandedTransducer):
    """A transducer with a second, additive joiner, which only training uses."""

    name = "pruned"
    settings_type = PrunedSettings
    settings: PrunedSettings

    def __init__(self, vocabulary: Vocabulary, **options: Any) -> None:
        super().__init__(vocabulary, **options)
        self.to_am = nn.Linear(self.settings.encoder_width, len(vocabulary))
        self.to_lm = nn.Linear(self.settings.predictor_width, len(vocabulary))

    def simple_logits(self, batch: Batch) -> SimpleLogits:
        """The two halves of the simple joiner, as `simple_loss` takes them."""
        encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
        predicted = self.predictor(batch.targets)
        return SimpleLogits(self.to_am(encoded), self.to_lm(predicted), logit_lengths)

    def loss(self, batch: Batch, *, step: int | None = None) -> dict[str, Tensor]:
        """The weighted sum "loss", and its terms "simple" and "pruned"."""
        encoded, logit_lengths = self.encoder(batch.features, batch.feature_lengths)
        predicted = self.predictor(batch.targets)
        simple, occupancy = simple_loss(
            self.to_am(encoded),
            self.to_lm(predicted),
            batch.targets,
            logit_lengths,
            batch.target_lengths,
            blank=self.vocabulary.blank,
            lm_only_scale=self.settings.lm_only_scale,
            am_only_scale=self.settings.am_only_scale,
            reduction=REDUCTION,
        )
        band = prune_band(occupancy, logit_lengths, batch.target_lengths, width=self.settings.width)
        pruned = self.band_loss(encoded, predicted, band, logit_lengths, batch)
        return with_total({"simple": simple, "pruned": pruned}, self.settings.term_weights(step))
