"""The measured peak memory of a joiner and its loss, which `memory.py` estimates."""

from collections.abc import Callable, Iterable

import torch

from .. import fused_rnnt_loss, gather_band, prune_band, pruned_loss, rnnt_loss, simple_loss
from .measure import peak_bytes

METHODS = ("full", "pruned", "fused")


def training_steps(
    B: int, T: int, U: int, V: int, D: int, W: int, device: torch.device, dtype: torch.dtype
) -> dict[str, Callable[[], None]]:
    """For each of `METHODS`, one step forwards and backwards, as chapter 16 writes it.

    With f and g at zero, all paths are equally likely, so the fused loss can skip few nodes.
    """
    f, g = (
        torch.zeros(B, n, D, device=device, dtype=dtype, requires_grad=True) for n in (T, U + 1)
    )
    output, to_am, to_lm = (torch.nn.Linear(D, V, device=device, dtype=dtype) for _ in range(3))
    text = torch.randint(1, V, (B, U), device=device), [T] * B, [U] * B

    def full() -> None:
        rnnt_loss(output((f[:, :, None] + g[:, None]).tanh_()), *text, blank=0).backward()

    def pruned() -> None:
        simple, flow = simple_loss(to_am(f), to_lm(g), *text, blank=0)
        band = prune_band(flow, *text[1:], width=W)
        h = torch.add(*gather_band(f, g, band)).tanh_()
        (simple + pruned_loss(output(h), *text, band=band, blank=0)).backward()

    def fused() -> None:
        fused_rnnt_loss(f, g, output.weight, output.bias, *text, blank=0).backward()

    return {"full": full, "pruned": pruned, "fused": fused}


def measure_bytes(
    B: int,
    T: int,
    U: int,
    V: int,
    D: int,
    W: int,
    *,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
    methods: Iterable[str] = METHODS,
) -> dict[str, int]:
    """Each method's peak in its second step, beyond the inputs, the weights and their `.grad`."""
    device = torch.device(device)
    steps, peaks = training_steps(B, T, U, V, D, W, device, dtype), {}
    for method in methods:
        steps[method]()  # compiles the kernels, and makes each `.grad`
        peaks[method] = peak_bytes(steps[method], device)
    return peaks
