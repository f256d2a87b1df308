"""Figures for chapter 13: bands, the rule that places them, and what they cost."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from torch import Tensor

from ...lattice import Inspection
from ..drawing.figures import draw_lattice
from ..drawing.marks import outline_band
from ..style import ACCENT, BLANK, HEAT, INK, LABEL, MUTED, SERIES

Measured = Mapping[int | str, Mapping[str, float]]
"""For each width, and for "full": "gap", "lost", "ms" and "MB"."""


def draw_storage(lattice: Inspection, start: Sequence[int], W: int, words: Sequence[str]) -> None:
    """A band on its lattice, beside the (T, W) table that stores it."""
    _, (left, right) = plt.subplots(1, 2, figsize=(8.4, 3.3), width_ratios=[5, 4])
    draw_lattice(lattice, vocabulary=words, arcs=None, title="The band", ax=left)
    left.bar(range(len(start)), W, 1, [s - 0.5 for s in start], color=HEAT, alpha=0.15, zorder=0)
    for t, first in enumerate(start):
        for w in range(W):
            right.add_patch(plt.Rectangle((t - 0.46, w - 0.46), 0.92, 0.92, color=HEAT, alpha=0.15))
            right.text(t, w, f"({t}, {first + w})", ha="center", va="center")
    right.set(xlim=(-0.5, len(start) - 0.5), ylim=(-0.5, W - 0.5), aspect="equal")
    right.set(xticks=range(len(start)), yticks=range(W), xlabel="frame t", ylabel="slot w")
    right.set_title("The node in each slot")
    right.spines[:].set_visible(False)


def draw_crossings() -> None:
    """Five ways for a path to cross one frame, and what each adds to a window's score."""
    ways = [("stays inside", 2, 3), ("misses it", 0, 1), ("leaves above", 3, 5)]
    ways += [("enters below", 1, 3), ("does both", 1, 5)]
    _, axes = plt.subplots(1, len(ways), figsize=(8, 2.6))
    for ax, (title, first, last) in zip(axes, ways):
        ax.add_patch(plt.Rectangle((-0.4, 1.5), 0.8, 3, color=HEAT, alpha=0.18, lw=0))
        ax.plot([0] * 6, range(6), "o", color=MUTED, ms=4, zorder=3)
        blank, label = int(2 <= last <= 4), int(first < 2 <= last)
        arcs = [((-1, first), (0, first), BLANK, 0), ((0, last), (1, last), BLANK, blank)]
        arcs += [((0, u), (0, u + 1), LABEL, int(u == 1)) for u in range(first, last)]
        for tail, head, colour, counted in arcs:
            look = {"arrowstyle": "-|>", "color": colour, "lw": 3.5 if counted else 1.2}
            ax.annotate("", head, tail, arrowprops=look)
        total = f"{blank} - {label} = {blank - label}".replace("-", "−")
        ax.text(0, -0.9, total, ha="center")
        ax.set(title=title, xlim=(-1.3, 1.3), ylim=(-1.1, 5.4))
        ax.axis("off")


def draw_bands(bands: Mapping[str, Tensor], W: int, U: int) -> None:
    """A panel for each band's first rows (T,), with the first and last nodes of every path."""
    _, axes = plt.subplots(1, len(bands), figsize=(8, 2.8), sharey=True, squeeze=False)
    for ax, (title, start) in zip(axes[0], bands.items()):
        T = len(start)
        ax.bar(range(T), W, 1, start - 0.5, color=HEAT, alpha=0.25)
        ax.plot(*zip(*((t, u) for t in range(T) for u in range(U + 1))), ".", color=MUTED, ms=3)
        ax.plot([0, T - 1], [0, U], "o", color=ACCENT, mec=INK)
        outline_band(ax, start.tolist(), W)
        ax.set(title=title, xlabel="frame t", xticks=range(T), ylim=(-0.8, U + 0.8))
    axes[0, 0].set_ylabel("labels u")


def draw_costs(runs: Mapping[str, Measured]) -> None:
    """Lost mass against width for every run, and the last run's time and memory."""
    _, (error, *costs) = plt.subplots(1, 3, figsize=(8.4, 2.8))
    for (name, rows), colour in zip(runs.items(), (ACCENT, HEAT)[-len(runs) :]):
        widths = [W for W in rows if W != "full"]
        error.plot(widths, [100 * rows[W]["lost"] for W in widths], "o-", color=colour, label=name)
    error.locator_params(axis="x", integer=True)
    if len(runs) > 1:
        error.legend(fontsize=9)
    error.set(title="lost mass (%)", xlabel="width W", ylim=(-4, 104))
    for ax, key, title in zip(costs, ("ms", "MB"), ("time (ms)", "peak memory (MB)")):
        ax.plot(widths, [rows[W][key] for W in widths], "o-", color=HEAT)
        ax.axhline(full := rows["full"][key], color=INK, ls="--", lw=1.2)
        ax.locator_params(axis="x", integer=True)
        ax.annotate("full loss", (widths[0], full), (0, 4), textcoords="offset points")
        ax.set(title=title, xlabel="width W", ylim=(0, 1.2 * max(r[key] for r in rows.values())))


def draw_training(curves: Mapping[str, Mapping[int, tuple[float, float]]]) -> None:
    """For each recipe, the full loss and the band's lost mass at some steps."""
    _, (loss, lost) = plt.subplots(1, 2, figsize=(8, 2.8))
    for (name, curve), colour in zip(curves.items(), SERIES):
        losses, shares = zip(*curve.values())
        loss.semilogy(list(curve), losses, "o-", color=colour, label=name, ms=4)
        lost.plot(list(curve), [100 * share for share in shares], "o-", color=colour, ms=4)
    loss.set(title="full loss, held out", xlabel="step")
    lost.set(title="lost mass (%)", xlabel="step", ylim=(0, 104))
    loss.yaxis.set_major_formatter("{x:g}")
    loss.legend(fontsize=9)
