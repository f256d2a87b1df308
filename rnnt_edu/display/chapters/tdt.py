"""Figures for chapter 11."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from ..drawing.diagram import as_array
from ..drawing.figures import WIDEST
from ..style import HEAT, MUTED, PAPER, RULE


def draw_pulls(groups: Mapping[str, tuple[Sequence[str], Tensor, Tensor]]) -> Figure:
    """For each softmax at one node, from (names, its probabilities, its shares of the flow)."""
    figure, axes = plt.subplots(1, len(groups), figsize=(WIDEST, 2.5), sharey=True)
    for ax, (title, (names, predicted, used)) in zip(axes, groups.items()):
        x = np.arange(len(names))
        ax.bar(x - 0.2, as_array(predicted), 0.4, color=MUTED, label="predicted")
        ax.bar(x + 0.2, as_array(used), 0.4, color=HEAT, label="used by the paths")
        ax.set_xticks(x, names)
        ax.set_title(title)
    axes[0].set_ylabel("probability")
    axes[-1].legend()
    return figure


def draw_feasible(finite: Mapping[str, Sequence[Sequence[bool]]]) -> Figure:
    """For each set of durations, a table [T - 1][U] of whether the lattice has a path."""
    figure, (axes,) = plt.subplots(
        1, len(finite), figsize=(WIDEST, 2.5), sharey=True, squeeze=False
    )
    for ax, (title, table) in zip(axes, finite.items()):
        found = np.array(table)
        for (t, u), has_path in np.ndenumerate(found):
            ax.bar(t + 1, 1, 1, u - 0.5, color=HEAT if has_path else RULE, edgecolor=PAPER)
            if not has_path:
                ax.text(t + 1, u, "∞", ha="center", va="center")
        ax.set(title=title, xlabel="frames T", xticks=range(1, len(found) + 1))
        ax.set_yticks(range(found.shape[1]))
    axes[0].set_ylabel("labels U")
    return figure
