"""A widget that sets occupancies of one lattice side by side."""

from collections.abc import Mapping, Sequence

import torch
import traitlets
from matplotlib.figure import Figure

from ...lattice import Inspection
from ..drawing.figures import draw_lattice
from ..style import MUTED
from ..widget import SHARED, Widget, pack


def row_names(lattice: Inspection, vocabulary: Sequence[str]) -> list[str]:
    """For each row of an RNN-T lattice, the label that leads into it."""
    return ["", *(vocabulary[v] for v in lattice.classes[:-1, 1].tolist())]


class OccupancyPair(Widget):
    """One of the captioned RNN-T lattices `others`, chosen by a slider, beside `reference`."""

    scripts = (SHARED / "cells.js", "pair.js")
    styles = ("pair.css",)

    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        others: Mapping[str, Inspection],
        reference: Inspection,
        vocabulary: Sequence[str],
        *,
        caption: str = "full joiner",
    ) -> None:
        sizes = {(one.frames, one.top) for one in others.values()}
        if sizes != {size := (reference.frames, reference.top)}:
            raise ValueError(f"others has (T, U) = {sorted(sizes)}; expected {size}")
        self._shown, self._vocabulary = (
            [next(iter(others.items())), (caption, reference)],
            vocabulary,
        )
        super().__init__(
            content={
                "frames": reference.frames,
                "rows": row_names(reference, vocabulary),
                "captions": list(others),
                "reference": caption,
                "others": pack(torch.stack([one.node_occupancy[:-1] for one in others.values()])),
                "fixed": pack(reference.node_occupancy[:-1]),
            }
        )

    def picture(self) -> Figure:
        figure = Figure(figsize=(8, 3.3), layout="constrained")
        for ax, (title, one) in zip(figure.subplots(1, 2), self._shown):
            draw_lattice(
                one, vocabulary=self._vocabulary, heatmap=True, colorbar=False, title=title, ax=ax
            )
        figure.suptitle("Run this cell to explore.", x=0.99, ha="right", size=9, color=MUTED)
        return figure
