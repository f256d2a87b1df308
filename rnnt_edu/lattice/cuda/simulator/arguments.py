"""A launch's tensors, as the arrays that simulated threads use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from ..target import SIMULATED, as_stored


@contextmanager
def as_arrays(args: Sequence[Any]) -> Iterator[list[Any]]:
    """Each tensor as an array. A GPU's memory is copied here and back, with its views intact."""
    copies: dict[int, tuple[Any, Any]] = {}

    def as_array(value: Tensor) -> Any:
        if SIMULATED:
            return value.numpy(force=True)
        memory = value.untyped_storage()
        if memory.data_ptr() not in copies:
            copy = torch.UntypedStorage(memory.nbytes(), device="cpu").copy_(memory)
            copies[memory.data_ptr()] = memory, copy
        view = copies[memory.data_ptr()][1], value.storage_offset(), value.shape, value.stride()
        return torch.empty(0, dtype=value.dtype, device="cpu").set_(*view).numpy()

    yield [as_array(as_stored(arg)) if isinstance(arg, Tensor) else arg for arg in args]
    for memory, copy in copies.values():
        memory.copy_(copy)
