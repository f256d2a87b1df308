"""How the searches' kernels are compiled. Each file's kernels call only each other."""

from collections.abc import Callable
from typing import Any

import numba

from ..lattice.caching import keep_on_disk

Array = Any


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk. A kernel may allocate nothing."""
    return keep_on_disk(numba.njit(nogil=True, error_model="numpy", _nrt=False)(function))
