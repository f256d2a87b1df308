"""Checks of single arguments. They run on the host, before any kernel."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .description import Integers

IntegerInput = Tensor | np.ndarray | Sequence[int] | Sequence[Sequence[int]]

FLOAT_DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


def check_floats(name: str, values: Tensor, axes: tuple[str, ...]) -> None:
    """`values` is a floating-point tensor with these axes, none of them empty."""
    if not isinstance(values, Tensor):
        raise TypeError(f"{name} is a {type(values).__name__}; expected a torch.Tensor")
    if values.dtype not in FLOAT_DTYPES:
        raise TypeError(
            f"{name} has dtype {values.dtype}; expected float16, bfloat16, float32 or float64"
        )
    # A decoder has no steps, L, when every transcript is empty.
    if values.ndim != len(axes) or any(n == 0 and a != "L" for n, a in zip(values.shape, axes)):
        raise ValueError(
            f"{name} has shape {tuple(values.shape)}; "
            f"expected ({', '.join(axes)}), with no empty axis"
        )


def check_integer(name: str, value: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; expected an integer") from None


def check_number(name: str, value: float, low: float = -math.inf, high: float = math.inf) -> None:
    """`value` is finite and lies in low..high."""
    try:
        is_finite = math.isfinite(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; expected a number") from None
    if not (is_finite and low <= value <= high):
        span = "" if (low, high) == (-math.inf, math.inf) else f" in [{low}, {high}]"
        raise ValueError(f"{name} is {value}; expected a finite number{span}")


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {list(choices)}")


def host_integers(**inputs: IntegerInput) -> list[Integers]:
    """Copies of the inputs as int64 arrays, for one wait on the GPU in all."""
    gpus = set()
    for name, x in inputs.items():
        if isinstance(x, Tensor) and not x.is_cpu:
            inputs[name] = x.to("cpu", non_blocking=x.is_cuda)
            gpus |= {x.device} if x.is_cuda else set()
    for gpu in gpus:
        torch.cuda.current_stream(gpu).synchronize()
    return [_as_integers(name, values) for name, values in inputs.items()]


def _as_integers(name: str, values: Any) -> Integers:
    if isinstance(values, Tensor):
        if values.is_floating_point() and values.numel():
            raise TypeError(f"{name} has dtype {values.dtype}; expected integers")
        values = values.numpy()
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths; pad them to one length") from None
    # An empty list has no integer in it to show its type.
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} has dtype {array.dtype}; expected integers")
    return array.astype(np.int64)


def check_lengths(name: str, lengths: Integers, batch: int, low: int, high: float) -> None:
    """One length for each utterance, each in low..high."""
    if lengths.shape != (batch,):
        raise ValueError(f"{name} has shape {lengths.shape}; expected (B,) = ({batch},)")
    for b, length in enumerate(lengths.tolist()):
        if not low <= length <= high:
            expected = f"at least {low}" if length < low else f"at most {high}, its axis's length"
            raise ValueError(f"{name}[{b}] is {length} (utterance {b}); expected {expected}")


def check_clamp(clamp: float | None) -> None:
    if clamp is not None and not clamp > 0:
        raise ValueError(f"clamp is {clamp}; expected a bound above 0, or None for no bound")
