"""The most memory that torch and NumPy hold together, at any one moment of a call on a CPU.

torch's profiler lists its own allocations in order, and tracemalloc knows NumPy's total. Their
two peaks often come at different moments, so NumPy's changes are written into torch's list.
"""

import os
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.autograd.graph import saved_tensors_hooks
from torch.autograd.profiler import profile, record_function

_NOTE = "NumPy holds"
_NOTICED = 4096
"""Smaller changes, which are mostly Python's own objects, wait until they add up to this."""


@contextmanager
def _noting_numpy() -> Iterator[None]:
    noted = 0

    def look(*_: object) -> None:
        nonlocal noted
        now, most = tracemalloc.get_traced_memory()
        if max(most - noted, noted - now) > _NOTICED:
            with record_function(f"{_NOTE} {most} {now}"):
                noted = now
            tracemalloc.reset_peak()

    before = sys.getprofile()
    tracemalloc.start()
    sys.setprofile(look)  # at every call and return
    try:
        # Autograd frees NumPy's arrays between steps that run no Python, unless they have a hook.
        with saved_tensors_hooks(torch.Tensor.detach, lambda saved: saved):
            yield
    finally:
        sys.setprofile(before)
        tracemalloc.stop()


def cpu_peak_bytes(function: Callable[[], object]) -> int:
    """Beyond what was held before the call."""
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces every start
    with profile(profile_memory=True) as profiler, _noting_numpy():
        function()
    results: Any = profiler.kineto_results
    peak = by_torch = by_numpy = 0
    for event in sorted(results.events(), key=lambda event: event.start_ns()):
        if event.name() == "[memory]":
            by_torch += event.nbytes()
        elif event.name().startswith(_NOTE):
            most, now = map(int, event.name().removeprefix(_NOTE).split())
            if most > by_numpy + _NOTICED:  # otherwise that is the old total, and may be long gone
                peak = max(peak, by_torch + most)
            by_numpy = now
        peak = max(peak, by_torch + by_numpy)
    return peak
