"""A reader's answer, written as a change to the worked solution that the chapter prints."""

import ast
import textwrap
from collections.abc import Callable
from typing import NamedTuple

RIGHT = "✓"


class Variant(NamedTuple):
    why: str
    says: str
    """`RIGHT`, or words that the refusal must hold."""
    rewrite: Callable[..., str]
    """Its source, from an `Exercise`."""


def _replace(source, changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, f"{old!r} is no longer in the exercise"
        source = source.replace(old, new)
    return source


def edit(why, says, *changes):
    """The solution, with each old text in `changes` replaced by the text after it."""
    return Variant(why, says, lambda exercise: _replace(exercise.solution, changes))


def start(why, says, *changes):
    """The same, from the starting code."""
    return Variant(why, says, lambda exercise: _replace(exercise.start, changes))


def body(why, says, *lines):
    """The solution, with these lines as the body of its last function."""

    def rewrite(exercise):
        tree = ast.parse(exercise.solution)
        tree.body[-1].body = ast.parse(textwrap.dedent("\n".join(lines))).body
        return ast.unparse(tree)

    return Variant(why, says, rewrite)


def number(why, says, expression):
    return Variant(why, says, lambda _: f"from fractions import Fraction\nanswer = {expression}")
