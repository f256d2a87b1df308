"""Several lattice explorers in a row, all in the same view."""

from collections.abc import Mapping, Sequence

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
    """Small lattices, each under its caption. One row of tabs chooses the view of them all."""

    scripts = (*Explorer.scripts, "side_by_side.js")
    styles = (*Explorer.styles, "side_by_side.css")

    view = traitlets.Enum(VIEWS, VIEWS[0]).tag(sync=True)
    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self, inspections: Mapping[str, Inspection], *, vocabulary: Sequence[str] | None = None
    ) -> None:
        if not inspections:
            raise ValueError("inspections is empty; expected {caption: inspection}")
        self._inspections, self._vocabulary = dict(inspections), vocabulary
        scenes = [scene(Diagram(one, vocabulary), VIEWS, samples=0) for one in inspections.values()]
        super().__init__(content={"captions": list(inspections), "scenes": scenes, "views": VIEWS})

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 4.2), layout="constrained")
        axes = figure.subplots(1, len(self._inspections), squeeze=False)[0]
        for ax, (caption, inspection) in zip(axes, self._inspections.items()):
            title = f"{caption}: {inspection.path_count} paths"
            draw_lattice(inspection, vocabulary=self._vocabulary, title=title, ax=ax)
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure
