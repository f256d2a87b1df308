"""Judging what a reader's code returned, whatever it is, with the first wrong cell named."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor


class Mistake(AssertionError):
    """What is wrong with an answer, in words for the reader."""

    def __init__(self, fault: str, given: str = "") -> None:
        """`given` describes the input, such as "T=4, U=2"."""
        super().__init__(f"With {given}: {fault}" if given else fault)


def _wrong_kind(name: str, got: Any, expected: str, given: str) -> Mistake:
    kind = type(got).__name__
    found = "None" if got is None else f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
    return Mistake(f"{name} is {found}; expected {expected}.", given)


def expect_kind(name: str, got: Any, kind: type, words: str, given: str = "") -> Any:
    """`got`, if it is an instance of `kind`, which the reader knows as `words`."""
    if not isinstance(got, kind):
        raise _wrong_kind(name, got, words, given)
    return got


def expect_integers(name: str, got: Any, given: str = "") -> None:
    """For a result that will be used as an index, where 2.0 will not do for 2."""
    if expect_kind(name, got, Tensor, "a tensor", given).is_floating_point():
        raise Mistake(f"{name} has dtype {got.dtype}; expected integers.", given)


def unpack(result: Any, *names: str) -> Sequence[Any]:
    if not isinstance(result, tuple | list) or len(result) != len(names):
        raise Mistake(f"Return {len(names)} values: {', '.join(names)}.")
    return result


def _as_tensor(values: Any) -> Tensor:
    if isinstance(values, list | tuple) and values:
        return torch.stack([_as_tensor(value) for value in values])
    if isinstance(values, np.ndarray):
        values = values.copy()  # torch refuses a reversed view
    return torch.as_tensor(values, dtype=torch.float64).detach().cpu()


def as_numbers(name: str, got: Any, shape: Sequence[int] = (), given: str = "") -> Tensor:
    """`got` as a float64 tensor of this shape, from numbers, arrays, tensors or lists of them."""
    try:
        numbers = _as_tensor(got)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        expected = f"numbers in the shape {tuple(shape)}" if shape else "a number"
        raise _wrong_kind(name, got, expected, given) from None
    if numbers.shape != tuple(shape):
        expected = str(tuple(shape)) if shape else "one number"
        raise Mistake(f"{name} has shape {tuple(numbers.shape)}; expected {expected}.", given)
    return numbers


def compare(
    name: str,
    got: Any,
    expected: Tensor | float,
    *,
    axes: str = "",
    backwards: bool = False,
    given: str = "",
    tolerance: float = 1e-4,
    absolute: float = 0.0,
) -> None:
    """Raise `Mistake` at the first cell where `got` is wrong.

    Args:
        axes: a letter for each axis, such as "tu" or "btuv".
        backwards: look from the last cell, for a sweep that starts there. Errors spread along a
            sweep, so the first wrong cell in its order is where the cause is.
        given: describes the input, such as "T=4, U=2".
        tolerance: the relative error that is allowed. Near zero, a hundredth of it is.
        absolute: a further error that is allowed, for a difference of much larger numbers.
    """
    expected = _as_tensor(expected)
    got = as_numbers(name, got, expected.shape, given)
    close = torch.isclose(got, expected, tolerance, tolerance / 100 + absolute, equal_nan=True)
    wrong = (~close).nonzero()
    if len(wrong) == 0:
        return
    index = tuple(wrong[-1 if backwards else 0].tolist())
    labels = [f"{axis}={i}" for axis, i in zip(axes, index)] if axes else map(str, index)
    cell = f"{name}[{', '.join(labels)}]" if index else name
    count = f" It is the first of {len(wrong)} wrong cells." if len(wrong) > 1 else ""
    digits = ".6g" if f"{got[index]:.6g}" != f"{expected[index]:.6g}" else ".12g"
    found = f"{cell} is {got[index]:{digits}}; expected {expected[index]:{digits}}."
    raise Mistake(found + count, given)


def compare_truth(got: Any, expected: bool, *, given: str, because: str = "") -> None:
    """Raise `Mistake` unless `got` is the right one of True and False."""
    plain = got.tolist() if isinstance(got, Tensor | np.ndarray | np.generic) else got
    if not isinstance(plain, int) or plain not in (False, True):
        raise _wrong_kind("the result", got, "True or False", given)
    if plain != expected:
        raise Mistake(f"you said {bool(plain)}; expected {expected}. {because}".rstrip(), given)
