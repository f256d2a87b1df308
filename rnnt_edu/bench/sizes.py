"""The least bytes that a row of the benchmark holds, so that a shape can be refused in advance."""

import os

import torch

from .inputs import find_k2, find_torchaudio
from .work import Setting

CHECKED = 32
"""For each number of an input: it and its gradient, again in float64, and the difference."""
CHECKED_ON_GPU = 1 << 27
"""About the most logits whose error a GPU measures. It has little memory, and slow float64."""


def checked_part(setting: Setting) -> Setting:
    """The batch on which errors are measured: on a GPU, a large one has fewer utterances."""
    B, T, U, V = setting.shape
    if setting.device.type == "cuda":
        B = max(1, min(B, CHECKED_ON_GPU // (T * (U + 1) * V)))
    return setting._replace(shape=setting.shape._replace(B=B))


def by_node(setting: Setting) -> int:
    B, T, U, V = setting.shape
    return CHECKED * B * T * (U + 1) * V


def by_label(setting: Setting) -> int:
    B, _, U, V = setting.shape
    return CHECKED * B * U * V


def with_table(setting: Setting) -> int:
    """A row of input for each frame or label, and a few numbers for each node."""
    B, T, U, V = setting.shape
    return CHECKED * B * (max(T, U) * V + T * U)


def built_logits(setting: Setting) -> int:
    """The same, beside the logits of every node and their gradient."""
    B, T, U, V = setting.shape
    return with_table(setting) + 8 * B * T * (U + 1) * V


def with_joiner(setting: Setting) -> int:
    """Only the peers hold every node's logits and hidden layer, which has at least 512 units."""
    B, T, U, V = setting.shape
    ours = with_table(setting._replace(shape=setting.shape._replace(V=512))) + CHECKED * 512 * V
    has_peer = find_k2(setting) or find_torchaudio(setting)
    return ours + (2 * setting.dtype.itemsize * B * T * (U + 1) * (V + 512) if has_peer else 0)


def alignment(setting: Setting) -> int:
    """Logits, again in float64, and the checkpoints of the sweep."""
    B, T, U, V = setting.shape
    return B * (12 * T * V + 16 * round((T * U) ** (2 / 3)))


def memory_of(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    if os.name == "nt":
        import psutil  # type: ignore[import-untyped]  # Jupyter's kernel brings it

        return psutil.virtual_memory().total
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def shortfall(loss: str, setting: Setting, needed: int) -> str | None:
    """Why the row cannot run on this device, if it cannot."""
    if needed <= (memory := memory_of(setting.device)):
        return None
    return (
        f"{loss} at {setting.shape} needs at least {needed / 1e9:,.0f} GB to check and time it, "
        f"and the {setting.device.type} device has {memory / 1e9:,.0f} GB"
    )
