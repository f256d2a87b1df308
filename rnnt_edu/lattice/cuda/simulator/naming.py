"""How the simulator's messages name threads and lines."""

import linecache
import sys
from collections.abc import Iterator, Sequence
from types import CodeType, FrameType
from typing import Any, NamedTuple

_OWN = (str(__package__), "numba.", "threading")


class Line(NamedTuple):
    code: CodeType
    number: int

    def __str__(self) -> str:
        text = linecache.getline(self.code.co_filename, self.number).strip()
        return f"line {self.number}, in {self.code.co_name}" + (f": {text}" if text else "")


def kernel_lines() -> Iterator[Line]:
    """Where this thread is in the kernel's own code, innermost call first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not str(frame.f_globals.get("__name__")).startswith(_OWN):
            yield Line(frame.f_code, frame.f_lineno)
        frame = frame.f_back


def name_threads(names: Sequence[Any]) -> str:
    """ "thread 2", "threads 0 and 1", or "threads 0, 1, 2 and 5 more"."""
    if len(names) == 1:
        return f"thread {names[0]}"
    last = names[-1] if len(names) <= 4 else f"{len(names) - 3} more"
    return f"threads {', '.join(map(str, names[:-1][:3]))} and {last}"
