"""Plain Python for each of `primitives.py`'s names, for kernels that run in Numba's simulator."""

import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .device import CHUNK_BYTES

Array = Any
Chunk = Any

# `cuda.local` exists only in the module of the kernel that is being simulated.
memory: Any = SimpleNamespace(local=SimpleNamespace(array=np.empty))
stride: Any = range
_adding = threading.Lock()
_teams: dict[tuple[int, int], tuple[threading.Barrier, list[Any]]] = {}


def device_function(function: Callable[..., Any]) -> Any:
    return function


def _meet(size: int) -> tuple[threading.Barrier, list[Any], int]:
    # The simulator runs one block at a time, so the thread's index names its team.
    team, lane = divmod(threading.current_thread().threadIdx.x, size)  # type: ignore[attr-defined]
    fresh = threading.Barrier(size, timeout=60), [None] * size
    return *_teams.setdefault((size, team), fresh), lane


def sync_team(size: int) -> None:
    _meet(size)[0].wait()


def swap(value: float, distance: int, size: int) -> float:
    barrier, slots, lane = _meet(size)
    slots[lane] = value
    barrier.wait()
    theirs = slots[lane ^ distance]
    barrier.wait()
    return theirs


def from_boundary(table: Array, row: int) -> tuple[Array, int]:
    first = int(row) * table.shape[1]
    lead = first % (CHUNK_BYTES // table.itemsize)
    return table.reshape(-1)[first - lead :], lead


def _chunk(numbers: Array, at: int) -> Array:
    chunk = numbers[at : at + CHUNK_BYTES // numbers.itemsize]
    if at * numbers.itemsize % CHUNK_BYTES or chunk.nbytes < CHUNK_BYTES:
        raise ValueError("a GPU would fault on this address")
    return chunk


def load_chunk(numbers: Array, at: int) -> Chunk:
    return _chunk(numbers, at).copy()


def store_chunk(numbers: Array, at: int, chunk: Chunk) -> None:
    _chunk(numbers, at)[:] = chunk


def pack(registers: Array) -> Chunk:
    return registers.copy()


def unpack(chunk: Chunk, registers: Array) -> None:
    registers[:] = chunk


def prefetch(row: Array, at: int) -> None:
    row.flat[at]  # it must exist


def atomic_add(numbers: Array, at: int, value: float) -> None:
    with _adding:
        numbers[at] += value


def quick_exp(x: float) -> np.float32:
    return np.exp(np.float32(x))


def from_float16(bits: int) -> np.float32:
    return np.float32(np.int16(bits).view(np.float16))


def to_float16(value: float) -> np.int16:
    return np.float16(value).view(np.int16)
