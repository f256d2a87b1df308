"""Greedy search for transducers: the likeliest arc out of each node, for a whole batch at once.

The loop is over labels. Each utterance passes over blanks at its own pace, and then waits with
its label until the predictor runs. So the predictor sees only new labels, the joiner sees only
nodes that are on a path, and neither sees padding.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ..lattice.checks import IntegerInput
from .arcs import Arcs, arcs_for
from .checks import check_batch, require_positive
from .greedy_kernels import LABEL, PATH, STEP, WAY, take_arcs
from .model import JoinerStep, Model, PredictorStep
from .results import Hypothesis, Step


def greedy(
    encoded: Tensor,
    lengths: IntegerInput,
    predictor: PredictorStep,
    joiner: JoinerStep,
    *,
    blank: int,
    big_blank_durations: Sequence[int] = (),
    durations: Sequence[int] = (),
    max_symbols: int = 10,
    overshoot: bool = False,
    trace: bool = False,
) -> list[Hypothesis]:
    """One hypothesis for each utterance, by taking the likeliest arc out of each node.

    Args:
        encoded: (B, T, D) the encoder's output. Padding is never read.
        lengths: (B,) each utterance's frames.
        predictor: `(labels (N,), state) -> (predicted (N, D), state)`. It is first called with
            blanks and None. The state is a tuple of tensors, each with N first.
        joiner: `(encoded (N, D), predicted (N, D)) -> logits (N, V + len(durations))`.
        blank: the blank's class, from 0 up.
        big_blank_durations: as in `multiblank_loss`.
        durations: as in `tdt_loss`.
        max_symbols: after this many labels in one frame, a blank is taken regardless.
        overshoot: take each duration as it comes, as transformers' Parakeet does. A move may
            then pass the last frame, and a blank of duration 0 goes on by one. By default the
            path is one that the loss sums.
        trace: also return every step.
    """
    frames = check_batch("encoded", encoded, "D", lengths)
    model = Model.of_batch(
        encoded, predictor, joiner, arcs_for(blank, big_blank_durations, durations)
    )
    return walk(model, frames, max_symbols=max_symbols, overshoot=overshoot, trace=trace)


@torch.no_grad()
def walk(
    model: Model, lengths: list[int], *, max_symbols: int, overshoot: bool, trace: bool
) -> list[Hypothesis]:
    """`greedy`, for any arcs."""
    require_positive(max_symbols=max_symbols)
    ways, B = _way_table(model.arcs, overshoot), len(lengths)
    paths = np.zeros(B, PATH)
    paths["T"] = lengths
    row, label = (
        np.array(model.starts, np.int64),
        np.zeros(B, np.int64),
    )  # each path's frame, and last label
    # These are written in place, and the predictor may have returned views of its own tensors.
    memory = [part.clone() for part in model.predict([model.arcs.blank] * B, None)]
    moving, waiting = np.flatnonzero(lengths), np.empty(B, np.int64)
    steps, rows, label_mask, ready = [], [], None, 0
    while len(moving):
        log_probs = model.log_probs(row[moving], memory[0].index_select(0, model.indices(moving)))
        if label_mask is None:
            label_mask = model.arcs.label_mask(log_probs.shape[1])
        steps.append(np.empty(len(moving), STEP))
        still, ready = take_arcs(
            log_probs, label_mask, ways, max_symbols,
            paths, row, label, moving, waiting, ready, steps[-1],
        )  # fmt: skip
        moving = moving[:still]
        if trace:
            rows += log_probs.tolist()
        # To wait for every label would leave the batch idle through each utterance's pauses.
        if ready and ready >= still:
            chosen = model.indices(waiting[:ready])
            state = tuple(part.index_select(0, chosen) for part in memory[1:])
            for part, new in zip(memory, model.predict(label[waiting[:ready]], state)):
                part.index_copy_(0, chosen, new)
            moving, ready = np.concatenate([moving, waiting[:ready]]), 0
    # As bytes, because NumPy would compare the records' types piece by piece.
    return list(_results(np.frombuffer(b"".join(x.tobytes() for x in steps), STEP), rows, paths))


def _way_table(arcs: Arcs, overshoot: bool) -> np.ndarray:
    ways = (arcs.overshooting() if overshoot else arcs).ways
    if not overshoot and not any(way.blank is not None and way.duration == 1 for way in ways):
        raise ValueError(
            "no blank has duration 1, so a path could be stranded on the last frame; "
            "expected durations to include 1, or overshoot=True"
        )
    table = [
        (
            LABEL if way.blank is None else way.blank,
            way.duration,
            1 if overshoot else way.frames_needed,
            way.duration_column is not None,
            way.duration_column or 0,
        )
        for way in ways
    ]
    return np.array(table, WAY)


def _results(steps: np.ndarray, rows: list[list[float]], paths: np.ndarray) -> Iterator[Hypothesis]:
    """Sort the steps into their paths. `rows` has each one's log-probabilities, for a trace."""
    order = steps["b"].argsort(kind="stable")
    written = order[steps["is_label"][order]]
    labels, frames = (iter(steps[name][written].tolist()) for name in ("token", "t"))
    taken = zip(order.tolist(), steps[order].tolist()) if rows else ()
    trace = (Step(t, u, tuple(rows[i]), v, d, capped) for i, (_, t, u, v, d, _, capped) in taken)
    for *_, U, count, log_prob in paths.tolist():
        found = tuple(islice(labels, U)), tuple(islice(frames, U))
        yield Hypothesis(*found, log_prob, steps=count, trace=tuple(islice(trace, count)))
