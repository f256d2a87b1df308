"""The picture that `rnnt-edu bench --plot` saves. Unlike `display`, it needs no Jupyter."""

from pathlib import Path

import torch
from matplotlib.figure import Figure

from ...bench.report import Row, hardware, title
from ...bench.work import BESIDE, FLOOR, OURS

COLOURS = {OURS: "#0072B2", BESIDE: "#56B4E9", FLOOR: "#999999"}


def plot(rows: list[Row], device: torch.device, path: Path) -> None:
    """A dot for each time, on a logarithmic axis, so that equal gaps are equal ratios."""
    figure = Figure(figsize=(8, 1.8 + 0.35 * len(rows)), layout="constrained")
    ax = figure.subplots()
    names = dict.fromkeys(name for row in rows for name in row["milliseconds"])
    others = iter(["#D55E00", "#E69F00", "#CC79A7"])
    for name, marker in zip(names, "os^D|v"):
        points = [
            (r["milliseconds"][name], y) for y, r in enumerate(rows) if name in r["milliseconds"]
        ]
        x, y = zip(*points)
        ax.scatter(
            x, y, label=name, marker=marker, color=COLOURS.get(name) or next(others), zorder=2
        )
    ax.set_yticks(range(len(rows)), [" ".join(title(row)) for row in rows])
    ax.set(xscale="log", xlabel="milliseconds", title=hardware(device))
    ax.invert_yaxis()
    ax.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=len(names), frameon=False)
    figure.savefig(path)
