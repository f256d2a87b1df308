"""Finding out whether the kernels run on a GPU, by running some.

The trial has a process of its own. There it may crash, spoil its CUDA context or import half of
numba-cuda, and the caller's process can still train, or start the simulator.
"""

import contextlib
import functools
import hashlib
import importlib.util
import math
import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import wavefront
from .caching import fingerprint
from .description import NO_ARC, Arc, Lattice
from .plan import plan_for_logits
from .stages import Backend

_SCRIPT = f"import sys, {__name__} as trial; sys.exit(trial.main(sys.argv[1]))"
_SECONDS = 180
_FAULTY, _BUSY = 3, 4
"""Exit codes: the kernels failed; torch itself could not have the GPU."""


@functools.cache
def find_fault(device: torch.device) -> str | None:
    """Why the kernels cannot run on this GPU, or None if they can. Only a pass is kept on disk."""
    if not importlib.util.find_spec("numba_cuda"):
        return "numba-cuda is not installed"
    record = _record(device)
    if os.path.exists(record):
        return None
    if fault := _try_apart(device):
        return fault
    with contextlib.suppress(OSError):  # then the next process tries again
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
    return None


def _record(device: torch.device) -> Path:
    """A file whose name changes with the machine, its GPU, the kernels and any package."""
    packages = [path for folder in sys.path for path in Path(folder).glob("*.dist-info")]
    packages += Path(sys.prefix, "conda-meta").glob("*.json")
    paths = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH")]
    machine = platform.node(), torch.cuda.get_device_name(device)
    facts = machine, fingerprint("lattice/cuda/*.py"), sorted(packages), paths
    folder = os.environ.get("NUMBA_CACHE_DIR") or os.path.expanduser("~/.cache/rnnt_edu")
    return Path(folder, f"gpu-works-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}")


def _try_apart(device: torch.device) -> str | None:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _SCRIPT, str(device)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"a trial of them did not finish in {_SECONDS} s"
    if done.returncode == _BUSY:  # this process may have sole use of the GPU, or all its memory
        return _try_here(device)
    if done.returncode == _FAULTY:
        return done.stdout.splitlines()[-1]
    return f"a trial of them crashed, with exit code {done.returncode}" if done.returncode else None


def main(name: str) -> int:
    try:
        torch.ones(1, device=name).item()
    except RuntimeError:
        return _BUSY
    if fault := _try_here(torch.device(name)):
        print(f"\n{fault}")
    return _FAULTY if fault else 0


def _try_here(device: torch.device) -> str | None:
    failure = "torch cannot use it"
    try:
        out = torch.zeros(4, device=device)
        failure = "numba-cuda cannot be imported"
        from numba import cuda

        failure = "numba-cuda does not suit this package's launcher"
        from .cuda import BACKEND
        from .cuda.device import launch

        failure = "numba-cuda cannot compile and launch them"
        launch(cuda.jit(_fill), 1, 1, out)
        gradient = _gradient(BACKEND, device)
        expected = _gradient(wavefront.BACKEND, torch.device("cpu"))
        right = bool(out.all()) and torch.allclose(gradient.cpu(), expected, atol=1e-4)
    except Exception as error:
        return f"{failure} ({type(error).__name__}: {' '.join(str(error).split())[:200]})"
    return None if right else "a trial of them gave a wrong result"


def _fill(out: Any) -> None:
    for i in range(len(out)):
        out[i] = 1


def _gradient(rung: Backend[Any], device: torch.device) -> Tensor:
    """All three stages, for one label in three frames."""
    arcs = Arc("blank", 1, 0, classes=0), Arc("label", 0, 1, classes=np.array([[1, NO_ARC]]))
    lattice = Lattice(arcs, frames=np.array([3]), tops=np.array([1]))
    logits = torch.arange(24, dtype=torch.float32, device=device).sin().view(1, 3, 2, 4)
    plan = rung.prepare(plan_for_logits(lattice, logits), device)
    weights, _, normalisers = rung.score(plan, logits)
    _, flow = rung.sweep(plan, weights, flow=True)
    return rung.gradient(plan, logits, normalisers, flow, logits.new_ones(1), math.inf)
