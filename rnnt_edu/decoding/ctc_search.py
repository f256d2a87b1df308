"""CTC's prefix beam search: the forward algorithm over many label sequences at once."""

import math
from collections.abc import Hashable

import numpy as np
from torch import Tensor

from ..lattice.checks import IntegerInput
from ..losses.checks import check_class
from . import ctc_kernels as kernels
from .checks import check_batch, check_peaks, require_positive
from .ctc_kernels import NONE
from .lm.fusion import Fusion, LanguageModel
from .results import Hypothesis

AT_ONCE = 1 << 17
"""About how many logits are made into probabilities at a time, so that they stay in the cache."""


def ctc_beam(
    logits: Tensor,
    lengths: IntegerInput,
    *,
    blank: int,
    width: int = 4,
    lm: LanguageModel | None = None,
    lm_weight: float = 0.5,
    length_bonus: float = 0.0,
    normalise: bool = True,
) -> list[list[Hypothesis]]:
    """Up to `width` hypotheses for each utterance, best first.

    Args:
        logits: (B, T, V). Padding is never read.
        lengths: (B,) each utterance's frames.
        blank: the blank's class. A negative one counts from the last class.
        width: how many prefixes are kept after each frame.
        lm: a `LanguageModel`, whose scores are added with `lm_weight`.
        length_bonus: added for each label.
        normalise: if False, `logits` are used as log-weights, with no softmax.
    """
    frames = check_batch("logits", logits, "V", lengths)
    blank, V = check_class("blank", blank, logits.shape[2]), logits.shape[2]
    require_positive(width=width)
    fusion = Fusion(lm, lm_weight, length_bonus)
    fusion.check_classes(V)
    results, rows = [], 1 + AT_ONCE // V
    for b, T in enumerate(frames):
        search, offset = _Search(T, blank, width, fusion), 0.0
        for first in range(0, T, rows):
            block = logits[b, first : min(first + rows, T)].detach().cpu().double()
            peaks = block.amax(1, keepdim=True)
            check_peaks(peaks, b, first)
            weights = (block - peaks).exp_()
            offset += float(-weights.sum(1).log().sum() if normalise else peaks.sum())
            search.cross(weights.contiguous().numpy(), first)
        results.append(search.results(offset))
    return results


class _Search:
    """One utterance's beam. With a language model, Python steps in between the two kernels."""

    def __init__(self, T: int, blank: int, width: int, fusion: Fusion) -> None:
        self.T, self.blank, self.fusion, self.bonus = T, blank, fusion, math.exp(fusion.bonus)
        room = width + fusion.shortlist(width)
        self.beam, self.pool = np.empty(width, kernels.ENTRY), np.empty(room, kernels.ENTRY)
        self.tree, self.marks = (np.empty(1 + T * width, x) for x in (kernels.NODE, kernels.MARK))
        self.tally = np.array([(1, 1, 0, 0.0)], kernels.TALLY)
        self.beam[0], self.tree[0] = (1, 0, 1, 0, NONE, NONE, NONE, 0), (NONE, NONE, NONE, NONE, 0)
        ranking = np.empty(room), np.empty(room, np.int64)
        self.arrays = self.beam, self.pool, self.tree, self.marks, self.tally, *ranking
        self.texts: dict[int, tuple[float, Hashable]] = {0: (0.0, fusion.start)}
        """For each node of the beam, the language model's score and state."""

    def cross(self, probs: np.ndarray, first: int) -> None:
        if self.fusion.lm is None:
            return kernels.cross(probs, first, self.blank, self.bonus, *self.arrays)
        for t, frame in enumerate(probs, start=first):
            count = kernels.propose(frame, self.blank, self.bonus, *self.arrays)
            self._rescore(self.pool[len(self.texts) : count])
            kernels.keep(t, count, *self.arrays)
            self.texts = {
                node: self.texts.get(node) or self._text_after(parent, label)
                for *_, node, parent, label, _, _ in self._entries()
            }

    def _entries(self) -> list[tuple]:
        return self.beam[: self.tally["size"][0]].tolist()

    def _rescore(self, proposals: np.ndarray) -> None:
        if len(proposals):
            pairs = zip(proposals["parent"].tolist(), proposals["label"].tolist())
            factors = np.exp([self.fusion.step(self.texts[node][1], v)[0] for node, v in pairs])
            proposals["in_label"] *= factors
            proposals["factor"] *= factors

    def _text_after(self, node: int, label: int) -> tuple[float, Hashable]:
        total, state = self.texts[node]
        score, state = self.fusion.step(state, label)
        return total + score, state

    def results(self, offset: float) -> list[Hypothesis]:
        """`offset` is what the frames' weights were divided by, as a logarithm."""
        offset += float(self.tally["scale"][0])
        entries, found, results = self._entries(), np.empty((2, self.T), np.int64), []
        texts = [self.texts.get(node, (0.0, None)) for *_, node, _, _, _, _ in entries]
        ends = self.fusion.ends([state for _, state in texts])
        for (in_blank, in_label, _, node, *_, mark, _), (lm, _), end in zip(entries, texts, ends):
            if end > -math.inf:
                start = kernels.spell(node, mark, self.tree, self.marks, found)
                labels, frames = map(tuple, found[:, start:].tolist())
                log_prob = math.log(in_blank + in_label) + offset + end
                added = lm + end + self.fusion.bonus * len(labels)
                results.append(Hypothesis(labels, frames, log_prob, added))
        return sorted(results, key=lambda result: -result.log_prob)
