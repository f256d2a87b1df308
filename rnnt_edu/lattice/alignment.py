"""Forced alignment: the frames at which the best path writes each label."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .autograd import eager
from .backends import load_backend
from .description import NO_ARC, Integers, Lattice
from .engine import arc_scores, sum_paths
from .plan import DU, Plan, plan_for_logits

CTC_ARCS = [(1, du, None, 0, 0, True) for du in range(3)]
"""dt, du, duration_class, bias, delay_penalty and may_end, to stay, to advance and to skip."""
LARGE_TABLE = 1 << 26
"""Above this many arcs, `backend="auto"` aligns CTC on the host, which needs no table of them."""


class Alignment(NamedTuple):
    """The best paths. Frames are -1 in the padding, and for any label that is not written."""

    log_prob: Tensor
    """(B,) -inf if there is no path, and NaN if the logits hold NaN or +inf."""
    first: Tensor
    """(B, U) the frame that writes each label."""
    last: Tensor
    """(B, U) the last frame that stays on it. In the built-in transducers, the same frame."""


@eager
def align(
    lattice: Lattice, logits: Tensor, *, normalise: bool = True, backend: str = "auto"
) -> Alignment:
    """Each utterance's best path: its score, and the frames of its labels.

    It takes what `lattice_loss` takes. The path is that of `sum_paths(..., semiring="max")`, ties
    included, and nothing here has a gradient. A label is written by an arc that climbs past it,
    unless its class is `lattice.blank`. CTC on the Numba rung needs far less memory than T x U.
    """
    plan = plan_for_logits(lattice, logits, normalise)
    logits = logits.detach()
    blank = NO_ARC if lattice.blank is None else int(lattice.blank) % int(plan.columns[1])
    on_host = _suits_host(plan, backend, logits.device) and logits.ndim == 3
    labels = _ctc_labels(lattice, plan, blank) if on_host else None
    rows_per_label = 2 if labels is not None or _has_blank_rows(lattice, plan, blank) else 1
    if labels is not None:
        from .cpu.ctc_alignment import align_ctc  # only now, because it imports Numba

        log_prob, frames = align_ctc(plan, logits.cpu(), labels, blank)
    else:
        scores = arc_scores(lattice, logits, normalise=normalise, backend=backend)
        log_prob, used = sum_paths(lattice, scores, semiring="max", backend=backend)
        frames = _read_frames(plan, blank, rows_per_label, (used == 1).nonzero().cpu().numpy())
    # Tables of classes have U + 1 rows, or 2U + 1 where the blanks have rows of their own.
    shapes = [np.shape(arc.classes) for arc in lattice.arcs]
    rows = min((shape[1] for shape in shapes if shape), default=plan.classes.shape[3])
    U = rows // 2 if rows_per_label == 2 else rows - 1
    padded = np.full((2, len(logits), U), -1, np.int64)
    padded[:, :, : frames.shape[2]] = frames[:, :, :U]
    first, last = (torch.from_numpy(values).to(logits.device) for values in padded)
    return Alignment(log_prob.to(logits.device), first, last)


def _suits_host(plan: Plan, backend: str, device: torch.device) -> bool:
    """Whether the Numba rung should do the work, if the lattice turns out to be CTC's."""
    if backend == "auto" and math.prod(plan.shape) > LARGE_TABLE:
        return True
    return load_backend(backend, device).name == "numba"


def _ctc_labels(lattice: Lattice, plan: Plan, blank: int) -> Integers | None:
    """(B, U) the labels, padded with the blank, if the lattice is exactly CTC's for them."""
    kinds = [
        (a.dt, a.du, a.duration_class, a.bias, a.delay_penalty, a.may_end) for a in lattice.arcs
    ]
    if kinds != CTC_ARCS or plan.end_rows != 2 or lattice.band or blank == NO_ARC:
        return None
    stay, advance, skip = plan.classes[:, 0].swapaxes(0, 1)
    rows = np.arange(plan.width)
    real = rows <= plan.tops[:, None]
    # Blanks and labels alternate, and each arc reads the class of the state that it lands in.
    wrong = ((stay == blank) == rows % 2) | (stay == NO_ARC)
    wrong[:, 1:] |= advance[:, :-1] != stay[:, 1:]
    wrong[:, 2:] |= skip[:, :-2] != np.where(stay[:, 2:] == stay[:, :-2], NO_ARC, stay[:, 2:])
    if np.count_nonzero(wrong & real) or np.count_nonzero(plan.tops % 2):
        return None
    return np.where(real[:, 1::2], stay[:, 1::2], blank)


def _read_frames(plan: Plan, blank: int, rows_per_label: int, path: Integers) -> Integers:
    """(2, B, rows) the labels' first and last frames, from each (b, t, w, k) on the best paths."""
    b, t, w, k = path.T
    u, du = plan.start[b, t] + w, plan.steps[k, DU]
    classes, climbs = plan.classes[b, 0, k, u], du > 0
    # A run is an arc, and those after it that repeat its class without climbing.
    begins = np.ones(len(path), bool)
    begins[1:] = climbs[1:] | (classes[1:] != classes[:-1]) | (b[1:] != b[:-1])
    firsts, lasts = np.flatnonzero(begins), np.flatnonzero(np.roll(begins, -1))
    writes = climbs[firsts] & (classes[firsts] != blank)
    firsts, lasts = firsts[writes], lasts[writes]
    # By row u a path has passed ceil(u / rows_per_label) labels. One arc may pass several.
    before, after = (-(-row[firsts] // rows_per_label) for row in (u, u + du))
    frames = np.full((2, len(plan.frames), plan.classes.shape[3]), -1, np.int64)
    for i in range((after - before).max(initial=0)):
        own = before + i < after
        frames[:, b[firsts[own]], before[own] + i] = t[firsts[own]], t[lasts[own]]
    return frames


def _has_blank_rows(lattice: Lattice, plan: Plan, blank: int) -> bool:
    """Whether the lattice is of CTC's kind: it skips or ends on two rows, and labels are odd."""
    if (plan.tops % 2).any() or (plan.end_rows == 1 and all(arc.du < 2 for arc in lattice.arcs)):
        return False
    classes, du = plan.classes[:, 0], plan.steps[:, DU, None]
    landing = np.arange(classes.shape[2]) + du
    writes = (du > 0) & (classes != blank) & (classes != NO_ARC)
    return not (writes & (landing % 2 == 0) & (landing <= plan.tops[:, None, None])).any()
