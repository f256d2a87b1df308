"""A widget that sets two ways of choosing a band side by side, at a range of widths."""

from collections.abc import Mapping, Sequence

import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ... import inspect_rnnt
from ..band import lost_mass
from ..drawing.figures import draw_lattice
from ..drawing.marks import outline_band
from ..pair import OccupancyPair, row_names
from ..style import MUTED
from ..widget import SHARED, Widget, pack


class BandPair(Widget):
    """For each caption, logits (T, U+1, V) with class 0 as the blank, and some bands (T, W).

    A slider steps through the bands of all the panels together, and opens on `index`.
    """

    scripts = (SHARED / "cells.js", "band_pair.js")
    styles = OccupancyPair.styles

    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        panels: Mapping[str, tuple[Tensor, Sequence[Tensor]]],
        targets: Tensor,
        vocabulary: Sequence[str],
        *,
        index: int = 0,
    ) -> None:
        widths = [[band.shape[1] for band in bands] for _, bands in panels.values()]
        if not widths or any(own != widths[0] for own in widths) or not 0 <= index < len(widths[0]):
            raise ValueError(
                f"the bands have widths {widths} and index is {index}; "
                "expected the same widths in every panel, and an index among them"
            )
        self._vocabulary, self._lattices, shown = vocabulary, [], []
        for title, (logits, bands) in panels.items():
            logits, y = logits.detach().cpu().double(), targets.cpu()
            (lattice,) = inspect_rnnt(logits[None], y[None], [len(logits)], [len(y)], blank=0)
            self._lattices.append(lattice)
            log_p = lattice.log_likelihood
            measured = [
                {"start": band[:, 0].tolist(), "lost": lost_mass(logits, y, band.cpu(), log_p)}
                for band in bands
            ]
            occupancy = pack(lattice.node_occupancy[:-1])
            shown.append(
                {"title": title, "frames": len(logits), "occupancy": occupancy, "bands": measured}
            )
        rows = row_names(self._lattices[0], vocabulary)
        super().__init__(
            content={"rows": rows, "widths": widths[0], "index": index, "panels": shown}
        )

    def picture(self) -> Figure:
        figure, index = Figure(figsize=(8, 3.5), layout="constrained"), self.content["index"]
        axes = figure.subplots(1, len(self._lattices), squeeze=False)[0]
        for ax, lattice, panel in zip(axes, self._lattices, self.content["panels"]):
            band, W = panel["bands"][index], self.content["widths"][index]
            draw_lattice(lattice, vocabulary=self._vocabulary, heatmap=True, colorbar=False, ax=ax)
            outline_band(ax, band["start"], W)
            ax.set_title(f"{panel['title']}: W = {W} loses {band['lost']:.0%}", loc="left")
        figure.suptitle("Run this cell to explore.", x=0.99, ha="right", size=9, color=MUTED)
        return figure
