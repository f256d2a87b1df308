"""RNN-T's arcs on a band: as a description for the engine, and as tensors for the slow rungs."""

import numpy as np
import torch
from torch import Tensor

from ...lattice import Band, Lattice
from ...lattice.description import Integers
from ..checks import Transcripts
from ..rnnt import lattice as rnnt


def check_band(rows: Integers, shape: tuple[int, ...], transcripts: Transcripts) -> Band:
    """The band whose rows (B, T, W) are given. Frames past each utterance's end are ignored."""
    if rows.shape != shape:
        raise ValueError(f"band has shape {rows.shape}; expected the logits' (B, T, W) = {shape}")
    real = np.arange(shape[1]) < transcripts.frames[:, None]
    start = rows[:, :, 0]
    wrong = real & ((start < 0) | (rows - np.arange(shape[2]) != start[..., None]).any(2))
    if wrong.any():
        b, t = np.argwhere(wrong)[0]
        raise ValueError(
            f"band[{b}, {t}] is {rows[b, t].tolist()} (utterance {b}); "
            "expected consecutive rows, from 0 or above"
        )
    return Band(np.minimum(start * real, transcripts.lengths[:, None] + 1), shape[2])


def pruned_lattice(transcripts: Transcripts, band: Band, options: rnnt.Options) -> Lattice:
    return rnnt.rnnt_lattice(transcripts, options)._replace(band=band)


def arc_weights(
    logits: Tensor, labels: list[int], start: list[int], options: rnnt.Options
) -> tuple[Tensor, Tensor]:
    """Log-weights (T, W) of one utterance's blank and label arcs."""
    rows = torch.tensor(start)[:, None] + torch.arange(logits.shape[1])
    next_label = torch.tensor([*labels, 0])[rows.clamp(max=len(labels))]
    log_probs = options.log_weights(logits)
    label = log_probs.gather(2, next_label[..., None])[..., 0]
    return log_probs[..., options.blank], rnnt.hasten(label, options)
