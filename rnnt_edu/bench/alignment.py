"""The benchmark of CTC forced alignment, from logits and targets to the labels' frames."""

import torch
from torch import Tensor

import rnnt_edu

from ..lattice import align
from .inputs import batch_for
from .work import OURS, Setting, Work, find_peer

PEER_CELLS = 10**9
"""torchaudio keeps back pointers for the whole lattice, so it is left out above this T x U."""


def ctc_alignment(setting: Setting) -> Work:
    B, T, U, V = setting.shape
    logits, targets, frames, lengths = batch_for(setting, B, T, V)
    logits, sizes = logits.detach(), list(zip(frames.tolist(), lengths.tolist()))

    def ours() -> Tensor:
        lattice = rnnt_edu.describe_ctc(logits, targets, frames, lengths, blank=0)
        return align(lattice, logits, backend=setting.backend).log_prob

    contenders, torchaudio = {OURS: ours}, find_peer("torchaudio")
    # It takes one utterance at a time, and raises an error if that has no path.
    if torchaudio and T * U <= PEER_CELLS and ours().isfinite().all():

        def one(b: int, T: int, U: int) -> Tensor:
            log_probs = logits[b : b + 1, :T].log_softmax(2, dtype=torch.float32)
            return torchaudio.functional.forced_align(log_probs, targets[b : b + 1, :U])[1].sum()

        contenders["torchaudio"] = lambda: torch.stack([one(b, *sizes[b]) for b in range(B)])
    return Work((), contenders)
