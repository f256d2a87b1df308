"""Launching Numba kernels on torch's tensors: on a GPU, or in Numba's simulator."""

from typing import Any

import torch
from numba import cuda
from torch import Tensor

from .target import SIMULATED, SIMULATING, as_stored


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


def _as_argument(value: Any) -> Any:
    """A tensor as a device array over the same memory. Anything else is passed as it is."""
    if not isinstance(value, Tensor):
        return value
    with torch.cuda.device_of(value):  # Numba asks for the current device's context
        return cuda.as_cuda_array(as_stored(value), sync=False)


def launch(kernel: Any, blocks: Any, threads: Any, *args: Any, check: bool = True) -> None:
    """`kernel[blocks, threads](*args)`, on the device and current stream of its tensors.

    The simulator raises `KernelFault` for a race, a barrier that not all threads reach, a read of
    unwritten shared memory or an index outside an array. `check=False` lets a lesson race on
    purpose. A GPU checks none of these, but `with simulator.simulating():` works there too.
    """
    blocks, threads = (x.tolist() if isinstance(x, Tensor) else x for x in (blocks, threads))
    if SIMULATING.get():
        from .simulator import simulate

        simulate(kernel, blocks, threads, *args, check=check)
        return
    device = next(arg.device for arg in args if isinstance(arg, Tensor))
    with torch.cuda.device(device):
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel[blocks, threads, stream](*map(_as_argument, args))
