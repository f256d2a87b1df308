"""Figures for chapter 4: gradients as bars, on the lattice and on speech, and what they cost."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from ...lattice import Inspection
from ..drawing.diagram import as_array
from ..drawing.figures import WIDEST, draw_lattice
from ..style import BLANK, LABEL, MUTED, RULE


def draw_node_gradients(
    gradients: Mapping[str, Tensor], vocabulary: Sequence[str], *, label: int
) -> Figure:
    """One panel for each titled (V,) gradient of a node whose label arc reads class `label`."""
    figure, axes = plt.subplots(1, len(gradients), figsize=(WIDEST, 2.6), sharey=True)
    colours = [BLANK if v == 0 else LABEL if v == label else MUTED for v in range(len(vocabulary))]
    for ax, (title, gradient) in zip(axes, gradients.items()):
        values = as_array(gradient)
        texts = [f"{x:.2f}".replace("-", "−") if x else "0" for x in values]
        ax.bar_label(ax.bar(vocabulary, values, color=colours), texts, size=9, padding=2)
        ax.axhline(0, color=RULE, lw=1)
        ax.set(title=title, ymargin=0.15)
        ax.use_sticky_edges = False
    axes[0].set_ylabel("gradient of L")
    return figure


def draw_difference_errors(steps: Sequence[float], errors: Mapping[str, Sequence[float]]) -> Axes:
    """The error of finite differences against their step, with a line for each dtype."""
    _, ax = plt.subplots(figsize=(5.6, 2.8))
    for name, values in errors.items():
        ax.loglog(steps, values, "o-", label=name)
    ax.set(xlabel="step h", ylabel="largest error")
    ax.legend()
    return ax


def draw_speech_gradient(
    lattice: Inspection, gradient: Tensor, vocabulary: Sequence[str]
) -> Figure:
    """Node occupancy, beside the size of the logit gradient (T, U+1, V) at each node."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(WIDEST + 1, 3.2))
    panels = (left, "occupancy", "Occupancy"), (right, gradient.abs().sum(-1), "Sum of |gradient|")
    for ax, nodes, title in panels:
        draw_lattice(lattice, vocabulary=vocabulary, nodes=nodes, heatmap=True, title=title, ax=ax)
    return figure


def draw_costs(nodes: Sequence[int], seconds: Mapping[str, Sequence[float]]) -> Axes:
    """The time of each method against the size of the lattice."""
    _, ax = plt.subplots(figsize=(6.4, 2.9))
    for name, values in seconds.items():
        ax.loglog(nodes, 1000 * np.array(values), "o-", label=name)
    ax.set(xlabel="nodes in the lattice", ylabel="loss and gradient (ms)")
    ax.set_xticks(nodes, [f"{count:,}" for count in nodes])
    ax.set_xticks([], minor=True)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
