"""Stage 2 on a GPU: one block for each utterance, with its threads striding along each front.

The method is the CPU's: beta in log space, then one unit of flow poured through the arcs' shares.
Its semirings are the CPU's too, and each is compiled into a kernel of its own.

Each front waits for the last, so the time is that of one thread's chain of instructions. The chain
is kept short: no arc is tested on the way back, and later fronts are fetched ahead of their turn.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import cuda

from .. import scalars
from ..plan import CROSSED, DU, Plan
from ..scalars import EXPECTATION, LOG, MAX
from .kernels import Kernel
from .numbers import FORMATS
from .primitives import device_function, int32, memory, prefetch, stride, uint32

Array = Any
last_front = device_function(scalars.last_front)

AHEAD = 6
"""How many fronts pass while one is on its way from the GPU's main memory."""


class Ring(NamedTuple):
    """One float64 for each node of the last few fronts. Both sizes are powers of two."""

    cells: Any
    fronts: Any
    rows: Any


@device_function
def slot(ring: Ring, n: int, u: int) -> int:
    """Where the ring keeps row u of front n."""
    return uint32((n & (ring.fronts - 1)) * ring.rows + (u & (ring.rows - 1)))


@functools.cache
def sweep_kernel(
    dtype: torch.dtype, K: int, semiring: int, FRONTS: int, shared_cells: int, block: int
) -> Kernel:
    """The sweep for K kinds of arc. Its ring is in shared memory, or in `spare` if that is 0.

    The ring holds FRONTS fronts, which is more than any arc crosses.
    """
    _, real, _, _, exp = FORMATS[dtype]
    zero, one, ON_CHIP, ROWS = real(0), real(1), shared_cells > 0, shared_cells // FRONTS
    negligible = scalars.NEGLIGIBLE_64 if dtype == torch.float64 else scalars.NEGLIGIBLE_32
    log1p, IS_CHANGE = FORMATS[dtype].log1p, semiring == EXPECTATION

    # Each gives beta at one cell, from its arcs' weight + beta, and fills in their shares.
    @device_function
    def sum_onward(onward: Array, weights: Array, shares: Array, n: int, j: int) -> float:
        terms = memory.local.array(K, real)
        peak = onward[0]
        for k in range(1, K):
            peak = onward[k] if onward[k] > peak else peak
        # Beta grows to thousands and needs float64. Gaps below the peak do not.
        origin = 0.0 if peak == -math.inf else peak
        for k in range(K):
            terms[k] = exp(real(onward[k] - origin))
        best, rest = terms[0], -zero  # the largest term is 1, and would round away the rest
        for k in range(1, K):
            best, rest = max(best, terms[k]), rest + min(best, terms[k])
        inverse = one / (one + rest)
        for k in range(K):
            shares[n, k, j] = terms[k] * inverse
        return peak + log1p(rest)

    @device_function
    def keep_best(onward: Array, weights: Array, shares: Array, n: int, j: int) -> float:
        peak, best = -math.inf, -1
        for k in range(K):
            if onward[k] > peak:
                peak, best = onward[k], k
        for k in range(K):
            shares[n, k, j] = one if k == best else zero
        return peak

    @device_function
    def average_onward(onward: Array, changes: Array, shares: Array, n: int, j: int) -> float:
        flow, cost = 0.0, 0.0
        for k in range(K):
            onward[k] = 0.0 if shares[n, k, j] == zero else onward[k]  # 0 * inf is NaN
            flow, cost = flow + shares[n, k, j], cost + shares[n, k, j] * onward[k]
        inverse = 0.0 if flow == 0.0 else 1.0 / flow
        for k in range(K):
            changes[n, k, j] = shares[n, k, j] * (onward[k] - cost * inverse)
            shares[n, k, j] *= inverse
        return cost * inverse

    join = {LOG: sum_onward, MAX: keep_best, EXPECTATION: average_onward}[semiring]

    @device_function
    def pour_in(
        shares: Array, out: Array, ring: Ring, lowest: Array, dn: Array, du: Array, n: int, u: int
    ) -> float:
        """The flow into one node. That of each arc into it goes to `out`."""
        cells, found = memory.local.array(K, int32), memory.local.array(K, real)
        for k in range(K):  # all the loads before any store, so that they wait together
            source, found[k] = int32(n - dn[k]), zero
            cells[k] = u - du[k] - lowest[source] if source >= 0 else -1
            if uint32(cells[k]) < uint32(shares.shape[2]):
                found[k] = shares[source, k, cells[k]]
        total = -0.0  # adding to -0 takes no instruction, and adding to +0 does
        for k in range(K):
            if found[k] > zero:  # a cell that is no node still holds -inf
                flow = found[k] * ring.cells[slot(ring, n - dn[k], u - du[k])]
                if IS_CHANGE:
                    flow += out[n - dn[k], k, cells[k]]
                out[n - dn[k], k, cells[k]] = flow
                total += flow
        return 0.0 if not IS_CHANGE and total < negligible else total

    def sweep(
        plan: Plan, all_weights: Array, occupancy: Array, spare: Array, flow: bool, out: Array
    ) -> None:
        onward = memory.local.array(K, np.float64)
        b, thread, threads = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
        if ON_CHIP:
            ring = Ring(cuda.shared.array(shared_cells, np.float64), FRONTS, ROWS)
        else:
            ring = Ring(spare[b], FRONTS, spare.shape[1] // FRONTS)
        weights, lowest, last = all_weights[b], plan.lowest[b], int32(last_front(plan, b))
        shares, J = weights if occupancy is None else occupancy[b], weights.shape[2]
        sizes, frames, first_end = plan.sizes[b], plan.frames[b], plan.tops[b] + 1 - plan.end_rows
        dn, du = memory.local.array(K, int32), memory.local.array(K, int32)
        climb = int32(0)
        for k in range(K):
            dn[k], du[k] = plan.steps[k, CROSSED], plan.steps[k, DU]
            climb = max(climb, du[k])
        # An arc that lands nowhere has weight -inf, so it may read any slot that is not NaN.
        for u in stride(thread, min(plan.tops[b] + 1 + climb, ring.rows), threads):
            for n in range(FRONTS):
                ring.cells[slot(ring, n, u)] = 0.0
        cuda.syncthreads()

        for turn in stride(0, last + 1, 1):
            n = int32(last - turn)
            for j in stride(thread, sizes[n], threads):
                prefetch(weights, (max(int32(n - AHEAD), int32(0)) * J + j) * K)
                u = int32(lowest[n] + j)
                for k in range(K):
                    onward[k] = weights[n, k, j] + ring.cells[slot(ring, n + dn[k], u + du[k])]
                beta = join(onward, weights, shares, n, j)
                if n >= frames and int32(n - plan.skew * u) == frames and u >= int32(first_end):
                    beta = 0.0
                ring.cells[slot(ring, n, u)] = beta
            cuda.syncthreads()
        if thread == 0:
            out[b] = ring.cells[0]

        for u in stride(thread, sizes[0], threads):  # flow enters at the start node alone
            ring.cells[u] = 1.0 if u == 0 and not IS_CHANGE else 0.0
        cuda.syncthreads()
        for n in stride(1, last + 1 if flow else 0, 1):
            for j in stride(thread, sizes[n], threads):
                prefetch(weights, (min(int32(n + AHEAD), last) * J + j) * K)
                u = int32(lowest[n] + j)
                ring.cells[slot(ring, n, u)] = pour_in(shares, weights, ring, lowest, dn, du, n, u)
            cuda.syncthreads()

    return Kernel(sweep, dtype, K, semiring, FRONTS, shared_cells, largest_block=block)
