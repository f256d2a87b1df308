"""Checking a `Lattice`. Kernels do not check their indices, so every plan is made from this."""

import math
from typing import Any

import numpy as np

from .checks import check_integer, check_lengths, check_number, host_integers
from .description import NO_ARC, Arc, Band, Integers, Lattice

MAX_ROWS = 5_000_000
"""The most rows in a lattice or a band."""


def check_lattice(lattice: Lattice, frame_axis: int, columns: int = 0) -> Lattice:
    """The same lattice in Python's numbers and int64 arrays, or a ValueError that names the fault.

    Args:
        frame_axis: the length of the frame axis of its logits or scores.
        columns: the number of columns of its logits, or 0 if it comes with scores.
    """
    try:
        return _checked(lattice, frame_axis, columns)
    except TypeError as error:  # the argument has the right type, and a wrong value inside it
        raise ValueError(f"the lattice is malformed: {error}") from None


def _checked(lattice: Lattice, frame_axis: int, columns: int) -> Lattice:
    _check_type("lattice", lattice, Lattice)
    frames, tops = host_integers(frames=lattice.frames, tops=lattice.tops)
    if frames.ndim != 1 or not len(frames):
        raise ValueError(f"frames has shape {frames.shape}; expected (B,), with B at least 1")
    check_lengths("frames", frames, len(frames), 1, math.inf)
    if max(frames.tolist()) > frame_axis:
        raise ValueError(
            f"frames[{frames.argmax()}] is {frames.max()}, but the logits or scores have "
            f"{frame_axis} frames; expected them as (B, T, ...), with T at least {frames.max()}"
        )
    check_lengths("tops", tops, len(frames), 0, math.inf)
    rows = _within("the number of rows", max(tops.tolist()) + 1, 1, MAX_ROWS)
    limit = columns or 2**31  # scores have no classes to run out of
    durations = _within("duration_columns", lattice.duration_columns, 0, limit - 1)
    tokens = range(limit - durations)
    spans = tokens, range(len(tokens) if columns else 0, limit) if durations else None
    arcs = tuple(_check_arc(arc, tops, rows, *spans) for arc in lattice.arcs)
    if not arcs:
        raise ValueError("arcs is empty; expected at least one kind of arc")
    blank = lattice.blank
    if blank is not None:
        blank = _within("blank", blank, -len(tokens), len(tokens) - 1)
        blank = tokens[blank] if columns else blank
    end_rows = _within("end_rows", lattice.end_rows, 1, MAX_ROWS)
    band = None if lattice.band is None else _check_band(lattice.band, frames, frame_axis)
    return Lattice(arcs, frames, tops, blank, end_rows, band, durations)


def _check_arc(arc: Arc, tops: Integers, rows: int, tokens: range, durations: range | None) -> Arc:
    _check_type("one of arcs", arc, Arc)
    try:
        dt, du = _within("dt", arc.dt, 0, math.inf), _within("du", arc.du, 0, math.inf)
        if dt + du == 0:
            raise ValueError("dt and du are 0; every arc must step right, up or both")
        for name in ("bias", "delay_penalty", "gradient_scale"):
            _check_constant(name, getattr(arc, name))
        column = arc.duration_class
        if durations:
            column = _within("duration_class", column, durations[0], durations[-1])
        elif column is not None:
            raise ValueError(f"duration_class is {column}, but duration_columns is 0")
        classes = _check_classes(arc.classes, tops, rows, len(tokens))
    except (TypeError, ValueError) as error:
        raise ValueError(f"arc {arc.name!r}: {error}") from None
    numbers = float(arc.bias), float(arc.delay_penalty), float(arc.gradient_scale)
    return Arc(arc.name, dt, du, classes, column, *numbers, bool(arc.may_end))


def _check_constant(name: str, value: Any) -> None:
    if getattr(value, "requires_grad", False) or np.ndim(value):
        raise ValueError(
            f"{name} is {value!r}; expected one fixed number. Add anything that is learned, or "
            "that varies, to the scores between arc_scores and sum_paths"
        )
    if not (name == "bias" and value == -math.inf):
        check_number(name, value)


def _check_classes(classes: Any, tops: Integers, rows: int, tokens: int) -> int | Integers:
    if not isinstance(classes, int):
        (classes,) = host_integers(classes=classes)
    if isinstance(classes, int) or classes.ndim == 0:
        return _within("classes", int(classes), 0, tokens - 1)
    if classes.ndim != 2 or len(classes) != len(tops) or classes.shape[1] < rows:
        raise ValueError(
            f"classes has shape {classes.shape}; expected one class, or (B, top+1) = "
            f"({len(tops)}, {rows})"
        )
    wrong = (classes - NO_ARC).view(np.uint64) > tokens  # unsigned, a lower one is too large
    if np.count_nonzero(wrong):
        for b, u in np.argwhere(wrong & (np.arange(classes.shape[1]) <= tops[:, None])):
            raise ValueError(
                f"it reads class {classes[b, u]} of only {tokens} classes, in row {u} of "
                f"utterance {b}; expected one of them, or NO_ARC"
            )
        classes[wrong] = NO_ARC  # padding may hold anything
    return classes


def _check_band(band: Band, frames: Integers, frame_axis: int) -> Band:
    _check_type("band", band, Band)
    (start,) = host_integers(start=band.start)
    if start.shape != (len(frames), frame_axis):
        raise ValueError(
            f"band.start has shape {start.shape}; expected (B, T) = ({len(frames)}, {frame_axis})"
        )
    start *= np.arange(frame_axis) < frames[:, None]
    if start.min() < 0:
        b, t = np.argwhere(start < 0)[0]
        raise ValueError(
            f"band.start[{b}, {t}] is {start[b, t]} (utterance {b}); expected at least 0"
        )
    return Band(start, _within("band.width", band.width, 1, MAX_ROWS))


def _within(name: str, value: Any, low: int, high: float) -> int:
    if not low <= (value := check_integer(name, value)) <= high:
        expected = f"at least {low}" if value < low else f"at most {high:,}"
        raise ValueError(f"{name} is {value}; expected {expected}")
    return value


def _check_type(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} has type {type(value).__name__}; expected {kind.__name__}")
