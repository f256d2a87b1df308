"""CTC prefix scores, which let CTC judge a text that is growing one label at a time."""

from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from .prefix_kernels import first_appearances, next_rows


class CTCPrefix(NamedTuple):
    """Some labels, and the two top rows of their CTC forward variables.

    Entry t of a row sums the paths that spell exactly these labels in the first t frames.
    """

    log_probs: np.ndarray  # (T, V)
    blank: int
    labels: tuple[int, ...]
    ends_in_label: np.ndarray  # (T+1,)
    ends_in_blank: np.ndarray  # (T+1,)

    @classmethod
    def empty(cls, log_probs: Tensor, *, blank: int) -> Self:
        """The prefix of no labels, for one utterance's `log_probs` (T, V)."""
        frames = log_probs.detach().cpu().double().numpy()
        only_blanks = np.concatenate([[0.0], frames[:, blank].cumsum()])
        return cls(frames, blank, (), np.full_like(only_blanks, -np.inf), only_blanks)

    def next_scores(self) -> np.ndarray:
        """(V,) the log-probability that the transcript starts with these labels and then class v.

        The blank's entry is the log-probability that the transcript is just these labels.
        """
        # Sum over the frame at which v first appears. Whatever follows it has probability 1.
        peaks, scores = np.empty((2, self.log_probs.shape[1]))
        last = self.labels[-1] if self.labels else self.blank
        first_appearances(
            self.log_probs, self.ends_in_label, self.ends_in_blank, int(last), peaks, scores
        )
        scores[self.blank] = np.logaddexp(self.ends_in_label[-1], self.ends_in_blank[-1])
        return scores

    def extend(self, label: int) -> Self:
        """The prefix with one more label: two more rows of the forward algorithm."""
        rows = np.empty((2, len(self.log_probs) + 1))
        columns = self.log_probs[:, label], self.log_probs[:, self.blank]
        repeats = self.labels[-1:] == (label,)  # and so needs a blank before it
        next_rows(*columns, self.ends_in_label, self.ends_in_blank, repeats, rows)
        return self._replace(
            labels=(*self.labels, label), ends_in_label=rows[0], ends_in_blank=rows[1]
        )
