"""Benchmarks of a loss of one's own: RNN-T put together from the engine's public steps."""

from functools import partial

from torch import Tensor

import rnnt_edu

from ..lattice import arc_scores, entropy, sum_paths
from .inputs import batch_for, summed
from .work import BESIDE, OURS, Setting, Work

ENTROPY_WEIGHT = 0.1


def own_loss(setting: Setting, with_entropy: bool = False) -> Work:
    (B, T, U, V), backend = setting.shape, setting.backend
    batch = batch_for(setting, B, T, U + 1, V)
    built_in = partial(rnnt_edu.rnnt_loss, *batch, **summed(setting))

    def ours() -> Tensor:
        lattice = rnnt_edu.describe_rnnt(*batch, blank=0)
        scores = arc_scores(lattice, batch.logits, backend=backend)
        losses = -sum_paths(lattice, scores, backend=backend).log_total
        if with_entropy:
            losses = losses + ENTROPY_WEIGHT * entropy(lattice, scores, backend=backend)
        return losses.sum()

    if with_entropy:
        return Work((batch.logits,), {OURS: ours}, beside=built_in)
    return Work((batch.logits,), {OURS: ours, BESIDE: built_in})
