"""The picture that stands for each of the explorer's views until its cell is run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...lattice import Inspection
from ..drawing.diagram import Diagram
from ..drawing.figures import draw_lattice, figure_size, fits_as_graph
from ..drawing.spectrogram import alignment_axes, draw_spectrogram
from ..style import MUTED


def still(
    inspection: Inspection,
    view: str,
    *,
    vocabulary: Sequence[str] | None,
    spectrogram: Any,
    log: bool,
    title: str,
) -> Figure:
    width, height = figure_size(inspection)
    figure = Figure((width, height + (0.3 if spectrogram is None else 1.4)), layout="constrained")
    if spectrogram is None:
        ax = figure.add_subplot()
    else:
        above, ax = alignment_axes(figure, height)
        draw_spectrogram(spectrogram, inspection=inspection, vocabulary=vocabulary, ax=above)
    options = _options(inspection, view)
    draw_lattice(options.pop("of", inspection), vocabulary=vocabulary, log=log, ax=ax, **options)
    caption = f"{title}.  " * bool(title) + "Run this cell to explore."
    figure.suptitle(caption, color=MUTED, fontsize=9, x=0.99, ha="right", parse_math=False)
    return figure


def _options(inspection: Inspection, view: str) -> dict[str, Any]:
    if view in ("alpha", "beta"):
        return {"nodes": view, "arcs": "probability"}
    if view == "occupancy":
        return {"nodes": "occupancy", "arcs": "occupancy"}
    if view == "sweep":
        return {"nodes": "wavefront", "arcs": None, "wavefronts": True}
    if view == "arcs" or inspection.log_likelihood == -np.inf:
        return {"arcs": "probability"}
    if view == "through":
        used = [arc for arc in Diagram(inspection).arcs if inspection.through(*arc).path_count]
        arc = used[len(used) // 2]
        return {"of": inspection.through(*arc), "arcs": "occupancy", "highlight_arcs": [arc]}
    shade = None if fits_as_graph(inspection) else np.zeros(inspection.inside.shape)
    return {"paths": [inspection.best_path()], "nodes": shade, "colorbar": False}
