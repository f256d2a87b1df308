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
from ..scalars import EXPECTATION, SEMIRINGS
from ..stages import Backend, Overflow, Scored, Semiring, Swept
from .device import SIMULATED
from .fronts import sweep_kernel
from .kernels import Kernel, SentPlan, send
from .places import collect, place
from .rows import gradient_kernel, score_kernel
from .softmax import LOADS, Teams
from .target import CHUNK_BYTES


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
    """How many threads, each waiting for its four chunks, keep a GPU's memory busy: 3 TB/s for
    700 ns is 2 MB."""
    max_blocks: int


GPU = Sizes(32, (2, 8, 32), 128, 512, shared_cells=4096, busy_threads=1 << 15, max_blocks=1 << 16)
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
    wanted = max(tiles / 8, arcs / 4, min(SIZES.busy_threads / rows, LOADS * tiles))
    size = next((size for size in SIZES.teams if size >= wanted), SIZES.teams[-1])
    kernel = make_kernel(logits.dtype, Teams(size, SIZES.row_block))
    return functools.partial(kernel, math.ceil(rows * size / SIZES.row_block), SIZES.row_block)


def arcs_in_row(plan: Plan, R: int) -> int:
    return len(plan.steps) * (plan.width if R == 1 else 1)


def no_arcs(plan: SentPlan, dtype: torch.dtype, fill: float = -math.inf) -> tuple[Tensor, Tensor]:
    """Values by front that are all `fill`, and each utterance's flag for overflow, not raised."""
    shape, real = plan.host.shape, torch.promote_types(dtype, torch.float32)
    weights = plan.memory.new_full(shape, fill, dtype=real)
    return weights, weights.new_zeros(shape[0], dtype=torch.bool)


def _bound(clamp: float) -> float | None:
    return clamp if clamp < math.inf else None


def _sweep(
    plan: SentPlan, weights: Tensor, occupancy: Tensor | None, semiring: int, flow: bool
) -> Swept:
    B, _, K, J = weights.shape
    fronts, rows = 1 << plan.host.reach.bit_length(), 1 << (J - 1).bit_length()
    on_chip = fronts * rows <= SIZES.shared_cells
    spare = None if on_chip else weights.new_empty(B, fronts * rows, dtype=torch.float64)
    sizes = fronts, SIZES.shared_cells * on_chip, SIZES.sweep_block
    kernel, totals = sweep_kernel(weights.dtype, K, semiring, *sizes), weights.new_empty(B)
    threads = min(math.ceil(J / SIZES.warp) * SIZES.warp, SIZES.sweep_block)
    kernel(B, threads, plan, weights, occupancy, spare, flow, totals)
    return Swept(totals, weights)


class Cuda(Backend[SentPlan]):
    def prepare(self, plan: Plan, device: torch.device) -> SentPlan:
        return send(plan, device)

    def score(self, plan: SentPlan, logits: Tensor) -> Scored:
        table, R = as_table(logits), logits.shape[2]
        weights, overflow = no_arcs(plan, logits.dtype)
        normalisers = weights.new_empty(len(table), len(plan.host.columns) - 1, 2)
        launch = row_launcher(score_kernel, table, arcs_in_row(plan.host, R))
        launch(plan, table, None, R, weights, normalisers, overflow)
        return Scored(weights, overflow, normalisers)

    def sweep(
        self, plan: SentPlan, weights: Tensor, *, semiring: Semiring = "log", flow: bool
    ) -> Swept:
        return _sweep(plan, weights, None, SEMIRINGS[semiring], flow)

    def gradient(
        self,
        plan: SentPlan,
        logits: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        table, R = as_table(logits), logits.shape[2]
        result = torch.empty_like(table)
        launch = row_launcher(gradient_kernel, table, arcs_in_row(plan.host, R))
        launch(plan, table, None, R, normalisers, flow, scale.contiguous(), _bound(clamp), result)
        return result.view(logits.shape)

    def unscored(self, plan: SentPlan, like: Tensor) -> Scored:
        weights, overflow = no_arcs(plan, like.dtype)
        rows, softmaxes = plan.host.start.size * plan.host.width, len(plan.host.columns) - 1
        return Scored(weights, overflow, weights.new_empty(rows, softmaxes, 2))

    def score_tile(self, plan: SentPlan, logits: Tensor, nodes: Tensor, scored: Scored) -> None:
        weights, overflow, normalisers = scored
        launch = row_launcher(score_kernel, logits, len(plan.host.steps))
        launch(plan, logits, nodes, plan.host.width, weights, normalisers, overflow)

    def gradient_tile(
        self,
        plan: SentPlan,
        logits: Tensor,
        nodes: Tensor,
        normalisers: Tensor | None,
        flow: Tensor,
        scale: Tensor,
        clamp: float,
    ) -> Tensor:
        launch = row_launcher(gradient_kernel, logits, len(plan.host.steps))
        launch(
            plan, logits, nodes, plan.host.width, normalisers, flow, scale, _bound(clamp), logits
        )
        return logits

    def covariance(self, plan: SentPlan, occupancy: Tensor, costs: Tensor) -> Tensor:
        return _sweep(plan, costs, occupancy, EXPECTATION, True).occupancy

    def to_fronts(self, plan: SentPlan, values: Tensor, fill: float) -> tuple[Tensor, Overflow]:
        table, (by_front, overflow) = as_table(values), no_arcs(plan, values.dtype, fill)
        place(*grid_for(len(table)), plan, table, values.shape[2], by_front, overflow)
        return by_front, overflow

    def from_fronts(self, plan: SentPlan, values: Tensor, overflow: Overflow) -> Tensor:
        by_node = values.new_empty(*plan.host.start.shape, plan.host.width, values.shape[2])
        table = as_table(by_node)
        collect(*grid_for(len(table)), plan, values, overflow, plan.host.width, table)
        return by_node


BACKEND = Cuda("cuda")
