"""Launching Numba kernels on torch's tensors: on a GPU, or in Numba's simulator."""

from typing import Any

import torch
from numba import cuda
from torch import Tensor

SIMULATED = "simulator" in cuda.jit.__module__
"""Whether NUMBA_ENABLE_CUDASIM=1 was set when `numba.cuda` was imported."""

CHUNK_BYTES = 16
"""The most that one thread can load or store with one instruction."""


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


def launch(kernel: Any, blocks: Any, threads: Any, *args: Any, check: bool = True) -> None:
    """`kernel[blocks, threads](*args)`, on the device and current stream of its tensors.

    The simulator raises `KernelFault` for a race, a barrier that not all threads reach, a read of
    unwritten shared memory or an index outside an array. `check=False` lets a lesson race on
    purpose. A GPU checks none of these.
    """
    blocks, threads = (x.tolist() if isinstance(x, Tensor) else x for x in (blocks, threads))
    if SIMULATED:
        from .simulator import simulate

        simulate(kernel, blocks, threads, *args, check=check)
        return
    device = next(arg.device for arg in args if isinstance(arg, Tensor))
    with torch.cuda.device(device):
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel[blocks, threads, stream](*map(as_argument, args))
