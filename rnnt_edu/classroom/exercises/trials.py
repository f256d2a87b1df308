"""How an exercise is checked: the reader's answer is tried on several inputs, and gets a verdict.

A check prints its verdict and raises nothing, so it never stops Run All.
"""

import reprlib
import secrets
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...lattice import KernelFault
from ..checking import Mistake, as_numbers

Check = Callable[[Any], None]

FIXED_SEEDS = 0, 1, 2
"""These come first. They find the known mistakes, whose messages so stay the same on each run."""
FRESH_SEEDS = 2
"""How many new ones follow, so that no answer can be fitted to the inputs."""
FLOAT32 = 2e-5
"""The absolute error of a right answer that keeps its tables in float32 and takes a difference."""


class _NotAttempted(Exception):
    pass


class Answer:
    """The reader's function. Only an error that is raised through this is blamed on the reader."""

    def __init__(self, function: Any) -> None:
        if not callable(function):
            raise Mistake("Give the check your function itself, and not what it returns.")
        self.function = function

    def __call__(self, *args: Any) -> Any:
        """Its result on copies of the arguments, so that changing them misleads no check."""
        try:
            result = self.run(self.function, *map(_copy, args))
        except Mistake as mistake:
            raise Mistake(f"{mistake}\n  given: {', '.join(map(_describe, args))}") from None
        if result is None:
            fault = "Your function returned None. Is a `return` missing?"
            raise Mistake(f"{fault}\n  given: {', '.join(map(_describe, args))}")
        return result

    def run(self, action: Callable[..., Any], *args: Any, blame: str = "Your code") -> Any:
        """`action(*args)`, where that runs the reader's code or uses what it made."""
        try:
            return action(*args)
        except KernelFault as fault:
            raise Mistake(str(fault)) from None
        except Exception as error:
            # The starting code's error has no message. torch raises one with, at a wrong dtype.
            if isinstance(error, NotImplementedError) and not str(error):
                raise _NotAttempted from None
            raise Mistake(f"{blame} raised {_name(error)}{self._last_own_line(error)}") from None

    def gradient(self, result: Any, leaf: Tensor) -> Tensor:
        """Of the sum of the reader's result, for the `leaf` that the function was given."""
        if isinstance(result, Tensor) and result.requires_grad:
            self.run(result.sum().backward, blame="The backward pass through your code")
        if leaf.grad is None:
            raise Mistake("The value is right, but autograd cannot trace it back to the input.")
        return leaf.grad

    def _last_own_line(self, error: Exception) -> str:
        plain = getattr(self.function, "py_func", self.function)  # inside Numba's decorators
        cell = getattr(getattr(plain, "__code__", None), "co_filename", None)
        lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == cell]
        return f"\n  in: {lines[-1]}" if lines and lines[-1] else ""


def exercise(trial: Callable[[Answer, int], None]) -> Check:
    """A check of a function. `trial` tries it on a seed's input, and raises any `Mistake`."""

    def judge(function: Any) -> str:
        answer = Answer(function)
        seeds = [*FIXED_SEEDS, *(secrets.randbits(31) for _ in range(FRESH_SEEDS))]
        for seed in seeds:
            trial(answer, seed)
        return f"✓ Correct in {len(seeds)} trials."

    return _printing(judge, trial)


def prediction(
    *, within: float, slips: Mapping[float, str]
) -> Callable[[Callable[[], float]], Check]:
    """A check of one number against the decorated function's. It never tells the number.

    Args:
        within: the largest error that counts as right.
        slips: likely wrong answers, each with a question that leads away from it.
    """

    def decorate(solve: Callable[[], float]) -> Check:
        def judge(answer: Any) -> str:
            guess = float(as_numbers("Your answer", answer))
            if abs(guess - solve()) <= within:
                return "✓ Correct."
            advice = (words for slip, words in slips.items() if abs(guess - slip) <= within)
            raise Mistake(f"It is not {guess:.4g}. {next(advice, 'Try the hint.')}")

        return _printing(judge, solve)

    return decorate


def draw_sizes(seed: int, **ranges: tuple[int, int]) -> list[int]:
    """One whole number from each inclusive range, such as `draw_sizes(seed, T=(2, 6))`."""
    generator = torch.Generator().manual_seed(seed)
    return [int(torch.randint(a, b + 1, (), generator=generator)) for a, b in ranges.values()]


def _printing(judge: Callable[[Any], str], source: Callable[..., Any]) -> Check:
    def check(answer: Any) -> None:
        try:
            if answer is None or answer is Ellipsis:
                raise _NotAttempted
            with torch.enable_grad():  # whatever the notebook has set
                print(judge(answer))
        except _NotAttempted:
            print("Not attempted yet.")
        except Mistake as mistake:
            print(f"✗ {mistake}")
        except Exception as error:
            print(f"The check itself failed, so your answer may be right. It raised {_name(error)}")

    # Not `functools.wraps`, with which `help` would show the source's parameters.
    check.__name__, check.__qualname__ = source.__name__, source.__qualname__
    check.__module__, check.__doc__ = source.__module__, source.__doc__
    return check


def _name(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _copy(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.clone()  # through which a gradient still reaches the original
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_copy(item) for item in value]
    return value.copy() if isinstance(value, set | np.ndarray) else value


def _describe(value: Any) -> str:
    if isinstance(value, Tensor | np.ndarray):
        return f"<{str(value.dtype).removeprefix('torch.')} of shape {tuple(value.shape)}>"
    return reprlib.repr(value)
