"""The numbers that a figure puts on nodes and arcs, with their text and shade."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .diagram import Diagram, as_array


class Values(NamedTuple):
    numbers: NDArray[np.float64]
    """NaN where there is nothing to show."""
    title: str
    form: str
    """A format specification; or "exp", for logarithms to be shown as probabilities."""

    def text(self, *index: int) -> str:
        x = float(self.numbers[index])
        if math.isnan(x):
            return ""
        text = format_exp(x) if self.form == "exp" else format(x, self.form)
        return text.replace("inf", "∞").replace("-", "−")

    def heat(self) -> NDArray[np.float64]:
        """Each number's place, 0 to 1, in a range that always takes in zero."""
        finite = self.numbers[np.isfinite(self.numbers)]
        low, high = finite.min(initial=0), finite.max(initial=0)
        return np.nan_to_num((self.numbers - low) / (high - low or 1.0)).clip(0, 1)


def format_exp(log_p: float) -> str:
    """exp(log_p) as short text, without underflow."""
    power = log_p / math.log(10)
    if not math.isfinite(power) or -3 <= power < 3:
        return f"{math.exp(log_p):.3g}"
    mantissa, carry = f"{10 ** (power % 1):.1e}".split("e")
    return f"{mantissa}e{math.floor(power) + int(carry)}"


def node_values(diagram: Diagram, nodes: Any, log: bool) -> Values:
    inspection, shape = diagram.inspection, diagram.drawn.shape
    if nodes is None:
        return Values(np.full(shape, np.nan), "", "")
    if not isinstance(nodes, str):
        return Values(_padded("nodes", nodes, shape), "", ".3g")
    if nodes in ("alpha", "beta"):
        title = "log α" if nodes == "alpha" else "log β"
        return Values(as_array(getattr(inspection, nodes)), title, ".2f" if log else "exp")
    if nodes == "occupancy":
        return Values(as_array(inspection.node_occupancy), "occupancy", ".2f")
    if nodes == "wavefront":
        t, u = np.indices(shape)
        return Values(as_array(t + inspection.skew * u), "wavefront", ".0f")
    raise ValueError(f"nodes is {nodes!r}; expected alpha, beta, occupancy, wavefront or a tensor")


def arc_values(diagram: Diagram, arcs: Any, log: bool) -> Callable[[], Values]:
    """Checks `arcs` now, and gives its values when called. A heat map never needs them."""
    shape = (*diagram.drawn.shape, len(diagram.inspection.arcs))
    if not (arcs is None or isinstance(arcs, str)):
        numbers = _padded("arcs", arcs, shape)
        return lambda: Values(numbers, "", ".2f")
    if arcs in (None, "token"):
        return lambda: Values(np.full(shape, np.nan), "", "")
    if arcs == "probability":
        return lambda: Values(diagram.weights if log else np.exp(diagram.weights), "", ".2f")
    if arcs == "occupancy":
        return lambda: Values(as_array(diagram.inspection.arc_occupancy), "", ".2f")
    raise ValueError(f"arcs is {arcs!r}; expected token, probability, occupancy or a tensor")


def _padded(name: str, values: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Tensors that follow the logits have no row for t = T, so it may be left off."""
    array = as_array(values)
    if array.shape == (shape[0] - 1, *shape[1:]):
        return np.concatenate([array, np.full((1, *shape[1:]), np.nan)])
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}; expected {shape}, or one frame fewer")
    return array
