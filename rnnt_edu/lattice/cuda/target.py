"""What the launcher and the simulator must agree on."""

from contextvars import ContextVar

import torch
from numba import cuda
from torch import Tensor

SIMULATED = "simulator" in cuda.jit.__module__
"""Whether NUMBA_ENABLE_CUDASIM=1 was set when `numba.cuda` was imported."""

SIMULATING = ContextVar("simulating", default=SIMULATED)
"""Whether `launch` simulates just now. With a GPU, it does inside `simulator.simulating()`."""

CHUNK_BYTES = 16
"""The most that one thread can load or store with one instruction."""


def as_stored(values: Tensor) -> Tensor:
    """NumPy has no bfloat16, so kernels get its bits."""
    return values.detach().view(torch.int16) if values.dtype == torch.bfloat16 else values.detach()
