"""Figures for chapter 3: cuts through the lattice, shares, and when each label is written."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import torch
from matplotlib.figure import Figure
from torch import Tensor

from ...lattice import Inspection
from ..drawing.figures import WIDEST, draw_lattice
from ..style import INK, LABEL


def draw_cuts(lattice: Inspection, vocabulary: Sequence[str], *, t: int, u: int) -> Figure:
    """The blank arcs that leave frame t, beside the label arcs that leave row u."""
    figure, axes = plt.subplots(1, 2, figsize=(WIDEST + 1, 3.3))
    cuts = {
        f"Blanks that leave frame {t}": [(t, row, 0) for row in range(lattice.top + 1)],
        f"Labels that leave row {u}": [(frame, u, 1) for frame in range(lattice.frames)],
    }
    for ax, (title, arcs) in zip(axes, cuts.items()):
        numbers = torch.full_like(lattice.arc_occupancy, torch.nan)
        for arc in arcs:
            numbers[arc] = lattice.arc_occupancy[arc]
        draw_lattice(
            lattice, vocabulary=vocabulary, arcs=numbers, highlight_arcs=arcs, title=title, ax=ax
        )
    return figure


def draw_shares(
    lattice: Inspection, vocabulary: Sequence[str], blank: Tensor, label: Tensor
) -> Figure:
    """Arc probabilities, beside the shares of the blank (T, U+1) and label (T, U) arcs."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(WIDEST + 1, 3.3))
    shares = torch.stack([blank, torch.nn.functional.pad(label, (0, 1))], dim=-1)
    draw_lattice(lattice, vocabulary=vocabulary, arcs="probability", title="Probabilities", ax=left)
    draw_lattice(lattice, vocabulary=vocabulary, arcs=shares, title="Shares", ax=right)
    return figure


def draw_label_times(exact: Tensor, sampled: Tensor, text: str) -> Figure:
    """Label occupancy (T, U) as bars, with the frequency among sampled paths (T, U) as dots."""
    figure, axes = plt.subplots(1, len(text), figsize=(WIDEST, 2.2), sharey=True, squeeze=False)
    frames = range(len(exact))
    for u, ax in enumerate(axes[0]):
        ax.bar(frames, exact[:, u], color=LABEL, alpha=0.6, label="occupancy")
        ax.plot(frames, sampled[:, u], "o", color=INK, ms=5, label="sampled")
        ax.set(title=f"“{text[u]}”", xlabel="frame t", xticks=frames)
    axes[0, 0].set_ylabel("probability")
    axes[0, 0].legend()
    return figure
