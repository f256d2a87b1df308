"""What a benchmark is: a shape, some inputs, and several ways to compute one loss from them."""

import importlib
from collections.abc import Callable, Container
from types import ModuleType
from typing import NamedTuple

import torch
from torch import Tensor

OURS, BESIDE, FLOOR = "rnnt_edu", "our rnnt", "memory floor"
PEERS = ("fast_rnnt", "torchaudio")


class Shape(NamedTuple):
    B: int
    T: int
    U: int
    V: int

    def __str__(self) -> str:
        return ",".join(map(str, self))


class Setting(NamedTuple):
    shape: Shape
    device: torch.device
    dtype: torch.dtype = torch.float32
    ragged: bool = False
    exact: bool = False
    """Widen the same inputs to float64, to measure errors against."""
    backend: str = "auto"
    shortest: tuple[int, int] | None = None
    """The fewest frames and labels. It makes the batch ragged, in place of half of T and U."""
    joiner_width: int = 0
    """The fused losses' D, if it is not the standard one for the device."""

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")


class Work(NamedTuple):
    inputs: tuple[Tensor, ...]
    """The tensors whose gradients are wanted. With none, the work has no backward pass."""
    contenders: dict[str, Callable[[], Tensor]]
    """Each gives the loss summed over the batch, or with no inputs any result. Ours comes first."""
    real_bytes: int = 0
    """The size of the inputs without padding, or 0 where memory is not what limits speed."""
    beside: Callable[[], Tensor] | None = None
    """For a loss that has no peer: our RNN-T loss on the same logits, to time beside it."""
    baselines: dict[str, Callable[[], Tensor]] | None = None
    """Peers at the nearest loss that they have: timed and weighed, but not checked against ours."""

    def without(self, peers: Container[str]) -> "Work":
        contenders, baselines = (
            {name: function for name, function in group.items() if name not in peers}
            for group in (self.contenders, self.baselines or {})
        )
        return self._replace(contenders=contenders, baselines=baselines)


def find_peer(name: str) -> ModuleType | None:
    """The library, if it is installed and its compiled part loads beside this torch."""
    try:
        return importlib.import_module(name)
    except (ImportError, OSError, RuntimeError):  # the last, if it was built for another CUDA
        return None
