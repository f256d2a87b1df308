"""Figures for chapter 8."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from ..drawing.figures import WIDEST
from ..drawing.spectrogram import draw_spectrogram
from ..style import BLANK, HEAT_MAP, INK, LABEL, PAPER

Table = tuple[Tensor, Sequence[str]]
"""Numbers from 0 to 1, (T, rows), and the name of each row."""


def draw_tables(tables: Mapping[str, Table]) -> Figure:
    """Each table under its title, with time running right."""
    figure = plt.figure(figsize=(min(WIDEST, 3.6 * len(tables)), 2.5), layout="constrained")
    axes = figure.subplots(1, len(tables), squeeze=False)[0]
    for ax, (title, (values, names)) in zip(axes, tables.items()):
        _draw_table(ax, values, names)
        ax.set_title(title)
    return figure


def _draw_table(ax: Axes, values: Tensor, names: Sequence[str]) -> None:
    ax.imshow(values.numpy().T, cmap=HEAT_MAP, vmin=0, vmax=1, origin="lower", aspect="auto")
    for t, column in enumerate(values.tolist()):
        for row, value in enumerate(column):
            text = f"{value:.2f}" if value else ""
            ax.text(t, row, text, ha="center", va="center", color=PAPER if value > 0.6 else INK)
    ax.set(xticks=range(len(values)), xlabel="frame t")
    ax.set_yticks(range(len(names)), names)
    for tick, name in zip(ax.get_yticklabels(), names):
        tick.set_color(BLANK if "∅" in name else LABEL)
    ax.spines[:].set_visible(False)


def draw_frames(probs: Tensor, tokens: Sequence[str], spectrogram: Tensor) -> Figure:
    """Each frame's probabilities (T, V) as a blank's and a label's bar, under the speech."""
    figure = plt.figure(figsize=(WIDEST, 2.9), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[1, 1.7])
    draw_spectrogram(spectrogram, ax=above).set_xlabel("")
    frames, on_labels = range(len(probs)), 1 - probs[:, 0]
    above.images[0].set_extent((-0.5, len(probs) - 0.5, 0, 1))
    below.bar(frames, on_labels, color=LABEL)
    below.bar(frames, probs[:, 0], bottom=on_labels, color=BLANK, alpha=0.35)
    for t, v in enumerate(probs.argmax(-1).tolist()):
        below.text(t, 1.05, tokens[v], ha="center", size=9, color=LABEL if v else BLANK)
    below.set(xlim=(-0.5, len(probs) - 0.5), ylim=(0, 1.2), yticks=[0, 0.5, 1])
    below.set(xlabel="frame t", ylabel="labels, then blank")
    return figure
