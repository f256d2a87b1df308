"""Joining the processes that `torchrun` starts. Without it, there is one process, of rank 0."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import distributed

Value = TypeVar("Value")


@contextmanager
def process_group() -> Iterator[int]:
    """Give this process's rank. Inside the block, `train` shares each batch among the processes."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield 0
        return
    neighbours, gpus = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
    if 0 < gpus < neighbours:
        raise ValueError(f"torchrun started {neighbours} processes; expected one a GPU, so {gpus}")
    if gpus:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    elif neighbours == int(os.environ["WORLD_SIZE"]) and sys.platform != "win32":
        # Processes on one machine have no reason to listen on its network.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    distributed.init_process_group("nccl" if gpus else "gloo")
    try:
        yield distributed.get_rank()
    finally:
        distributed.destroy_process_group()


def anyone(says: bool, device: torch.device) -> bool:
    """Whether any of the processes says so. All must ask, and all get the same answer."""
    if rank_and_count()[1] == 1:
        return says
    distributed.all_reduce(votes := torch.tensor(float(says), device=device))
    return bool(votes)


def agreed(value: Value) -> Value:
    """The first process's `value`, for results that rounding could make differ."""
    values = [value]
    if rank_and_count()[1] > 1:
        distributed.broadcast_object_list(values)
    return values[0]


def rank_and_count() -> tuple[int, int]:
    """Which process this is, and how many there are."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1
