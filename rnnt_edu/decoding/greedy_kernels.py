"""One step of greedy search for each of a batch's paths, in Numba."""

import numpy as np

from .jit import Array, kernel

LABEL = -1
"""In place of a blank's column, in the ways that write a label."""

WAY = np.dtype(
    [("blank", "i8"), ("duration", "i8"), ("needs", "i8"), ("is_timed", "i8"), ("timing", "i8")]
)
"""A `Way`, with the frames that it needs, and its duration's column if it has one."""
PATH = np.dtype([*((name, "i8") for name in ("T", "t", "in_frame", "u", "steps")), ("score", "f8")])
"""An utterance's path so far. `in_frame` counts the labels since t last changed."""
STEP = np.dtype(
    [
        *((name, "i8") for name in ("b", "t", "u", "token", "duration")),
        ("is_label", "?"),
        ("capped", "?"),
    ],
    align=True,
)


@kernel
def _likeliest_way(
    log_probs: Array, of_label: float, ways: Array, frames_left: int, may_write: bool
) -> tuple[int, float]:
    """The first of the best ways that are open, and its log-probability, which may be -inf."""
    best, best_score = -1, 0.0
    for k in range(len(ways)):
        way = ways[k]
        if way.needs <= frames_left and (may_write or way.blank != LABEL):
            score = np.float64(of_label if way.blank == LABEL else log_probs[way.blank])
            if way.is_timed:
                score += log_probs[way.timing]
            if best < 0 or score > best_score:
                best, best_score = k, score
    return best, best_score


@kernel
def take_arcs(
    log_probs: Array, label_mask: Array, ways: Array, max_symbols: int,
    paths: Array, row: Array, label: Array, moving: Array, waiting: Array, ready: int, steps: Array,
) -> tuple[int, int]:  # fmt: skip
    """Take each `moving` path along its likeliest arc, and record that in `steps`.

    Paths that took a blank stay in `moving`. Those that wrote a label join the first `ready` of
    `waiting`, and those that finished leave both. It returns the two new counts.
    """
    still = 0
    for i in range(len(moving)):
        b, scores = moving[i], log_probs[i]
        path, step = paths[b], steps[i]
        token, of_label = 0, -np.inf
        for v in range(len(scores)):
            if scores[v] + label_mask[v] > of_label:
                token, of_label = v, scores[v]
        k, score = _likeliest_way(scores, of_label, ways, path.T - path.t, True)
        step.capped = ways[k].blank == LABEL and path.in_frame >= max_symbols
        if step.capped:
            k, score = _likeliest_way(scores, of_label, ways, path.T - path.t, False)
        step.b, step.t, step.u, step.duration = b, path.t, path.u, ways[k].duration
        step.is_label = ways[k].blank == LABEL
        step.token = token if step.is_label else ways[k].blank
        path.t += step.duration
        path.u += step.is_label
        path.in_frame = 0 if step.duration else path.in_frame + 1
        path.steps += 1
        path.score += score
        row[b] += step.duration
        if path.t < path.T and step.is_label:
            label[b], waiting[ready] = token, b
            ready += 1
        elif path.t < path.T:
            moving[still] = b
            still += 1
    return still, ready
