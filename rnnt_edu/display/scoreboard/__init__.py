"""A widget that compares models on several costs at once."""

import math
from collections.abc import Mapping
from typing import Any

import traitlets
from matplotlib.figure import Figure

from ..chapters.comparison import draw_bars
from ..drawing.figures import WIDEST
from ..style import MUTED
from ..widget import Widget


class Scoreboard(Widget):
    """A table of bars. A heading sorts by its column, and a name makes its row the yardstick."""

    scripts = ("scoreboard.js",)
    styles = ("scoreboard.css",)
    measured = True

    names: "traitlets.List[str]" = traitlets.List().tag(sync=True)
    columns: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)

    def __init__(self, columns: Mapping[str, Mapping[str, float]]) -> None:
        """`columns` is {heading: {model: cost}}. A column may leave out models."""
        if not columns or not all(columns.values()):
            raise ValueError("columns is empty or holds an empty column; expected costs in each")
        for heading, costs in columns.items():
            for name, cost in costs.items():
                if not 0 <= cost < math.inf:
                    raise ValueError(f"{heading} of {name} is {cost}; expected a finite cost ≥ 0")
        self._columns = columns
        names = list(dict.fromkeys(name for costs in columns.values() for name in costs))
        super().__init__(
            names=names,
            columns=[
                {"heading": heading, "costs": [float(c[n]) if n in c else None for n in names]}
                for heading, c in columns.items()
            ],
        )

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 1.1 + 0.28 * len(self.names)), layout="constrained")
        draw_bars(self._columns, figure)
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure
