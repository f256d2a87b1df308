"""Where CUDA kernels run: on a GPU if a trial shows that they can, or else in the simulator.

Numba settles this for good when `numba.cuda` is first imported, so nothing here imports it.
"""

import functools
import os
import sys
import warnings

import torch

from .trial import find_fault

SETTING = "NUMBA_ENABLE_CUDASIM"
_CHOSEN_FOR: list[str] = []
"""The fault, if there was one, for which `choose_device` started the simulator."""


def choose_device() -> str:
    """The device for the tensors of CUDA kernels: "cuda", or "cpu" for the simulator.

    Call it before importing `numba.cuda`. If there is a GPU that the kernels cannot use, it warns,
    with the cause. Your own NUMBA_ENABLE_CUDASIM wins: 1 is always the simulator, and 0 never.
    """
    os.environ.setdefault("NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS", "0")  # lessons are small on purpose
    if not is_simulated():
        has_gpu = bool(torch.version.cuda) and torch.cuda.is_available()
        fault = gpu_fault(torch.device("cuda")) if has_gpu else "torch finds no NVIDIA GPU"
        if not fault:
            return "cuda"
        if os.environ.get(SETTING):
            raise RuntimeError(
                f"{SETTING}={os.environ[SETTING]} forbids the simulator, but {fault}"
            )
        use_simulator()
        if has_gpu:
            _CHOSEN_FOR.append(fault)
            warn_once(fault, "Until then, they run in the simulator, on the CPU.")
    use_simulator()
    return "cpu"


def use_simulator() -> None:
    """Make `numba.cuda` the simulator, whether numba-cuda is there, missing or broken."""
    if "numba.cuda" in sys.modules:
        if is_simulated():
            return
        raise RuntimeError(
            "numba.cuda has been imported for a GPU, so it is too late to choose the simulator. "
            "Restart Python, or the notebook's kernel, and run this before that import"
        )
    os.environ[SETTING] = "1"
    # numba-cuda puts itself in the place of Numba's own `numba.cuda`, which is all that we need.
    sys.meta_path[:] = [f for f in sys.meta_path if f.__module__ != "_numba_cuda_redirector"]
    for name in [name for name in sys.modules if name.startswith("numba.cuda.")]:
        del sys.modules[name]  # left by an import that failed
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def is_simulated() -> bool:
    """Whether `numba.cuda` is the simulator, or will be."""
    if cuda := sys.modules.get("numba.cuda"):
        return "simulator" in cuda.jit.__module__
    return os.environ.get(SETTING, "0") not in ("", "0")


def gpu_fault(device: torch.device) -> str | None:
    """Why this process cannot run the kernels on this GPU, and the cure; or None if it can."""
    if is_simulated():
        return _CHOSEN_FOR[0] if _CHOSEN_FOR else f"{SETTING} is set. Unset it, and restart Python."
    return (fault := find_fault(device)) and f"{fault}. {cure()}"


def cure() -> str:
    """The same requirements as the package's `cuda` extra, for torch's release of CUDA."""
    release = (torch.version.cuda or "13").split(".")[0]
    command = f'pip install --upgrade "numba-cuda[cu{release}]" "numpy<2.5"'
    return f"To use a GPU, run `{command}`, and restart Python."


@functools.cache
def warn_once(fault: str, outcome: str) -> None:
    message = f"The CUDA kernels cannot run on this GPU: {fault} {outcome}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
