"""A widget that estimates the peak memory of the full, pruned and fused losses."""

import torch
import traitlets
from matplotlib.figure import Figure

from ...bench.memory import FORMATS, MOMENTS, PARTS, estimate_bytes
from ..drawing.figures import WIDEST
from ..style import ACCENT, HEAT, INK, MUTED
from ..widget import Widget

SLIDERS = {
    "B": ("utterances", [1, 2, 4, 8, 16, 32, 64, 128, 256]),
    "T": ("frames", [25, 50, 100, 200, 300, 500, 750, 1000, 1500, 2000, 3000]),
    "U": ("labels", [5, 10, 20, 50, 70, 100, 150, 200, 300, 400, 600]),
    "V": ("classes", [17, 29, 64, 128, 256, 500, 1000, 2000, 5000, 10000, 30000]),
    "D": ("joiner width", [64, 128, 256, 512, 640, 1024]),
    "W": ("band width", [2, 3, 5, 8, 10, 20, 50]),
}


class MemoryCalculator(Widget):
    """Sliders for the sizes, above a bar for each method that shows where its memory goes."""

    scripts = ("calculator.js",)
    styles = ("calculator.css",)

    sizes = traitlets.Dict().tag(sync=True)
    sliders = traitlets.Dict().tag(sync=True)
    formats = traitlets.Dict().tag(sync=True)
    moments = traitlets.Dict().tag(sync=True)
    threads = traitlets.Int().tag(sync=True)
    parts: "traitlets.List[str]" = traitlets.List().tag(sync=True)

    def __init__(self, *, B: int, T: int, U: int, V: int, D: int, W: int) -> None:
        """The sizes are where the sliders start."""
        sizes = {"B": B, "T": T, "U": U, "V": V, "D": D, "W": W}
        if not all(isinstance(size, int) and size > 0 for size in sizes.values()):
            raise ValueError(f"the sizes are {sizes}; expected whole numbers above 0")
        super().__init__(
            sizes=sizes,
            sliders={k: [text, sorted({*stops, sizes[k]})] for k, (text, stops) in SLIDERS.items()},
            formats={name: form._asdict() for name, form in FORMATS.items()},
            moments=MOMENTS,
            threads=torch.get_num_threads(),
            parts=list(PARTS),
        )

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 2.5), layout="constrained")
        ax, estimates = figure.subplots(), estimate_bytes(**self.sizes)
        ends = [0.0] * len(estimates)
        for part, colour in zip(PARTS, (HEAT, ACCENT, INK, MUTED)):
            widths = [parts[part] / 1e6 for parts in estimates.values()]
            bars = ax.barh(list(estimates), widths, 0.6, ends, color=colour, label=part)
            ends = [end + width for end, width in zip(ends, widths)]
        ax.bar_label(bars, [f"{end:,.0f} MB" for end in ends], padding=4)
        title = ", ".join(f"{name} = {size:,}" for name, size in self.sizes.items())
        ax.set(title=f"{title}, float32", xlabel="peak memory (MB)", xlim=(0, 1.15 * max(ends)))
        ax.invert_yaxis()
        ax.legend(loc="lower right", ncols=2)
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure
