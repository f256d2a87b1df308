"""Compiling and launching the package's own kernels.

Numba's launcher converts every array on every launch, which would be most of the host's time.
So these kernels take `View`s, and go straight to the driver.
"""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import cuda
from torch import Tensor

from ..caching import fingerprint, keep_on_disk
from ..plan import Plan
from .device import SIMULATED, launch

if not SIMULATED:
    from cuda import core  # type: ignore[import-untyped]
    from numba.cuda import types
    from numba_cuda import __version__ as RELEASE  # type: ignore[import-untyped]

    from .views import View

    if not hasattr(core, "launch"):  # where it is in Colab's release
        from cuda.core import experimental as core  # type: ignore[import-untyped, no-redef]

MOST_INDICES = 2_000_000_000
"""Kernels count a tensor's rows, and the numbers of one utterance or row, in 32 bits."""

_VERSION = fingerprint("lattice/cuda/*.py")
_STORED = {torch.float16: torch.int16, torch.bfloat16: torch.int16, torch.bool: torch.uint8}
"""Kernels get 16-bit numbers and flags as their bits."""


class SentPlan(NamedTuple):
    """A plan whose tables are on a device."""

    host: Plan
    memory: Tensor
    parameters: list[int]
    """What the driver passes in its place: each table's address and shape, and each number."""


def send(plan: Plan, device: torch.device) -> SentPlan:
    """Copy all the tables at once, as 32-bit words, from pinned memory so that nothing waits."""
    tables = [x for x in plan if isinstance(x, np.ndarray)]
    tables.sort(key=lambda x: x.dtype.kind)  # float64 first, where it is aligned
    pieces = [x.ravel().view(np.int32) if x.dtype.kind == "f" else x.ravel() for x in tables]
    size, pinned = sum(map(len, pieces)), device.type == "cuda"
    words = torch.empty(size, dtype=torch.int32, device="cpu", pin_memory=pinned)
    np.concatenate(pieces, out=words.numpy())
    memory = words.to(device, non_blocking=True)
    address, places = memory.data_ptr(), {}
    for table, piece in zip(tables, pieces):
        places[id(table)], address = (address, *table.shape), address + 4 * len(piece)
    return SentPlan(plan, memory, [word for x in plan for word in places.get(id(x), (x,))])


class Kernel:
    """A CUDA kernel whose arguments are contiguous tensors, plans, numbers and None.

    `variant` is whatever a factory compiled into the function. It names the copy kept on disk.
    """

    def __init__(
        self, function: Callable[..., None], *variant: Any, largest_block: int = 0
    ) -> None:
        # Numba's cache watches only the kernel's own file. A new name stops stale helpers running.
        function.__qualname__ += re.sub(r"\W+", "_", f" {variant} {_VERSION}")
        self.jitted = cuda.jit(function) if SIMULATED else _jit_to_disk(function, largest_block)
        self.loaded: dict[Any, tuple[Any, Any]] = {}

    def __call__(self, blocks: int, threads: int, *args: Any) -> None:
        """Launch on the device and current stream of the tensors."""
        for arg in args:
            if isinstance(arg, Tensor) and arg.numel() > MOST_INDICES:
                _check_size(arg)
        if SIMULATED:
            return launch(self.jitted, blocks, threads, *map(_for_simulator, args))
        parameters: list[Any] = []
        kinds: list[Any] = []
        for arg in args:
            if isinstance(arg, Tensor):
                assert arg.is_contiguous()
                device = arg.device
                parameters += arg.data_ptr(), *arg.shape
                kinds.append((arg.dtype, arg.ndim))
                continue
            if isinstance(arg, SentPlan):
                parameters += arg.parameters
            else:
                parameters.append(0 if arg is None else arg)
            kinds.append(type(arg))
        key = device, *kinds
        if key not in self.loaded:
            self.loaded[key] = self._load(device, args)
        context, function = self.loaded[key]
        stream = _stream(device, torch.cuda.current_stream(device).cuda_stream)
        context.push()  # autograd's threads may have none
        try:
            core.launch(stream, core.LaunchConfig(blocks, block=threads), function, *parameters)
        finally:
            context.pop()

    def _load(self, device: torch.device, args: tuple[Any, ...]) -> tuple[Any, Any]:
        with torch.cuda.device(device):
            library = self.jitted.compile(tuple(map(numba_type, args))).library
            loaded = library.get_cufunc()
            # Colab's numba-cuda, 0.22, loads a kernel in a form that `core.launch` does not take.
            kernel = getattr(loaded, "kernel", None) or library.get_cubin().get_kernel(loaded.name)
            return cuda.current_context(), kernel


def _jit_to_disk(function: Callable[..., None], largest_block: int) -> Any:
    jitted = keep_on_disk(cuda.jit(function, launch_bounds=largest_block or None))
    # Numba's own key pickles the closure, which differs in every process. The name stands for it.
    jitted._cache._index_key = lambda kinds, target: (kinds, target.magic_tuple(), RELEASE)
    return jitted


def _check_size(values: Tensor) -> None:
    rows = math.prod(values.shape[:-1]) if values.ndim > 1 else len(values)
    if max(rows, math.prod(values.shape[1:])) > MOST_INDICES:
        raise ValueError(
            f'backend="cuda" takes at most {MOST_INDICES:,} rows in a batch, and as many numbers '
            f"in one utterance's table; this input needs a table of shape {tuple(values.shape)}"
        )


@functools.lru_cache(maxsize=64)
def _stream(device: torch.device, handle: int) -> Any:
    return core.Stream.from_handle(handle)


def _for_simulator(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.view(_STORED.get(value.dtype, value.dtype))
    return value.host if isinstance(value, SentPlan) else value


def numba_type(value: Any) -> Any:
    """What a kernel is compiled for. Its integers have 32 bits."""
    if isinstance(value, SentPlan):
        return types.NamedTuple(list(map(numba_type, value.host)), Plan)
    if isinstance(value, np.ndarray):
        return View(types.float64 if value.dtype.kind == "f" else types.int32, value.ndim)
    if isinstance(value, Tensor):
        name = str(_STORED.get(value.dtype, value.dtype)).removeprefix("torch.")
        return View(getattr(types, name), value.ndim)
    kinds = {bool: types.boolean, int: types.int32, float: types.float64, type(None): types.none}
    return kinds[type(value)]
