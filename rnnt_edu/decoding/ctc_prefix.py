"""CTC prefix scores, which let CTC judge a text that is growing one label at a time."""

from typing import NamedTuple, Self

import numpy as np
from torch import Tensor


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
        scores = np.logaddexp.reduce(self._ready() + self.log_probs, axis=0)
        scores[self.blank] = np.logaddexp(self.ends_in_label[-1], self.ends_in_blank[-1])
        return scores

    def extend(self, label: int) -> Self:
        """The prefix with one more label: two more rows of the forward algorithm."""
        in_label, in_blank = [-np.inf], [-np.inf]
        for t, (ready, frame) in enumerate(zip(self._ready()[:, label], self.log_probs)):
            in_label.append(np.logaddexp(in_label[t], ready) + frame[label])
            in_blank.append(np.logaddexp(in_label[t], in_blank[t]) + frame[self.blank])
        return self._replace(
            labels=(*self.labels, label),
            ends_in_label=np.array(in_label),
            ends_in_blank=np.array(in_blank),
        )

    def _ready(self) -> np.ndarray:
        """(T, V) the paths over the first t frames after which class v would be a new label."""
        either = np.logaddexp(self.ends_in_label, self.ends_in_blank)
        ready = np.repeat(either[:-1, None], self.log_probs.shape[1], axis=1)
        if self.labels:  # a repeat needs a blank before it
            ready[:, self.labels[-1]] = self.ends_in_blank[:-1]
        return ready
