"""One palette for equations, figures and widgets.

The hues are Okabe and Ito's, which stay distinct under the common kinds of colour blindness.
"""

from typing import Any

import matplotlib
from cycler import cycler
from IPython import get_ipython
from matplotlib.colors import LinearSegmentedColormap
from matplotlib_inline.config import InlineBackend

BLANK = "#0072B2"
LABEL = "#D55E00"
HEAT = "#009E73"
"""How much probability a node holds."""
ACCENT = "#E69F00"
"""What the reader should look at now."""
INK = "#1F2328"
MUTED = "#656D76"
RULE = "#D0D7DE"
PAPER = "#FFFFFF"

SERIES = (INK, HEAT, ACCENT, "#CC79A7", "#56B4E9", MUTED)
"""Colours for the lines of a plot. They leave out the two that mean blank and label."""
FRAME_COLOURS = SERIES[1:5]
"""One for each frame in a picture of CIF."""

HEAT_MAP = LinearSegmentedColormap.from_list("heat", ["#F2F9F7", HEAT, "#003D2C"])
SPECTROGRAM_MAP = matplotlib.colormaps["magma"].resampled(24)  # few colours make a small PNG

_LIGHT = {
    "blank": BLANK, "label": LABEL, "heat": HEAT, "accent": ACCENT,
    "ink": INK, "muted": MUTED, "rule": RULE, "paper": PAPER, "wash": "#F5F7F9",
}  # fmt: skip
_DARK = _LIGHT | {
    "blank": "#56B4E9", "label": "#F5853F", "heat": "#00B383",
    "ink": "#E8EAED", "muted": "#A0A8B0", "rule": "#41464D", "paper": "#111111", "wash": "#1E2124",
}  # fmt: skip

RC: dict[Any, Any] = {
    # An opaque white sheet keeps a stored figure legible in a dark theme.
    "figure.facecolor": PAPER,
    "savefig.facecolor": PAPER,
    "figure.figsize": (6.4, 3.2),
    "figure.dpi": 88,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "image.interpolation": "nearest",
}


def use_style() -> None:
    """Give all later matplotlib figures the book's look. Chapters call it in their first cell."""
    matplotlib.rcParams.update(RC)
    if (shell := get_ipython()) is not None:
        InlineBackend.instance(parent=shell).figure_formats = {"retina"}


def css_variables() -> str:
    """The palette as CSS variables, following JupyterLab's theme or the static book's."""

    def rule(selector: str, colours: dict[str, str]) -> str:
        return f"{selector} {{ {' '.join(f'--{k}: {v};' for k, v in colours.items())} }}\n"

    dark = '[data-jp-theme-light="false"] .rnnt, [data-theme="dark"] .rnnt'
    return rule(".rnnt", _LIGHT) + rule(dark, _DARK)
