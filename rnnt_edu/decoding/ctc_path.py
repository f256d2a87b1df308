"""Greedy search for CTC. Frames are independent, so it finds the likeliest path."""

import numpy as np
import torch
from torch import Tensor

from ..lattice.autograd import loss_dtype
from ..lattice.checks import IntegerInput
from ..losses.checks import check_class
from .checks import check_batch, check_peaks
from .results import Hypothesis, Step


@torch.no_grad()
def ctc_greedy(
    logits: Tensor,
    lengths: IntegerInput,
    *,
    blank: int,
    normalise: bool = True,
    trace: bool = False,
) -> list[Hypothesis]:
    """Take each frame's likeliest class, merge repeats and drop blanks: one hypothesis each.

    The arguments are as in `ctc_beam`. With `trace`, there is a step for each frame.
    """
    frames = check_batch("logits", logits, "V", lengths)
    blank = check_class("blank", blank, logits.shape[2])
    results = []
    for b, T in enumerate(frames):
        rows = logits[b, :T].to(loss_dtype(logits))
        rows = rows.log_softmax(1) if normalise else rows
        peaks, classes = (x.cpu() for x in rows.max(1))
        check_peaks(peaks, b)
        path = classes.numpy()
        writes = (path != blank) & (np.diff(path, prepend=blank) != 0)
        steps: tuple[Step, ...] = ()
        if trace:
            columns = (writes.cumsum() - writes).tolist(), map(tuple, rows.tolist()), path.tolist()
            steps = tuple(
                Step(t, u, row, v, duration=1, capped=False)
                for t, (u, row, v) in enumerate(zip(*columns))
            )
        labels, starts = tuple(path[writes].tolist()), tuple(np.flatnonzero(writes).tolist())
        log_prob = float(peaks.sum(dtype=torch.float64))
        results.append(Hypothesis(labels, starts, log_prob, steps=T, trace=steps))
    return results
