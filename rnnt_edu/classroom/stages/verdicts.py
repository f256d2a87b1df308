"""What a failed check says: the student's own error and line, and nothing of the checker's code."""

import linecache
import textwrap
import traceback

from ..checking import Mistake
from .cases import Case


class CheckFailed(Mistake):
    """Its message is fit for the student. Jupyter shows `report` in place of a traceback."""

    def __init__(self, message: str, report: str = "") -> None:
        super().__init__(message)
        self.report = report or message

    def _render_traceback_(self) -> list[str]:
        return f"✗ {self.report}".split("\n")


class HiddenCheckFailed(CheckFailed):
    """Its message gives only the kind of input. The `report` is for the instructor."""


def explain(error: BaseException, case: Case, *, hidden: bool) -> CheckFailed:
    lines = _own_lines(error)
    if isinstance(error, NotImplementedError) and not str(error) and lines:
        return CheckFailed(f"Not attempted: {lines[-1][0]} still raises NotImplementedError.")
    where = "".join(f"\n  line {n} of its cell, in {name}: {text}" for name, n, text in lines[-3:])
    if isinstance(error, Mistake):
        raced = any(kind.__name__ == "KernelFault" for kind in type(error.__context__).__mro__)
        fault = "the race checker stopped your kernel" if raced else "your answer is wrong"
        report, where = str(error), ""
    else:
        fault = f"{'your code' if lines else 'using your answer'} raised {type(error).__name__}"
        message = f": {textwrap.shorten(str(error), 300)}" if str(error) else "."
        report = f"With {case.given}: {fault}{message}{where}"
    if not hidden:
        return CheckFailed(report)
    message = f"The visible checks passed, but on a hidden input with {case.kind}, {fault}.{where}"
    return HiddenCheckFailed(message, f"On a hidden input. {report}")


def interruption(error: KeyboardInterrupt) -> KeyboardInterrupt:
    """One that still stops Run All, and shows only where the student's code had got to."""
    where = [f"  line {n} of its cell, in {name}: {text}" for name, n, text in _own_lines(error)]
    quiet = KeyboardInterrupt()
    quiet._render_traceback_ = lambda: ["Interrupted.", *where[-3:]]  # type: ignore[attr-defined]
    return quiet


def _own_lines(error: BaseException) -> list[tuple[str, int, str]]:
    """The function, number and text of each line of the notebook that was running."""
    return [
        (code.co_name, number, linecache.getline(code.co_filename, number).strip())
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "__main__" and (code := frame.f_code)
    ]
