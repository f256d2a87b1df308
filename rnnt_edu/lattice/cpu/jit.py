"""How the CPU kernels and their helpers are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

from ..caching import fingerprint, keep_on_disk

# Code that allocates nothing can do without reference counts, which are slow, on every slice.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# A helper is compiled only into its callers. Python itself still sees the plain function.
helper = register_jitable(forceinline=True, **_OPTIONS)
# Without reference counts a helper may not return a view, unless it is pasted into its caller.
inlined = numba.njit(inline="always")

_VERSION = fingerprint("lattice/cpu/*.py")


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    # Numba's cache watches only the kernel's own file. A new name stops stale helpers from running.
    function.__qualname__ += f"_{_VERSION}"
    return keep_on_disk(numba.njit(nogil=True, **_OPTIONS | options)(function))


def kernel_with_scratch(function: Callable[..., None]) -> Any:
    """A kernel in which each thread allocates arrays. Slices are slow in it, not in its helpers."""
    return kernel(function, _nrt=True)
