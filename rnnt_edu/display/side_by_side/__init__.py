"""Several lattice explorers in a row, all in the same view."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from matplotlib.figure import Figure

from ...lattice import Inspection
from ..drawing.diagram import Diagram
from ..drawing.figures import WIDEST, draw_lattice
from ..explorer import Explorer
from ..explorer.scene import scene
from ..style import MUTED
from ..widget import Widget

VIEWS = ("draw", "alpha", "beta", "occupancy", "sweep")


class SideBySide(Widget):
    """Small lattices, each under its caption. Choosing a view in one chooses it in all."""

    scripts = (*Explorer.scripts, "side_by_side.js")
    styles = (*Explorer.styles, "side_by_side.css")

    view = traitlets.Enum(VIEWS, VIEWS[0]).tag(sync=True)
    contents: traitlets.List[dict[str, Any]] = traitlets.List().tag(sync=True)

    def __init__(
        self, inspections: Mapping[str, Inspection], *, vocabulary: Sequence[str] | None = None
    ) -> None:
        if not inspections:
            raise ValueError("inspections is empty; expected {caption: inspection}")
        self._inspections, self._vocabulary = dict(inspections), vocabulary
        contents = [
            {
                "scenes": [scene(Diagram(inspection, vocabulary), VIEWS, samples=0)],
                "labels": [caption],
                "views": list(VIEWS),
                "strip": None,
            }
            for caption, inspection in inspections.items()
        ]
        super().__init__(contents=contents)

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 4.2), layout="constrained")
        axes = figure.subplots(1, len(self._inspections), squeeze=False)[0]
        for ax, (caption, inspection) in zip(axes, self._inspections.items()):
            title = f"{caption}: {inspection.path_count} paths"
            draw_lattice(inspection, vocabulary=self._vocabulary, title=title, ax=ax)
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure
