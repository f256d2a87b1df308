"""The joiner's hidden layer on the CPU, in one pass. torch takes four, and its tanh is slow."""

from typing import Any

from torch import Tensor

from ...lattice.cpu import as_array
from ...lattice.cpu.jit import helper, kernel
from ...lattice.cpu.maths import exp
from ...lattice.cpu.simd import LANES, load, store, where
from ...lattice.cpu.threads import Schedule, my_items, run

Array = Any


@helper
def tanh(x: Any) -> Any:
    small = exp(where(x < 0.0, x * 2.0, x * -2.0))
    return where(x < 0.0, small - 1.0, 1.0 - small) / (1.0 + small)


@kernel
def hidden_rows(
    by_frame: Array,
    by_row: Array,
    frames: Array,
    rows: Array,
    relu: bool,
    out: Array,
    schedule: Schedule,
) -> None:
    for i in my_items(schedule):
        heard, predicted, hidden = by_frame[frames[i]], by_row[rows[i]], out[i]
        for d in range(0, len(hidden), LANES):
            x = load(heard, d, 0.0) + load(predicted, d, 0.0)
            store(hidden, d, where(x < 0.0, 0.0, x) if relu else tanh(x))


def hidden_layer(
    by_frame: Tensor, by_row: Tensor, frames: Tensor, rows: Tensor, activation: str
) -> Tensor:
    """(N, D) activation(by_frame[frames] + by_row[rows])."""
    hidden = by_frame.new_empty(len(frames), by_frame.shape[1])
    args = *map(as_array, (by_frame, by_row, frames, rows)), activation == "relu", hidden.numpy()
    run(hidden_rows, *args, items=len(frames), work=hidden.numel())
    return hidden
