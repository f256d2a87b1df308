"""The input for one trial of a stage. It depends only on the sizes and the seed."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ... import Inspection, inspect_rnnt
from ...examples import Batch
from ..checking import compare

V = 6


class Case:
    def __init__(self, T: int, U: int, seed: int) -> None:
        self.T, self.U, self.seed = T, U, seed
        self.generator = torch.Generator().manual_seed(seed)
        self.blank = (0, V - 1, 2)[seed % 3]
        self.given = f"T={T}, U={U}"
        self.kind = _describe(T, U)
        """What a student is told about a hidden input."""

    def normal(self, *shape: int) -> Tensor:
        return 2 * torch.randn(shape, generator=self.generator, dtype=torch.float64)

    def integers(self, below: int, *shape: int) -> Tensor:
        return torch.randint(below, shape, generator=self.generator)

    def transcripts(self, B: int) -> Tensor:
        """(B, U) labels from three classes only, so that repeats are common."""
        return (self.blank + 1 + self.integers(3, B, self.U)) % V

    @cached_property
    def logits(self) -> Tensor:
        return self.normal(self.T, self.U + 1, V)

    @cached_property
    def labels(self) -> Tensor:
        return self.transcripts(1)[0]

    @cached_property
    def alone(self) -> Batch:
        """`logits` and `labels` as a batch of one."""
        return Batch(self.logits[None], self.labels[None], *torch.tensor([[self.T], [self.U]]))

    @cached_property
    def lattice(self) -> Inspection:
        return inspect_rnnt(*self.alone, blank=self.blank)[0]

    @cached_property
    def arcs(self) -> tuple[Tensor, Tensor]:
        """The log-weights of the blanks (T, U+1) and the labels (T, U)."""
        return split_arcs(self.lattice.weights)

    def batch(self) -> Batch:
        """Three utterances of different lengths, padded with NaN and with the label -1."""
        T, U = self.T, self.U
        Ts, Us = [T, max(T - 1, 1), (T + 1) // 2], [U, U // 2, max(U - 2, 0)]
        logits, targets = self.normal(3, T, U + 1, V), self.transcripts(3)
        for b in range(3):
            logits[b, Ts[b] :] = logits[b, :, Us[b] + 1 :] = torch.nan
            targets[b, Us[b] :] = -1
        self.given, self.kind = f"Ts={Ts}, Us={Us}", f"{self.kind}, in a padded batch"
        return Batch(logits, targets, torch.tensor(Ts), torch.tensor(Us))

    def expect(self, name: str, got: Any, expected: Any, axes: str = "", **order: Any) -> None:
        compare(name, got, expected, axes=axes, given=self.given, **order)


def _describe(T: int, U: int) -> str:
    frames = "one frame" if T == 1 else "a long utterance" if T >= 40 else "several frames"
    labels = ("no labels", "one label", "several labels")[min(U, 2)]
    return f"{frames} and {'more labels than frames' if U > T else labels}"


def split_arcs(by_arc: Tensor) -> tuple[Tensor, Tensor]:
    """An `Inspection`'s (T+1, U+1, 2) as blanks (T, U+1) and labels (T, U)."""
    return by_arc[:-1, :, 0], by_arc[:-1, :-1, 1]
