"""Refusing a shape that cannot fit, before anything is allocated."""

import os

import torch

from .work import Shape

BYTES_PER_NUMBER = 32
"""The bytes that a row holds for each number of its largest input: the input and its gradient
in float32 and again in float64, and their difference. A peer needs more."""


def by_node(shape: Shape) -> int:
    """The numbers in a transducer's logits."""
    return shape.B * shape.T * (shape.U + 1) * shape.V


def by_frame(shape: Shape) -> int:
    return shape.B * shape.T * shape.V


def by_label(shape: Shape) -> int:
    return shape.B * shape.U * shape.V


def with_table(shape: Shape) -> int:
    """For a loss that holds a row for each frame and label, and a number or two for each node."""
    return by_frame(shape) + by_label(shape) + shape.B * shape.T * shape.U


def memory_of(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    if os.name == "nt":
        import psutil  # type: ignore[import-untyped]  # Jupyter's kernel brings it

        return psutil.virtual_memory().total
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def refuse_too_large(loss: str, shape: Shape, numbers: int, device: torch.device) -> None:
    if (needed := BYTES_PER_NUMBER * numbers) > (memory := memory_of(device)):
        raise ValueError(
            f"{loss} at --shape {shape} needs at least {needed / 1e9:,.0f} GB to check and time "
            f"it, and {device} has {memory / 1e9:,.0f} GB; choose a smaller shape or another --loss"
        )
