"""A widget that shows the arcs out of one node of a TDT lattice, and how each is weighed."""

from collections.abc import Sequence
from typing import Any

import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ... import inspect_tdt
from ..drawing.diagram import Diagram
from ..drawing.figures import WIDEST, draw_lattice
from ..style import BLANK, HEAT, LABEL, MUTED, RULE
from ..widget import Widget


class Fan(Widget):
    """A node's fan of arcs, beside the table of token probability times duration probability."""

    scripts = ("fan.js",)
    styles = ("fan.css",)

    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        logits: Tensor,
        labels: Sequence[int],
        *,
        durations: Sequence[int],
        vocabulary: Sequence[str],
        node: tuple[int, int] = (0, 0),
    ) -> None:
        """Open on `node`, for logits (T, U+1, V + len(durations)) whose blank is class 0."""
        T, U, V = len(logits), len(labels), logits.shape[-1] - len(durations)
        batch = logits[None], [list(labels)], [T], [U]
        (self._lattice,) = inspect_tdt(*batch, blank=0, durations=durations)
        if not (0 <= node[0] < T and 0 <= node[1] <= U):
            raise ValueError(f"node is {node}; expected t in 0..{T - 1} and u in 0..{U}")
        self._vocabulary, weights = vocabulary, self._lattice.weights.exp()
        self._drawn = Diagram(self._lattice, vocabulary).arcs
        kinds = {(arc.du, arc.dt): k for k, arc in enumerate(self._lattice.arcs)}
        p, q = logits[..., :V].softmax(-1), logits[..., V:].softmax(-1)

        def cell(t: int, u: int, du: int, d: int) -> dict[str, Any]:
            if (t, u, kinds.get((du, d))) in self._drawn:
                weight = weights[t, u, kinds[du, d]].item()
                return {"weight": weight, "text": f"{weight:.2f}"}
            if t + d == T:
                return {"weight": None, "text": "must be a blank" if du else "dead end"}
            return {"weight": None, "text": "overshoots" if t + d > T else "goes nowhere"}

        def fan(t: int, u: int) -> dict[str, Any]:
            rows = [
                {
                    "name": f"{vocabulary[v]}: {p[t, u, v]:.2f}",
                    "cells": [cell(t, u, du, d) for d in durations],
                }
                for du, v in enumerate([0, *labels[u : u + 1]])
            ]
            heads = [f"+{d}: {q[t, u, i]:.2f}" for i, d in enumerate(durations)]
            return {"heads": heads, "rows": rows}

        fans = [[fan(t, u) for u in range(U + 1)] for t in range(T)]
        super().__init__(content={"fans": fans, "durations": list(durations), "node": list(node)})

    def picture(self) -> Figure:
        t, u = self.content["node"]
        fan = self.content["fans"][t][u]
        figure = Figure((WIDEST, 3.2), layout="constrained")
        left, right = figure.subplots(1, 2)
        arcs = [arc for arc in self._drawn if arc[:2] == (t, u)]
        draw_lattice(
            self._lattice, vocabulary=self._vocabulary, arcs=None, ax=left,
            highlight_nodes=[(t, u)], highlight_arcs=arcs,
        )  # fmt: skip
        for i, head in enumerate(fan["heads"]):
            right.text(i + 1, 2, head.replace(" ", "\n"), color=HEAT, ha="center", weight="bold")
        for du, (row, colour) in enumerate(zip(fan["rows"], (BLANK, LABEL))):
            right.text(0.3, du, row["name"], color=colour, ha="right", weight="bold")
            for i, cell in enumerate(row["cells"]):
                ink = MUTED if cell["weight"] is None else colour
                text = cell["text"].replace(" ", "\n", 1)
                right.text(i + 1, du, text, color=ink, ha="center", size=9)
        right.axhline(1.7, color=RULE)
        right.set(xlim=(-0.7, len(fan["heads"]) + 0.5), ylim=(-1.5, 3.5))
        right.set_axis_off()
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure
