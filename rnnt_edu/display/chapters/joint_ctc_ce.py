"""Figures for chapter 9."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from ..drawing.figures import WIDEST
from ..style import HEAT_MAP, LABEL, MUTED, PAPER


def draw_attention(
    attention: Tensor, tokens: Sequence[str], frames: Sequence[int] = (), *, ax: Axes | None = None
) -> Axes:
    """(U+1, T) with each row scaled to its peak, and a dot at each label's frame."""
    ax = ax or plt.figure(figsize=(WIDEST, 4.0), layout="constrained").add_subplot()
    scaled = attention / attention.amax(-1, keepdim=True)
    ax.imshow(scaled.numpy(), cmap=HEAT_MAP, vmin=0, origin="lower", aspect="auto")
    ax.plot(frames, range(len(frames)), "o", color=LABEL, mec=PAPER, ms=6)
    ax.set_yticks(range(len(tokens)), tokens, color=LABEL, size=9)
    ax.set(xlabel="frame t", ylabel="token to predict")
    ax.spines[:].set_visible(False)
    return ax


def draw_bars(panels: Mapping[str, Tensor | np.ndarray], names: Sequence[str]) -> Figure:
    """A bar for each class, in a panel for each title."""
    figure = plt.figure(figsize=(WIDEST, 2.4), layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (title, values) in zip(axes, panels.items()):
        bars = ax.bar(names, values.tolist(), color=MUTED)
        ax.bar_label(
            bars, fmt=lambda x: f"{round(x, 3):g}" if abs(x) > 0.005 else "", size=8, padding=2
        )
        ax.axhline(0, color=MUTED, lw=0.8)
        ax.margins(y=0.15)
        ax.set_title(title)
    return figure


def draw_margins(margins: Tensor, losses: Mapping[float, Tensor]) -> Figure:
    """The loss against the right class's lead, for each smoothing, with any minimum marked."""
    figure, ax = plt.subplots(figsize=(6.0, 2.8), layout="constrained")
    for smoothing, curve in losses.items():
        (line,) = ax.plot(margins, curve, label=f"ε = {smoothing}")
        if (lowest := int(curve.argmin())) < len(curve) - 1:
            ax.plot(margins[lowest], curve[lowest], "o", color=line.get_color())
    ax.set(xlabel="how far the right logit is above the others", ylabel="loss", ylim=(0, None))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def draw_halving(values: Sequence[float]) -> Figure:
    """The board after each round of a sum by halving. `values` has a power of two entries."""
    figure, ax = plt.subplots(figsize=(6.4, 2.6), layout="constrained")
    board, rounds = list(values), len(values).bit_length()
    box = {"boxstyle": "round,pad=0.35", "fc": PAPER, "ec": MUTED}
    for step in range(rounds):
        half = len(board) // 2
        for i, value in enumerate(board):
            ax.text(i, -step, f"{value:g}", ha="center", va="center", bbox=box)
            if half:
                ax.plot([i, i % half], [-step - 0.24, -step - 0.76], color=MUTED, lw=1)
        board = [low + high for low, high in zip(board[:half], board[half:])]
    ax.set_yticks(range(0, -rounds, -1), ["start", *(f"round {n}" for n in range(1, rounds))])
    ax.set(xlabel="thread", xlim=(-0.5, len(values) - 0.5), ylim=(0.5 - rounds, 0.5))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return figure
