"""The fused losses, with a tanh joiner, beside the peers' RNN-T behind the same joiner in torch."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

import rnnt_edu

from .inputs import batch_for, normal, rnnt_peers, summed
from .work import OURS, Setting, Work

DROPOUT, SIGMA = 0.2, 0.05


class Problem(NamedTuple):
    inputs: tuple[Tensor, ...]
    """encoder_out, predictor_out, weight and bias."""
    transcripts: Sequence[Tensor]
    peers: dict[str, Callable[[], Tensor]]
    setting: Setting

    def ours(self, loss: Callable[..., Tensor], **options: Any) -> Callable[[], Tensor]:
        return partial(loss, *self.inputs, *self.transcripts, **summed(self.setting) | options)


def draw(setting: Setting, *, peaked: bool = False, labels: int = 0, durations: int = 0) -> Problem:
    """Labels are below `labels` (or V). The peers do not compute the columns for `durations`."""
    B, T, U, V = setting.shape
    D = setting.joiner_width or (640 if setting.device.type == "cuda" else 512)
    encoded, *transcripts = batch = batch_for(setting, B, T, D, classes=labels)
    predicted, weight = (normal(setting, *s) for s in [(B, U + 1, D), (V + durations, D)])
    with torch.no_grad():
        weight /= (3 * D) ** 0.5  # the spread that nn.Linear starts with
        if peaked:
            # One channel tells the blank whether the labels are ahead of the diagonal or behind.
            pace = (batch.target_lengths / batch.logit_lengths)[:, None]
            encoded[..., 0] = -pace * torch.arange(T, device=pace.device)
            predicted[..., 0] = torch.arange(U + 1, device=pace.device)
            weight[0, 0] = 10
    bias = torch.zeros_like(weight[:, 0], requires_grad=True)

    def unfused(loss: Callable[[Tensor], Tensor]) -> Tensor:
        hidden = (encoded[:, :, None] + predicted[:, None]).tanh()
        return loss(F.linear(hidden, weight[:V], bias[:V]))

    peers: dict[str, Callable[[], Tensor]]
    peers = {name: partial(unfused, loss) for name, loss in rnnt_peers(setting, batch).items()}
    return Problem((encoded, predicted, weight, bias), transcripts, peers, setting)


def fused(setting: Setting, peaked: bool = False) -> Work:
    problem = draw(setting, peaked=peaked)
    return Work(problem.inputs, {OURS: problem.ours(rnnt_edu.fused_rnnt_loss), **problem.peers})


def fused_dropout(setting: Setting) -> Work:
    """The peers are spared the dropout."""
    problem = draw(setting)
    loss = problem.ours(rnnt_edu.fused_rnnt_loss, dropout=DROPOUT)

    def ours() -> Tensor:
        with torch.random.fork_rng([]):  # one mask, so that float32 can be checked against float64
            torch.default_generator.manual_seed(0)
            return loss()

    return Work(problem.inputs, {OURS: ours}, baselines=problem.peers)


def fused_multiblank(setting: Setting, big_blanks: Sequence[int]) -> Work:
    if (labels := setting.shape.V - 1 - len(big_blanks)) < 2:
        raise ValueError(
            f"V is {setting.shape.V}; fused-multiblank needs at least {len(big_blanks) + 3}"
        )
    problem = draw(setting, labels=labels)
    options = {"blank": -1, "big_blank_durations": big_blanks, "sigma": SIGMA}
    ours = problem.ours(rnnt_edu.fused_multiblank_loss, **options)
    return Work(problem.inputs, {OURS: ours}, baselines=problem.peers)


def fused_tdt(setting: Setting, durations: Sequence[int]) -> Work:
    problem = draw(setting, durations=len(durations))
    ours = problem.ours(rnnt_edu.fused_tdt_loss, durations=durations, sigma=SIGMA)
    return Work(problem.inputs, {OURS: ours}, baselines=problem.peers)
