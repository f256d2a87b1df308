"""The CUDA kernels against float64 on the CPU, on small ragged batches of the benchmark's rows.

The reference is the wavefront rung, which shares no kernel with them and needs no compiling.
A kernel is compiled for each dtype and size of team, in about a second. So every row is checked in
every dtype with the largest teams, and only the rows that differ there at the other sizes.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from ... import describe_rnnt, fused_rnnt_loss, rnnt_loss
from ...lattice import align
from ..cases import CASES
from ..fused import draw
from ..inputs import batch_for, summed
from ..measure import forward_and_backward, share_inputs, wait_for
from ..work import OURS, Setting, Shape, Work

DTYPES = torch.float32, torch.float16, torch.bfloat16, torch.float64
JOINER_WIDTH = 77
"""Not a whole number of chunks."""
STALL_CYCLES = 200_000_000
"""How long the default stream is kept busy: far longer than a check's own work takes."""


def label_frames(setting: Setting) -> Work:
    """`align`'s frames, for RNN-T. In 16 bits, CTC's paths can tie."""
    B, T, U, V = setting.shape
    batch = batch_for(setting, B, T, U + 1, V)
    lattice = describe_rnnt(*batch, blank=0)
    return Work((), {OURS: lambda: align(lattice, batch.logits, backend=setting.backend).first})


def clamped(setting: Setting) -> Work:
    B, T, U, V = setting.shape
    batch = batch_for(setting, B, T, U + 1, V)
    return Work((batch.logits,), {OURS: partial(rnnt_loss, *batch, clamp=0.1, **summed(setting))})


def activated(setting: Setting, activation: str) -> Work:
    problem = draw(setting)
    return Work(problem.inputs, {OURS: problem.ours(fused_rnnt_loss, activation=activation)})


WORKS = {name: case.prepare for name, case in CASES.items() if case.by_default}
# These compile kernels that no row of the benchmark does.
WORKS |= {"align-frames": label_frames, "rnnt-clamped": clamped}
WORKS |= {f"fused-{f}": partial(activated, activation=f) for f in ("relu", "gelu", "sigmoid")}


class Group(NamedTuple):
    shape: Shape
    names: tuple[str, ...] = tuple(WORKS)
    dtypes: tuple[torch.dtype, ...] = DTYPES
    side_stream: bool = False


GROUPS = [
    # A warp for each row of several tiles, which starts anywhere in a chunk. Blocks of rows.
    Group(Shape(3, 13, 5, 1031)),
    Group(Shape(3, 13, 5, 1031), dtypes=(torch.float32,), side_stream=True),
    # Teams of two and of eight, which share a warp with idle ones. Fronts of two warps.
    Group(Shape(3, 50, 35, 7), ("rnnt", "multiblank", "ce")),
    Group(Shape(3, 50, 35, 29), ("rnnt", "tdt", "ce", "fused")),
    # Fronts wider than a block, and for multi-blank a ring too large for shared memory.
    Group(Shape(2, 640, 520, 7), ("rnnt", "ctc", "multiblank", "align"), (torch.float32,)),
]


class Check(NamedTuple):
    name: str
    setting: Setting
    side_stream: bool

    def __str__(self) -> str:
        where = ", on a side stream" * self.side_stream
        return f"{self.name} at {self.setting.shape} in {self.setting.dtype_name}{where}"

    @property
    def has_products(self) -> bool:
        """Whether it multiplies matrices in the inputs' own dtype."""
        return self.name.startswith("fused")


def all_checks(device: torch.device) -> list[Check]:
    common = Setting(Shape(0, 0, 0, 0), device, ragged=True, backend="cuda")
    return [
        Check(name, common._replace(shape=shape, dtype=dtype, joiner_width=JOINER_WIDTH), side)
        for shape, names, dtypes, side in GROUPS
        for dtype in dtypes
        for name in names
    ]


@contextmanager
def side_stream(device: torch.device) -> Iterator[None]:
    """The default stream is stalled, so a kernel that went there would run too late."""
    wait_for(device)
    torch.cuda._sleep(STALL_CYCLES)
    with torch.cuda.stream(torch.cuda.Stream(device)):
        yield
    wait_for(device)


def verify(check: Check) -> None:
    """Raise AssertionError if the result, or any number of a gradient, is wrong."""
    prepare, setting = WORKS[check.name], check.setting
    work = prepare(setting)
    exact = prepare(setting._replace(device=torch.device("cpu"), exact=True, backend="wavefront"))
    share_inputs(work, exact)
    expected = forward_and_backward(exact, exact.contenders[OURS])
    with side_stream(setting.device) if check.side_stream else nullcontext():
        results = [x.cpu() for x in forward_and_backward(work, work.contenders[OURS])]
    names = ["the result", *(f"the gradient of input {i}" for i in range(len(work.inputs)))]
    for name, result, right in zip(names, results, expected):
        _compare(check, name, result, right)


def _compare(check: Check, name: str, result: Tensor, right: Tensor) -> None:
    """Most rows work in float32 or better, and round once. The others round on the way too."""
    dtype, rounds_inside = check.setting.dtype, check.has_products or check.name == "cif"
    _, T, U, _ = check.setting.shape
    arithmetic = (1e-11 if dtype == torch.float64 else 5e-6) * (T + U) ** 0.5
    rounding = 4 * torch.finfo(result.dtype).eps if result.is_floating_point() else 0.0
    spread = arithmetic + 4 * torch.finfo(dtype).eps * rounds_inside
    result, right = result.double(), right.double()
    scale = float(right.nan_to_num(0, 0, 0).abs().max().clamp(min=1))
    wrong = ~torch.isclose(result, right, rtol=rounding, atol=spread * scale)
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        where = f"is wrong in {int(wrong.sum()):,} of {wrong.numel():,} numbers; at {list(at)} it "
        raise AssertionError(
            f"{name} {where if at else ''}is {result[at]:.8g}, and float64 on the CPU gives "
            f"{right[at]:.8g}"
        )
