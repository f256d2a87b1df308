"""What to draw for a lattice, decided once for both the figures and the explorer."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ...lattice import Arc, Inspection, Path, Step

MOST_LISTED_PATHS = 10_000


class Token(NamedTuple):
    """What one arc reads. In CTC an arc can read a label, and take its colour, yet not write it."""

    text: str
    colour: str
    writes: bool


class RowLabel(NamedTuple):
    row: float
    text: str
    colour: str


class Diagram:
    """The nodes, arcs and text of an `Inspection`, without any geometry."""

    def __init__(self, inspection: Inspection, vocabulary: Sequence[str] | None = None) -> None:
        check_inspection(inspection)
        self.inspection = inspection
        self.tokens = _tokens(inspection, vocabulary)
        """[u][k] what the arc of kind k reads when it leaves row u."""
        self.drawn = inspection.inside.numpy().copy()
        """(T+1, top+1) The nodes to draw. At t = T only the ends are: the rest lead nowhere."""
        self.drawn[-1, : max(inspection.top + 1 - inspection.end_rows, 0)] = False

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """(T+1, top+1, K) log-weights; -inf for an arc that is not drawn."""
        return self.weights_at(*np.indices(self.drawn.shape))

    def weights_at(self, t: ArrayLike, u: ArrayLike) -> NDArray[np.float64]:
        """The same for some nodes, which may lie outside the lattice."""
        t, u = np.asarray(t)[..., None], np.asarray(u)[..., None]
        dt, du = self.steps
        joins = at_nodes(self.drawn, t, u, False) & at_nodes(self.drawn, t + dt, u + du, False)
        return np.where(joins, self.inspection.weights_at(t[..., 0], u[..., 0]), -np.inf)

    @property
    def steps(self) -> NDArray[np.int64]:
        """(2, K) each kind of arc's dt and du."""
        return np.array([(arc.dt, arc.du) for arc in self.inspection.arcs]).T

    @property
    def arcs(self) -> list[tuple[int, int, int]]:
        """Each drawn arc as (t, u, k)."""
        return [(t, u, k) for t, u, k in np.argwhere(self.weights > -np.inf).tolist()]

    @property
    def rows_are_states(self) -> bool:
        """Whether a row stands for a token (CTC) or for a count of labels (the transducers)."""
        return self.inspection.end_rows > 1

    @property
    def row_title(self) -> str:
        return "state s" if self.rows_are_states else "labels u"

    @property
    def row_labels(self) -> list[RowLabel]:
        """A state's token sits on its row; a transducer's label, between the rows that it joins."""
        rise = 0 if self.rows_are_states else 1
        kinds = [k for k, arc in enumerate(self.inspection.arcs) if arc.du == rise]
        found = [(u, row[k]) for k in kinds[:1] for u, row in enumerate(self.tokens)]
        return [RowLabel(u + rise / 2, text, colour) for u, (text, colour, _) in found if text]

    def token(self, step: Step) -> Token:
        return self.tokens[step.u][step.arc]


def at_nodes(table: NDArray, t: NDArray, u: NDArray, outside: float) -> NDArray:
    """table[t, u], or `outside` beyond its edges."""
    within = (t >= 0) & (t < table.shape[0]) & (u >= 0) & (u < table.shape[1])
    return np.where(within, table[t * within, u * within], outside)


def largest_in_blocks(values: NDArray, block: tuple[int, int]) -> NDArray:
    """A table shrunk by those factors. NaN counts only where a block holds nothing else."""
    for axis, size in enumerate(block):
        values = np.fmax.reduceat(values, np.arange(0, values.shape[axis], size), axis)
    return values


def block_for(shape: tuple[int, ...], most: tuple[int, int]) -> tuple[int, int]:
    """The smallest block that shrinks a table to at most that shape."""
    return -(-shape[0] // most[0]), -(-shape[1] // most[1])


def bend(arc: Arc) -> float:
    """How far, in rows, an arc's middle sags below the straight line, to miss the nodes between."""
    if arc.dt <= 1:
        return 0.0
    return 0.62 - 0.56 / arc.dt if arc.du == 0 else -0.03 * min(arc.dt, 5)


def all_paths(inspection: Inspection) -> list[Path]:
    """Every path of a small lattice, with earlier kinds of arc tried first."""
    check_inspection(inspection)
    if inspection.path_count > MOST_LISTED_PATHS:
        raise ValueError(
            f"the lattice has more than {MOST_LISTED_PATHS} paths, too many to list; "
            "use inspection.sample(n)"
        )
    diagram, classes = Diagram(inspection), inspection.classes.tolist()
    finishes = inspection.beta.numpy() > -np.inf

    def onward(t: int, u: int, steps: tuple[Step, ...]) -> Iterator[Path]:
        if t == inspection.frames:
            log_prob = sum(float(diagram.weights[step[:3]]) for step in steps)
            yield Path(steps, log_prob, tuple(s.t for s in steps if diagram.token(s).writes))
        for k, arc in enumerate(inspection.arcs):
            if diagram.weights[t, u, k] > -np.inf and finishes[t + arc.dt, u + arc.du]:
                yield from onward(t + arc.dt, u + arc.du, (*steps, Step(t, u, k, classes[u][k])))

    return list(onward(0, 0, ()))


def check_inspection(inspection: object) -> None:
    if not isinstance(inspection, Inspection):
        hint = (
            "; take one utterance, as in inspect_rnnt(...)[0]" if type(inspection) is list else ""
        )
        raise TypeError(
            "expected an Inspection, such as inspect_rnnt gives for each utterance, "
            f"got {type(inspection).__name__}{hint}"
        )


def as_array(values: Any) -> NDArray[np.float64]:
    """A reader's tensor, on any device and with or without a gradient, as a NumPy array."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu().double().numpy()
    return np.asarray(values, dtype=np.float64)


def as_spectrogram(values: Any) -> NDArray[np.float64]:
    """(bins, frames) scaled to 0..1, from (frames, bins). Silence, at -inf, becomes 0."""
    image = as_array(values)
    if image.ndim != 2 or not np.isfinite(image).any():
        raise ValueError(
            f"expected a spectrogram of shape (frames, bins) with finite values, got {image.shape}"
        )
    low, high = image[np.isfinite(image)].min(), image[np.isfinite(image)].max()
    return np.nan_to_num((image.T - low) / (high - low or 1.0)).clip(0, 1)


def _tokens(inspection: Inspection, vocabulary: Sequence[str] | None) -> list[list[Token]]:
    classes, blank = inspection.classes.tolist(), inspection.lattice.blank
    if vocabulary is not None and (highest := int(inspection.classes.max())) >= len(vocabulary):
        raise ValueError(
            f"vocabulary has {len(vocabulary)} entries, but the lattice reads class {highest}"
        )
    labels = {c for row in classes for c, arc in zip(row, inspection.arcs) if arc.emits} - {blank}

    def token(c: int, arc: Arc) -> Token:
        if c < 0:
            return Token("", "blank", False)
        text = str(vocabulary[c]) if vocabulary is not None else "∅" if c == blank else str(c)
        colour = "label" if c in labels else "blank"
        return Token(text.replace(" ", "␣"), colour, arc.emits and c in labels)

    return [[token(c, arc) for c, arc in zip(row, inspection.arcs)] for row in classes]
