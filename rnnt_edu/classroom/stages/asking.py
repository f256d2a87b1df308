"""Calling a student's function, and noticing when a library does its work.

This catches a shortcut, under any alias. It is no defence against code that attacks the grader.
"""

import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from torch import Tensor

from ..checking import Mistake

_LOSS_MODULES = ("rnnt_edu.losses", "rnnt_edu.lattice", "torchaudio", "fast_rnnt", "k2.")
_LAUNCHER = tuple(f"rnnt_edu.lattice.cuda.{name}" for name in ("device", "simulator", "target"))
_TORCH_BUILTINS = {"ctc_loss": "torch's ctc_loss", "run_backward": "autograd's backward pass"}


def ask(answer: Callable[..., Any], *args: Any) -> Any:
    """`answer(*args)` on copies of the tensors, so that changing them misleads no check."""
    return unaided(answer, *(x.clone() if isinstance(x, Tensor) else x for x in args))


def unaided(function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, or a `Mistake` if it calls a ready-made loss or differentiates."""
    borrowed: list[str] = []

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        if event == "call":
            module = frame.f_globals.get("__name__") or ""
            if module.startswith(_LOSS_MODULES) and not module.startswith(_LAUNCHER):
                borrowed.append(f"{module}.{frame.f_code.co_name}")
        elif event == "c_call" and callee.__name__ in _TORCH_BUILTINS:
            borrowed.append(_TORCH_BUILTINS[callee.__name__])

    before = sys.getprofile(), threading.getprofile()
    threading.setprofile(watch)  # the simulator runs kernels on threads of their own
    sys.setprofile(watch)
    try:
        result = function(*args)
    finally:
        sys.setprofile(before[0])
        threading.setprofile(before[1])
    if borrowed:
        raise Mistake(f"Your code called {borrowed[0]}. Only code that you wrote earns marks.")
    return result
