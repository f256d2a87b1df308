"""Greedy search for transducers: the likeliest arc out of each node, for a whole batch at once.

The loop is over labels. Each utterance passes over blanks at its own pace, and then waits with
its label until the predictor runs. So the predictor sees only new labels, the joiner sees only
nodes that are on a path, and neither sees padding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from ..lattice.checks import IntegerInput
from .arcs import Arcs, arcs_for
from .checks import check_batch, require_positive
from .model import JoinerStep, Model, PredictorStep
from .results import Hypothesis, Step

LOWEST = np.finfo(np.float64).min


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
    model = Model(encoded, predictor, joiner, arcs_for(blank, big_blank_durations, durations))
    return walk(model, frames, max_symbols=max_symbols, overshoot=overshoot, trace=trace)


@dataclass(slots=True)
class _Path:
    """One utterance's path so far."""

    b: int
    T: int
    t: int = 0
    in_frame: int = 0  # the labels written since t last changed
    log_prob: float = 0.0
    steps: int = 0
    labels: list[int] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    trace: list[Step] = field(default_factory=list)

    def result(self) -> Hypothesis:
        labels, frames, trace = tuple(self.labels), tuple(self.frames), tuple(self.trace)
        return Hypothesis(labels, frames, self.log_prob, steps=self.steps, trace=trace)


@torch.no_grad()
def walk(
    model: Model, lengths: list[int], *, max_symbols: int, overshoot: bool, trace: bool
) -> list[Hypothesis]:
    """`greedy`, for any arcs."""
    require_positive(max_symbols=max_symbols)
    chooser = _Chooser(model.arcs, max_symbols, overshoot)
    paths = [_Path(b, T) for b, T in enumerate(lengths)]
    # These are written in place, and the predictor may have returned views of its own tensors.
    memory = [part.clone() for part in model.predict([model.arcs.blank] * len(paths), None)]
    moving = [path for path in paths if path.T]
    waiting: list[_Path] = []
    while moving:
        predicted = memory[0].index_select(0, model.indices([path.b for path in moving]))
        log_probs = model.log_probs([path.b * model.T + path.t for path in moving], predicted)
        choices, moving = chooser.choose(moving, log_probs), []
        for i, (path, token, is_label, duration, log_prob, capped) in enumerate(choices):
            if trace:
                row = tuple(log_probs[i].tolist())
                path.trace.append(Step(path.t, len(path.labels), row, token, duration, capped))
            if is_label:
                path.labels.append(token)
                path.frames.append(path.t)
            path.t += duration
            path.in_frame = 0 if duration else path.in_frame + 1
            path.log_prob += log_prob
            path.steps += 1
            if path.t < path.T:
                (waiting if is_label else moving).append(path)
        # To wait for every label would leave the batch idle through each utterance's pauses.
        if waiting and len(waiting) >= len(moving):
            rows = model.indices([path.b for path in waiting])
            state = tuple(part.index_select(0, rows) for part in memory[1:])
            for part, new in zip(memory, model.predict([p.labels[-1] for p in waiting], state)):
                part.index_copy_(0, rows, new)
            moving, waiting = moving + waiting, []
    return [path.result() for path in paths]


class _Chooser:
    """Finds the likeliest arc that each path may take."""

    def __init__(self, arcs: Arcs, max_symbols: int, overshoot: bool) -> None:
        self.arcs, self.max_symbols = arcs.overshooting() if overshoot else arcs, max_symbols
        ways = self.arcs.ways
        self.needed = np.array([1 if overshoot else way.frames_needed for way in ways])
        self.is_label = np.array([way.blank is None for way in ways])
        if not (self.needed[~self.is_label] == 1).any():
            raise ValueError(
                "no blank has duration 1, so a path could be stranded on the last frame; "
                "expected durations to include 1, or overshoot=True"
            )
        self.blanks = np.array([way.blank or 0 for way in ways])
        self.durations = np.array([way.duration for way in ways])
        self.timed = np.flatnonzero([way.duration_column is not None for way in ways])
        self.timing = np.array([ways[k].duration_column for k in self.timed])
        self.label_mask: np.ndarray | None = None

    def choose(
        self, paths: list[_Path], log_probs: np.ndarray
    ) -> Iterator[tuple[_Path, int, bool, int, float, bool]]:
        """Each path, with a token, whether that is a label, its duration, score and `capped`."""
        if self.label_mask is None:
            self.label_mask = self.arcs.label_mask(log_probs.shape[1])
        rows, of_labels = np.arange(len(paths)), log_probs + self.label_mask
        label = of_labels.argmax(1)
        scores = log_probs[:, self.blanks].astype(np.float64)  # (N, ways)
        scores[:, self.is_label] = of_labels[rows, label, None]
        if len(self.timed):
            scores[:, self.timed] += log_probs[:, self.timing]
        fits = self.needed <= np.array([path.T - path.t for path in paths])[:, None]
        # An arc of probability 0 still beats one that does not exist.
        ranks = np.where(fits, np.maximum(scores, LOWEST), -np.inf)
        way, capped = ranks.argmax(1), [False] * len(paths)
        for i in [i for i, path in enumerate(paths) if path.in_frame >= self.max_symbols]:
            capped[i] = bool(self.is_label[way[i]])
            way[i] = np.where(self.is_label, -np.inf, ranks[i]).argmax()
        is_label = self.is_label[way]
        token = np.where(is_label, label, self.blanks[way])
        columns = token, is_label, self.durations[way], scores[rows, way]
        return zip(paths, *(column.tolist() for column in columns), capped)  # type: ignore[return-value]
