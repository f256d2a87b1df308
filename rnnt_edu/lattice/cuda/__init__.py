"""The CUDA rung: the engine's three stages as Numba-CUDA kernels.

Nothing here waits for the GPU. Memory comes from torch, and kernels join torch's current stream.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..plan import Plan
from .device import CHUNK_BYTES, SIMULATED
from .fronts import sweep_kernel
from .kernels import Kernel, SentPlan, prepare
from .places import collect, place
from .rows import gradient_kernel, score_kernel
from .softmax import LOADS, Teams


class Sizes(NamedTuple):
    """How the work is cut up."""

    warp: int
    teams: tuple[int, ...]
    """The sizes that a team may have. Each is compiled when it is first needed."""
    row_block: int
    sweep_block: int
    shared_cells: int
    """The largest ring that a sweep keeps in shared memory."""
    busy_threads: int
    """About as many threads as a GPU runs at once."""
    max_blocks: int


GPU = Sizes(32, (2, 8, 32), 128, 512, shared_cells=4096, busy_threads=1 << 17, max_blocks=1 << 16)
# Small enough that tiny inputs cross every boundary: of a warp, a block, a tile and the ring.
SIMULATOR = Sizes(2, (1, 2), 4, 4, shared_cells=64, busy_threads=32, max_blocks=2)
SIZES = SIMULATOR if SIMULATED else GPU


def as_table(logits: Tensor) -> Tensor:
    """(rows, V), starting on a chunk's boundary: a copy only if the logits are not so already."""
    table = logits.contiguous().view(-1, logits.shape[-1])
    return table.clone() if table.data_ptr() % CHUNK_BYTES else table


def grid_for(threads: int) -> tuple[int, int]:
    """Blocks, and threads in each. Past the limit on blocks, each thread takes several turns."""
    return min(math.ceil(threads / SIZES.row_block), SIZES.max_blocks), SIZES.row_block


def row_launcher(
    make_kernel: Callable[[torch.dtype, Teams], Kernel], logits: Tensor, arcs: int = 0
) -> Callable[..., None]:
    """Launches a kernel with a team for each row of logits (rows, V), which scores so many arcs.

    Small teams share the cost of a row's bookkeeping among the rows of one warp. A team grows when
    its threads would have many tiles or arcs each, or when there are too few rows to fill the GPU.
    """
    rows, V = logits.shape
    tiles = V * logits.element_size() / (LOADS * CHUNK_BYTES)
    wanted = max(tiles / 4, arcs / 4, min(SIZES.busy_threads / rows, LOADS * tiles))
    size = next((size for size in SIZES.teams if size >= wanted), SIZES.teams[-1])
    kernel = make_kernel(logits.dtype, Teams(size, SIZES.row_block))
    return functools.partial(kernel, *grid_for(rows * size))


def arcs_in_row(plan: Plan, R: int) -> int:
    return len(plan.steps) * (plan.width if R == 1 else 1)


def no_arcs(plan: SentPlan, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Weights that are all -inf, and for each utterance a flag for overflow, not yet raised."""
    shape, real = plan.host.shape, torch.promote_types(dtype, torch.float32)
    weights = plan.memory.new_full(shape, -math.inf, dtype=real)
    return weights, weights.new_zeros(shape[0], dtype=torch.bool)


def score(plan: SentPlan, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Stage 1: arc log-weights, which utterances hold NaN or +inf, and the rows' normalisers."""
    table, R = as_table(logits), logits.shape[2]
    weights, overflow = no_arcs(plan, logits.dtype)
    normalisers = weights.new_empty(len(table), len(plan.host.columns) - 1, 2)
    launch = row_launcher(score_kernel, table, arcs_in_row(plan.host, R))
    launch(plan, table, None, R, weights, normalisers, overflow)
    return weights, overflow, normalisers


def sweep(plan: SentPlan, weights: Tensor, *, flow: bool) -> tuple[Tensor, Tensor]:
    """Stage 2: the log of the sum over paths (B,) and, if `flow`, occupancy in place of weights."""
    B, _, K, J = weights.shape
    fronts, rows = 1 << plan.host.reach.bit_length(), 1 << (J - 1).bit_length()
    on_chip = fronts * rows <= SIZES.shared_cells
    spare = None if on_chip else weights.new_empty(B, fronts * rows, dtype=torch.float64)
    kernel = sweep_kernel(weights.dtype, K, SIZES.shared_cells * on_chip, SIZES.sweep_block)
    log_totals = weights.new_empty(B)
    threads = min(math.ceil(J / SIZES.warp) * SIZES.warp, SIZES.sweep_block)
    kernel(B, threads, plan, weights, spare, fronts, rows, flow, log_totals)
    return log_totals, weights


def by_node(plan: SentPlan, occupancy: Tensor, overflow: Tensor, W: int) -> Tensor:
    """Occupancy as (B, T, W, K): 0 in the padding, and NaN for an utterance that overflowed."""
    result = occupancy.new_empty(*plan.host.start.shape, W, occupancy.shape[2])
    table = as_table(result)
    collect(*grid_for(len(table)), plan, occupancy, overflow, W, table)
    return result


def sweep_scores(plan: Plan, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The sweep alone, from scores (B, T, W, K) to occupancy in the same layout."""
    sent, table, W = prepare(plan, scores.device), as_table(scores), scores.shape[2]
    weights, overflow = no_arcs(sent, scores.dtype)
    place(*grid_for(len(table)), sent, table, W, weights, overflow)
    log_totals, occupancy = sweep(sent, weights, flow=True)
    return log_totals.masked_fill_(overflow, math.nan), by_node(sent, occupancy, overflow, W)


def gradient(
    plan: SentPlan,
    logits: Tensor,
    normalisers: Tensor,
    occupancy: Tensor,
    scale: Tensor,
    clamp: float,
) -> Tensor:
    """Stage 3: the gradient of the losses, weighted by scale (B,)."""
    table, R = as_table(logits), logits.shape[2]
    result = torch.empty_like(table)
    launch = row_launcher(gradient_kernel, table, arcs_in_row(plan.host, R))
    launch(plan, table, None, R, normalisers, occupancy, scale.contiguous(), clamp, result)
    return result.view(logits.shape)
