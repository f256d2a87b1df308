"""Calling somebody's transducer, and checking what it returns."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from .arcs import Arcs

State = tuple[Tensor, ...]
PredictorStep = Callable[[Tensor, Any], tuple[Tensor, State]]
"""labels (N,) and a `State`, which at first is None -> predicted (N, D) and the next `State`."""
JoinerStep = Callable[[Tensor, Tensor], Tensor]
"""encoded (N, D) and predicted (N, D) -> logits (N, V + len(durations))."""

Memory = tuple[Tensor, ...]
"""What the predictor made of N label sequences: `predicted`, and then each part of its state."""


class Model:
    """A predictor and a joiner, with the utterances that they are to decode.

    `frames` (N, D) holds them all, and utterance b's first frame is row `starts[b]`.
    """

    def __init__(
        self,
        frames: Tensor,
        starts: Iterable[int],
        predictor: PredictorStep,
        joiner: JoinerStep,
        arcs: Arcs,
    ) -> None:
        self.predictor, self.joiner, self.arcs = predictor, joiner, arcs
        self.frames, self.starts, self.device = frames, list(starts), frames.device

    @classmethod
    def of_batch(
        cls, encoded: Tensor, predictor: PredictorStep, joiner: JoinerStep, arcs: Arcs
    ) -> Self:
        """For `encoded` (B, T, D)."""
        B, T, _ = encoded.shape
        return cls(encoded.flatten(0, 1), range(0, B * T, T), predictor, joiner, arcs)

    def indices(self, values: list[int] | np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.int64)).to(self.device)

    def predict(self, labels: list[int] | np.ndarray, state: State | None) -> Memory:
        result, N = self.predictor(self.indices(labels), state), len(labels)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise TypeError(
                f"predictor returned a {type(result).__name__}; expected (predicted, state)"
            )
        if not isinstance(result[1], tuple | list):
            raise TypeError(
                f"predictor's state is a {type(result[1]).__name__}; "
                "expected a tuple of tensors, which may be empty"
            )
        memory = result[0], *result[1]
        if not all(isinstance(part, Tensor) and part.shape[:1] == (N,) for part in memory):
            shapes = [tuple(x.shape) if isinstance(x, Tensor) else type(x).__name__ for x in memory]
            raise ValueError(
                f"for {N} labels, predictor returned {shapes[0]} and a state of {shapes[1:]}; "
                f"expected tensors whose first axis is {N}. An LSTM's state needs transposing"
            )
        return memory

    def log_probs(self, rows: list[int] | np.ndarray, predicted: Tensor) -> np.ndarray:
        """(N, columns) on the host, for these rows of `frames`."""
        logits = self.logits(self.frames.index_select(0, self.indices(rows)), predicted)
        log_probs = self.arcs.normalise(logits).cpu().numpy()
        # A softmax spreads NaN to all its columns, so one column stands for each softmax.
        ends = log_probs[:, 0] + log_probs[:, -1]
        if math.isnan(ends[first := ends.argmax()]):
            b = bisect_right(self.starts, rows[first]) - 1
            t = rows[first] - self.starts[b]
            raise ValueError(
                f"joiner's logits for frame {t} of utterance {b} hold NaN or +inf, or are all "
                "-inf; check `encoded`, `lengths` and the model's weights"
            )
        return np.ascontiguousarray(log_probs)

    def internal_lm(self, predicted: Tensor, label_mask: np.ndarray) -> np.ndarray:
        """(N, columns) each label's log-probability with no sound, and 0 in the other columns."""
        logits = self.logits(self.frames.new_zeros(len(predicted), self.frames.shape[1]), predicted)
        log_probs = (logits.cpu() + torch.from_numpy(label_mask)).log_softmax(1)
        if log_probs.isnan().any():
            raise ValueError("joiner gives NaN for a frame of zeros, so it has no internal model")
        return log_probs.nan_to_num(neginf=0.0).numpy()

    def logits(self, encoded: Tensor, predicted: Tensor) -> Tensor:
        logits, N = self.joiner(encoded, predicted), len(encoded)
        if not isinstance(logits, Tensor):
            raise TypeError(f"joiner returned a {type(logits).__name__}; expected a torch.Tensor")
        blank, extra = self.arcs.blank, self.arcs.duration_columns
        if logits.ndim != 2 or len(logits) != N or logits.shape[1] - extra <= blank:
            raise ValueError(
                f"joiner returned shape {tuple(logits.shape)}; expected ({N}, V + {extra}) for "
                f"{N} rows and {extra} durations, with V above blank={blank}"
            )
        return logits if logits.dtype.itemsize >= 4 else logits.float()
