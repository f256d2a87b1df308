"""What the kernels need beyond Numba's CUDA: from `instructions.py`, or from the simulator.

A *team* is a few neighbouring threads of one warp, which work on one row of logits together.
A *chunk* is 16 aligned bytes of a row, as one instruction loads them. It stays packed until it is
used, because a thread waits for a load only when it first looks at the result.
"""

import importlib
from typing import Any

import numpy as np

from .device import SIMULATED

_side = importlib.import_module(
    ".simulator.primitives" if SIMULATED else ".instructions", __package__
)

int32: Any = np.int32
uint32: Any = np.uint32
"""Numba widens every sum to 64 bits, which a GPU does in two steps. These narrow it again."""

device_function = _side.device_function
memory = _side.memory
"""`memory.local.array` is `cuda.local.array`: registers, if every index is a constant."""
stride = _side.stride
"""(start, stop, step): a `range` that counts upwards in 32 bits."""

sync_team = _side.sync_team
"""(size): wait for the team, and see what it has written to shared memory."""
swap = _side.swap
"""(value, distance, size): exchange with the thread whose lane differs in the bit `distance`."""

from_boundary = _side.from_boundary
"""(table, row) -> (numbers, lead): the row begins at numbers[lead], and `numbers` on a chunk."""
load_chunk, store_chunk = _side.load_chunk, _side.store_chunk
"""(numbers, at) -> chunk, and (numbers, at, chunk)."""
pack, unpack = _side.pack, _side.unpack
"""(registers) -> chunk, and (chunk, registers)."""
prefetch = _side.prefetch
"""(row, at): start to bring a number into the nearest cache, and do not wait for it."""
atomic_add = _side.atomic_add
"""(numbers, at, value)."""
raise_flag = _side.raise_flag
"""(flags, at): store 1. Any number of threads may do so at once, since they all agree."""

quick_exp = _side.quick_exp
"""float32's exp in two instructions, for `math.exp`'s eight. Its relative error grows with |x|."""
quick_log2 = _side.quick_log2
"""float32's log2 in one instruction. Near 1 its error is about 2^-22, however small the result."""
from_float16, to_float16 = _side.from_float16, _side.to_float16
"""Between float32 and a float16's bits."""
