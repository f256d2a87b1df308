"""Launching Numba kernels on torch's tensors: on a GPU, or in Numba's simulator."""

import sys
import threading
from typing import Any
from unittest import mock

import torch
from numba import cuda
from torch import Tensor

SIMULATED = "simulator" in cuda.jit.__module__
"""Whether NUMBA_ENABLE_CUDASIM=1 was set when `numba.cuda` was imported."""

CHUNK_BYTES = 16
"""The most that one thread can load or store with one instruction."""

_one_simulation = threading.Lock()


def require(device: torch.device) -> None:
    """Say what to do if kernels cannot run on tensors that live on `device`."""
    if SIMULATED and device.type != "cpu":
        raise ValueError(f"the CUDA simulator takes CPU tensors, but the input is on {device}")
    if not SIMULATED and device.type != "cuda":
        raise ValueError(
            f'backend="cuda" needs tensors on a CUDA device, but the input is on {device}. '
            "With no GPU, set NUMBA_ENABLE_CUDASIM=1 before starting Python: the kernels "
            "then run on CPU tensors in Numba's simulator, slowly, so keep the inputs tiny"
        )


def as_argument(value: Any) -> Any:
    """A tensor as an array over the same memory. Anything else is passed as it is."""
    if not isinstance(value, Tensor):
        return value
    if value.dtype == torch.bfloat16:  # unknown to NumPy: kernels get its bits
        value = value.view(torch.int16)
    if SIMULATED:
        return value.numpy(force=True)
    with torch.cuda.device_of(value):  # Numba asks for the current device's context
        return cuda.as_cuda_array(value.detach(), sync=False)


def launch(kernel: Any, blocks: int, threads: int, *args: Any) -> None:
    """`kernel[blocks, threads](*args)`, on the device and current stream of its tensors."""
    if SIMULATED:
        return _simulate(kernel, blocks, threads, [as_argument(arg) for arg in args])
    device = next(arg.device for arg in args if isinstance(arg, Tensor))
    with torch.cuda.device(device):
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel[blocks, threads, stream](*map(as_argument, args))


def _simulate(kernel: Any, blocks: int, threads: int, args: list[Any]) -> None:
    from numba.cuda.simulator.kernelapi import FakeCUDAShared

    allocate = FakeCUDAShared.array
    arrays: dict[Any, Any] = {}

    # The simulator's own version has a race, in which a block's threads get different arrays.
    def shared_array(_: Any, shape: Any, dtype: Any) -> Any:
        caller = sys._getframe(1)
        fresh = allocate(FakeCUDAShared(0), shape, dtype)
        return arrays.setdefault((caller.f_code, caller.f_lasti), fresh)

    with _one_simulation, mock.patch.object(FakeCUDAShared, "array", shared_array):
        # Its scheduler spins, so by default each barrier would wait 5 ms for its turn.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            kernel[blocks, threads](*args)
        finally:
            sys.setswitchinterval(interval)
