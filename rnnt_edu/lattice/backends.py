"""From the name that a user gives, as `backend=`, to a rung."""

import functools
import importlib
from collections.abc import Iterable
from typing import Any

import torch

from .choosing import SETTING, cure, gpu_fault, is_simulated, use_simulator, warn_once
from .stages import Backend

ENGINE_RUNGS = {"wavefront": ".wavefront", "numba": ".cpu", "cuda": ".cuda"}
"""Each is imported on first use, so that importing the package stays quick."""


def load_backend(
    name: str, device: torch.device, slow: Iterable[Backend[Any]] = ()
) -> Backend[Any]:
    """The rung for tensors on `device`. `slow` holds a loss's own `paths` and `loops` rungs."""
    if name == "auto":
        return _engine_rung(_fastest(device))
    own = {backend.name: backend for backend in slow}
    if name in own:
        return own[name]
    if name not in ENGINE_RUNGS:
        raise ValueError(f"backend is {name!r}; expected one of {['auto', *own, *ENGINE_RUNGS]}")
    if name == "numba" and device.type != "cpu":
        raise ValueError(f'backend="numba" runs on the CPU, but the input is on {device}')
    if name == "cuda":
        _start_cuda(device)
    return _engine_rung(name)


@functools.cache
def _fastest(device: torch.device) -> str:
    # ROCm builds of torch call their devices "cuda" too.
    if device.type == "cuda" and torch.version.cuda:
        if not (fault := gpu_fault(device)):
            return "cuda"
        slower = 'backend="auto" will use "wavefront", which is slower and needs more memory.'
        warn_once(fault, f"Until then, {slower} Choose that yourself to silence this warning.")
    return "numba" if device.type == "cpu" else "wavefront"


@functools.cache
def _start_cuda(device: torch.device) -> None:
    if is_simulated():
        use_simulator()
    try:
        launcher = importlib.import_module(".cuda.device", __package__)
    except Exception as error:  # a numba-cuda that does not match Numba may raise anything
        raise ImportError(
            f'backend="cuda" cannot load its kernels ({error}). {cure()} With no GPU, set '
            f"{SETTING}=1 before starting Python, for the simulator"
        ) from error
    launcher.require(device)


@functools.cache
def _engine_rung(name: str) -> Backend[Any]:
    return importlib.import_module(ENGINE_RUNGS[name], __package__).BACKEND
