"""Figures for chapter 2."""

import math
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from ...lattice import Inspection, Path
from ..drawing.diagram import all_paths, as_array
from ..drawing.gallery import draw_paths
from ..style import ACCENT, BLANK, HEAT, HEAT_MAP, INK, LABEL, MUTED


def draw_prefixes(
    inspection: Inspection, node: tuple[int, int], *, vocabulary: Sequence[str]
) -> Figure:
    """Each way from the start to `node`, above its tokens and its probability."""
    # Every move raises t + u by one, so a path can only be at the node after that many moves.
    n = sum(node)
    ways = {path.steps[:n] for path in all_paths(inspection) if path.steps[n][:2] == node}
    prefixes = [
        Path(steps, sum(float(inspection.weights[step[:3]]) for step in steps), ())
        for steps in sorted(ways, reverse=True)
    ]
    figure = draw_paths(inspection, prefixes, vocabulary=vocabulary)
    figure.set_size_inches(1.3 * figure.get_size_inches())
    for ax in figure.axes:
        ax.plot(*node, "o", color=ACCENT, ms=8, zorder=5)
    return figure


def draw_recurrence() -> Figure:
    """One node, and the two arcs that enter it."""
    figure, ax = plt.subplots(figsize=(4.6, 2.3), layout="constrained")
    ax.set(xlim=(-1.3, 0.5), ylim=(-1.25, 0.3))
    ax.set_axis_off()
    nodes = ((0, 0, "α(t, u)", ACCENT), (-1, 0, "α(t−1, u)", MUTED), (0, -1, "α(t, u−1)", MUTED))
    for x, y, text, edge in nodes:
        box = {"boxstyle": "round,pad=0.6", "fc": "white", "ec": edge, "lw": 1.5}
        ax.text(x, y, text, ha="center", va="center", bbox=box, size=11)
    for tail, head, colour in (((-0.78, 0), (-0.17, 0), BLANK), ((0, -0.82), (0, -0.18), LABEL)):
        ax.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 2})
    ax.text(-0.48, 0.08, "× b(t−1, u)", color=BLANK, ha="center", size=11)
    ax.text(0.05, -0.55, "× ℓ(t, u−1)", color=LABEL, size=11)
    return figure


def draw_underflow(tables: Mapping[str, Tensor]) -> Figure:
    """Tables of alpha (T+1, U+1) as probabilities, side by side, with their zeros in grey."""
    figure = plt.figure(figsize=(8, 2.5), layout="constrained")
    axes = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
    colours = HEAT_MAP.with_extremes(bad="#B8BEC5")
    for ax, (name, table) in zip(axes, tables.items()):
        exponents = np.ma.log10(as_array(table)).T
        image = ax.imshow(exponents, cmap=colours, origin="lower", aspect="auto", vmin=-324, vmax=0)
        ax.set(title=name, xlabel="frames t")
        if exponents.mask[-1, -1]:
            ax.text(0.8, 0.5, "exactly 0", ha="center", transform=ax.transAxes)
    axes[0].set_ylabel("labels u")
    figure.colorbar(image, ax=list(axes), label="α", format="$10^{{{x:.0f}}}$")
    return figure


def draw_log_add() -> Figure:
    """Log-add-exp of a and 0, beside their maximum."""
    figure, ax = plt.subplots(figsize=(5.2, 2.7), layout="constrained")
    a = np.linspace(-5, 5, 201)
    ax.plot(a, np.logaddexp(a, 0), color=HEAT, label="a ⊕ 0")
    ax.plot(a, np.maximum(a, 0), "--", color=INK, lw=1.2, label="max(a, 0)")
    ax.plot([0, 0], [0, math.log(2)], color=ACCENT, lw=2.5)
    ax.text(-0.15, 0.85, "ln 2", ha="right")
    ax.set_xlabel("a")
    ax.legend(loc="upper left")
    return figure
