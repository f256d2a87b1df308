"""Speech as a picture, alone or above its lattice."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...lattice import Inspection, Path
from ..style import LABEL, MUTED, SPECTROGRAM_MAP
from .diagram import Diagram, as_spectrogram, check_inspection
from .figures import WIDEST, draw_lattice, figure_size


def draw_spectrogram(
    spectrogram: Any,
    *,
    inspection: Inspection | None = None,
    vocabulary: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """(frames, bins) as an image. An `inspection` sets the time axis and adds its best tokens."""
    image = as_spectrogram(spectrogram)
    diagram = None if inspection is None else Diagram(inspection, vocabulary)
    ax = ax or plt.figure(figsize=(WIDEST, 1.8), layout="constrained").add_subplot()
    frames = image.shape[1] if inspection is None else inspection.frames
    ax.imshow(
        image, cmap=SPECTROGRAM_MAP, origin="lower", aspect="auto", interpolation="nearest",
        extent=(-0.5, frames - 0.5, 0, 1),
    )  # fmt: skip
    ax.set_yticks([])
    ax.set_ylabel("frequency", color=MUTED)
    ax.spines[:].set_visible(False)
    if diagram is None:
        ax.set_xlabel("frame", color=MUTED)
    elif diagram.inspection.log_likelihood > -math.inf:
        _draw_tokens(ax, diagram, diagram.inspection.best_path())
    return ax


def draw_alignment(
    inspection: Inspection,
    spectrogram: Any,
    *,
    vocabulary: Sequence[str] | None = None,
    **options: Any,
) -> Figure:
    """A spectrogram, (frames, bins), above its lattice. `options` go to `draw_lattice`."""
    check_inspection(inspection)
    width, height = figure_size(inspection)
    figure = plt.figure(figsize=(width, height + 1.2), layout="constrained")
    above, below = alignment_axes(figure, height)
    draw_spectrogram(spectrogram, inspection=inspection, vocabulary=vocabulary, ax=above)
    if title := options.pop("title", None):
        figure.suptitle(title, size=11)
    options.setdefault("nodes", "occupancy")
    draw_lattice(inspection, vocabulary=vocabulary, ax=below, **options)
    return figure


def alignment_axes(figure: Figure, lattice_height: float) -> tuple[Axes, Axes]:
    above, below = figure.subplots(2, sharex=True, height_ratios=[0.9, lattice_height - 0.6])
    above.tick_params(length=0)
    return above, below


def _draw_tokens(ax: Axes, diagram: Diagram, path: Path) -> None:
    """Each written token above its frame, nudged right where several share one."""
    written = [(s.t, diagram.token(s).text) for s in path.steps if diagram.token(s).writes]
    frames, characters = diagram.inspection.frames, sum(len(text) for _, text in written)
    character = frames / (ax.figure.bbox.width / ax.figure.dpi * 10)  # in frames
    if characters * character > frames:
        return
    edge, left = -0.5, characters * character
    for t, text in written:
        half = len(text) * character / 2
        x = min(max(t, edge + half), frames - 0.5 - left + half)
        edge, left = x + half, left - 2 * half
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": LABEL}
        ax.plot([t, x], [1, 1.1], lw=0.6, clip_on=False, scalex=False, scaley=False, **place)
        ax.text(x, 1.14, text, ha="center", family="monospace", size=9, parse_math=False, **place)
