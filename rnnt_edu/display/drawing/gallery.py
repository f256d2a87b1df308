"""Paths side by side, each as a small picture."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...lattice import Inspection, Path
from ..style import MUTED, RULE
from . import marks
from .diagram import Diagram, all_paths
from .figures import WIDEST, check_marks, fits_as_graph
from .values import format_exp

_MOST_THUMBNAILS = 120


def draw_paths(
    inspection: Inspection,
    paths: Sequence[Path] | None = None,
    *,
    vocabulary: Sequence[str] | None = None,
    columns: int = 5,
    probabilities: bool = True,
) -> Figure:
    """A gallery of paths, by default all of them, each above its tokens and its probability."""
    diagram = Diagram(inspection, vocabulary)
    paths = all_paths(inspection) if paths is None else paths
    if not 1 <= len(paths) <= _MOST_THUMBNAILS or columns < 1:
        raise ValueError(
            f"got {len(paths)} paths in {columns} columns; "
            f"expected 1 to {_MOST_THUMBNAILS} paths and at least 1 column"
        )
    check_marks(diagram, paths, (), ())
    columns = min(columns, len(paths))
    rows, side = math.ceil(len(paths) / columns), min(1.45, WIDEST / columns)
    figure = plt.figure(figsize=(side * columns, (0.6 * side + 0.45) * rows), layout="constrained")
    for i, path in enumerate(paths):
        ax = figure.add_subplot(rows, columns, i + 1)
        _draw_thumbnail(ax, diagram, path, probabilities)
    return figure


def _draw_thumbnail(ax: Axes, diagram: Diagram, path: Path, probability: bool) -> None:
    inspection = diagram.inspection
    if fits_as_graph(inspection):
        ax.plot(*np.nonzero(diagram.drawn), "o", ms=3, mew=0, color=RULE)
    marks.draw_trail(ax, diagram, path, width=2.4)
    ax.set(xlim=(-0.7, inspection.frames + 0.7), ylim=(-0.3, inspection.top + 0.7))
    ax.set_axis_off()
    below: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "size": 9}
    for i, step in enumerate(path.steps if len(path.steps) <= 12 else ()):
        text, colour, _ = diagram.token(step)
        x = 0.1 + 0.8 * (i + 0.5) / len(path.steps)
        look: dict[str, Any] = {"color": marks.COLOURS[colour], "ha": "center", "parse_math": False}
        ax.annotate(text, (x, 0), (0, -10), **look, **below)
    if probability:
        # One format for the whole gallery, where it can be, makes the paths easy to compare.
        small = path.log_prob < math.log(1e-5)
        caption = format_exp(path.log_prob) if small else f"{math.exp(path.log_prob):.6f}"
        ax.annotate(caption, (0.5, 0), (0, -22), color=MUTED, ha="center", **below)
