"""A widget in which the reader drags a band over a lattice, and sees the probability it loses."""

import math
from collections.abc import Sequence

import torch
import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ... import inspect_rnnt, prune_band, pruned_loss
from ..drawing.figures import draw_lattice
from ..drawing.marks import outline_band
from ..pair import row_names
from ..style import MUTED
from ..widget import SHARED, Widget, pack

WIDEST = 12


def lost_mass(logits: Tensor, targets: Tensor, band: Tensor, log_p: float) -> float:
    """The share of exp(`log_p`) that leaves a band (T, W), for logits (T, U+1, V)."""
    kept = logits[torch.arange(len(band))[:, None], band]
    transcript = targets[None], [len(logits)], [len(targets)]
    loss = float(pruned_loss(kept[None], *transcript, band=band[None], blank=0))
    return max(0.0, -math.expm1(-log_p - loss))


class DraggableBand(Widget):
    """Logits (T, U+1, V) and targets (U,), with class 0 as the blank.

    Each width opens on `prune_band`'s choice for this lattice's own occupancy. `band` holds the
    width and the first rows on show.
    """

    scripts = (SHARED / "cells.js", "band.js")
    styles = ("band.css",)

    content = traitlets.Dict().tag(sync=True)
    band = traitlets.Dict().tag(sync=True)

    def __init__(
        self, logits: Tensor, targets: Tensor, vocabulary: Sequence[str], *, width: int
    ) -> None:
        if logits.ndim != 3:
            raise ValueError(f"logits has shape {tuple(logits.shape)}; expected (T, U+1, V)")
        T, U = len(logits), len(targets)
        self._logits, self._targets = logits.detach().cpu().double(), targets.cpu()
        self._vocabulary = vocabulary
        (self._lattice,) = inspect_rnnt(self._logits[None], self._targets[None], [T], [U], blank=0)
        occupancy = self._lattice.arc_occupancy[:-1]
        presets = {}
        for asked in range(1, max(WIDEST, width) + 1):
            band = prune_band(occupancy[None], [T], [U], width=asked)[0]
            presets[band.shape[1]] = band[:, 0].tolist()
        if width not in presets:
            raise ValueError(f"width is {width}; expected {min(presets)} to {U + 1}")
        super().__init__(
            content={
                "frames": T,
                "rows": row_names(self._lattice, vocabulary),
                "full": -self._lattice.log_likelihood,
                "occupancy": pack(occupancy),
                "weights": pack(self._lattice.weights[:-1], "float64"),
                "presets": [{"width": W, "start": start} for W, start in presets.items()],
            },
            band={"width": width, "start": presets[width]},
        )

    def picture(self) -> Figure:
        figure = Figure(
            figsize=(5.6 if self._lattice.frames < 12 else 8, 3.3), layout="constrained"
        )
        ax = figure.add_subplot()
        draw_lattice(self._lattice, vocabulary=self._vocabulary, heatmap=True, ax=ax)
        start, W = self.band["start"], self.band["width"]
        outline_band(ax, start, W)
        band = torch.tensor(start)[:, None] + torch.arange(W)
        lost = lost_mass(self._logits, self._targets, band, self._lattice.log_likelihood)
        ax.set_title(f"W = {W} loses {lost:.1%}", loc="left")
        ax.set_title("Run this cell to drag the band.", loc="right", size=9, color=MUTED)
        return figure
