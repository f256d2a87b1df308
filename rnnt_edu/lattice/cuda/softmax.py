"""The V-wide work on a GPU: a team of threads for each row of logits.

A row is read a *tile* at a time: four chunks for each thread, all asked for before the first is
used. Neighbouring threads take neighbouring chunks, so that their requests merge into wide ones.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch

from .nodes import divide
from .numbers import FORMATS
from .primitives import (
    device_function,
    int32,
    load_chunk,
    memory,
    pack,
    store_chunk,
    stride,
    swap,
    unpack,
)

Array = Any
Chunk = Any
LOADS = 4
"""A thread's chunks in one tile."""


class Teams(NamedTuple):
    size: int
    """Threads in a team: a power of two, up to a warp's 32."""
    block: int
    """Threads in a block."""


@device_function
def row_and_lane(block: int, thread: int, team_size: int, block_size: int) -> tuple[int, int]:
    """The row of this thread's team, and its place in the team."""
    team, lane = divide(thread, team_size)
    return int32(block * (block_size // team_size) + team), lane


@device_function
def team_sum(value: float, size: int) -> float:
    """The sum of the team's values, in every one of its threads."""
    distance = size // 2
    while distance:
        value += swap(value, distance, size)
        distance //= 2
    return value


class Access(NamedTuple):
    """Device functions that touch only numbers[first:stop]. The rest of a chunk reads as -inf."""

    fetch_tile: Any
    """(numbers, at, first, stop): a thread's chunks at `at`, `at + step` and so on."""
    read: Any
    """(chunk, values): decode a chunk into registers."""
    write: Any
    """(numbers, at, first, stop, values): encode registers into the chunk at `at`."""
    step: int


@functools.cache
def row_access(dtype: torch.dtype, team: int) -> Access:
    stored, real, decode, encode, _ = FORMATS[dtype]
    CHUNK, log_zero = FORMATS[dtype].chunk, real(-math.inf)
    STRIDE = team * CHUNK

    @device_function
    def fetch(numbers: Array, at: int, first: int, stop: int) -> Chunk:
        if first <= at and int32(at + CHUNK) <= stop:
            return load_chunk(numbers, at)
        raw = memory.local.array(CHUNK, stored)
        for i in range(CHUNK):
            raw[i] = encode(log_zero)
        if at < stop:
            for i in range(CHUNK):
                if int32(first - at) <= i < int32(stop - at):
                    raw[i] = numbers[at + i]
        return pack(raw)

    @device_function
    def fetch_tile(numbers: Array, at: int, first: int, stop: int) -> tuple[Chunk, ...]:
        if first <= at and int32(at + 3 * STRIDE + CHUNK) <= stop:
            return (
                load_chunk(numbers, at),
                load_chunk(numbers, at + STRIDE),
                load_chunk(numbers, at + 2 * STRIDE),
                load_chunk(numbers, at + 3 * STRIDE),
            )
        return (
            fetch(numbers, int32(at), first, stop),
            fetch(numbers, int32(at + STRIDE), first, stop),
            fetch(numbers, int32(at + 2 * STRIDE), first, stop),
            fetch(numbers, int32(at + 3 * STRIDE), first, stop),
        )

    @device_function
    def read(chunk: Chunk, values: Array) -> None:
        raw = memory.local.array(CHUNK, stored)
        unpack(chunk, raw)
        for i in range(CHUNK):
            values[i] = decode(raw[i])

    @device_function
    def write(numbers: Array, at: int, first: int, stop: int, values: Array) -> None:
        raw = memory.local.array(CHUNK, stored)
        for i in range(CHUNK):
            raw[i] = encode(values[i])
        if first <= at and int32(at + CHUNK) <= stop:
            store_chunk(numbers, at, pack(raw))
        else:
            for i in range(CHUNK):
                if int32(first - at) <= i < int32(stop - at):
                    numbers[at + i] = raw[i]

    return Access(fetch_tile, read, write, STRIDE)


def tile_writer(dtype: torch.dtype, team: int, change: Any) -> Any:
    """A function that writes a thread's part of a tile, once `change` has altered each chunk.

    `change(values, load, at, details)` gets the numbers of the chunk at `at`, which is the thread's
    chunk number `load`, and whatever details the caller passed.
    """
    real, CHUNK = FORMATS[dtype].real, FORMATS[dtype].chunk
    _, read, write, STRIDE = row_access(dtype, team)

    @device_function
    def write_one(chunk: Chunk, load: int, out: Array, span: Any, details: Any) -> None:
        values = memory.local.array(CHUNK, real)
        at, first, stop = span
        own = int32(at + load * STRIDE)
        if own < stop:
            read(chunk, values)
            change(values, load, own, details)
            write(out, own, first, stop, values)

    @device_function
    def write_tile(chunks: Any, out: Array, span: tuple[int, int, int], details: Any) -> None:
        # Written out, because the compiler leaves a loop this long rolled, and then slow.
        write_one(chunks[0], 0, out, span, details)
        write_one(chunks[1], 1, out, span, details)
        write_one(chunks[2], 2, out, span, details)
        write_one(chunks[3], 3, out, span, details)

    return write_tile


@functools.cache
def normaliser(dtype: torch.dtype, team: int) -> Any:
    """A function that gives a row's logsumexp as (peak, log_sum), in one pass over it.

    A thread finds a tile's peak before it sums the tile, so it rescales its sum once for each.
    A partial sum is held as exp(peak) * (1 + rest), which stays accurate when one term dominates.
    The empty sum has rest = -1, and a finite peak so that no gap is inf - inf. NaN reaches `rest`.
    """
    _, real, _, _, exp = FORMATS[dtype]
    CHUNK, TEAM, SLOTS = FORMATS[dtype].chunk, team, LOADS * FORMATS[dtype].chunk
    fetch_tile, read, _, STRIDE = row_access(dtype, team)
    zero, one, lowest = real(0), real(1), np.finfo(real).min

    @device_function
    def normalise(numbers: Array, first: int, stop: int, lane: int) -> tuple[float, float]:
        values = memory.local.array(CHUNK, real)
        losers = memory.local.array(SLOTS, real)
        peak, rest = lowest, -one
        for at in stride((first & -CHUNK) + lane * CHUNK, stop, LOADS * STRIDE):
            chunks, earlier = fetch_tile(numbers, at, first, stop), peak
            for load in range(LOADS):
                read(chunks[load], values)
                for i in range(CHUNK):  # the winner stays out of the sum, and NaN always loses
                    losers[load * CHUNK + i] = peak if values[i] > peak else values[i]
                    peak = max(peak, values[i])
            rest *= exp(earlier - peak)
            for i in range(SLOTS):
                rest += exp(losers[i] - peak)
        distance = TEAM // 2
        while distance:  # halve and halve again, until every thread holds the team's sum
            other, other_rest = swap(peak, distance, TEAM), swap(rest, distance, TEAM)
            if other > peak or (other == peak and other_rest > rest):
                peak, rest, other, other_rest = other, other_rest, peak, rest
            rest += (one + other_rest) * exp(other - peak)
            distance //= 2
        return (zero, zero) if rest == -one else (peak, math.log1p(rest))

    return normalise
