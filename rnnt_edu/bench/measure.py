"""Time, memory and error: forward and backward through the public function."""

import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .allocations import cpu_peak_bytes
from .work import BESIDE, FLOOR, OURS, Setting, Work

MIN_ROUNDS = 5
TURN_SECONDS = 0.3
"""A quick contender repeats for this long in its turn, as it would in a training loop."""


def forward_and_backward(work: Work, function: Callable[[], Tensor]) -> tuple[Tensor, ...]:
    """The loss, and its gradient for each input."""
    loss = function()
    return (loss.detach(), *torch.autograd.grad(loss, work.inputs)) if work.inputs else (loss,)


def result_errors(work: Work, exact: Work) -> dict[str, float]:
    """For work with no gradient: each contender's largest relative error against our float64."""
    expected, errors = exact.contenders[OURS](), {}
    for name, function in work.contenders.items():
        result = function()
        gaps = (result - expected).abs() / expected.abs().clamp(min=1)
        errors[name] = float(gaps.masked_fill(result == expected, 0).max())  # -inf may be right
        if not errors[name] < 1e-5:
            raise ValueError(f"{name} disagrees with {OURS} in float64, by {errors[name]:.2g}")
    return errors


def gradient_errors(work: Work, exact: Work) -> dict[str, float]:
    """Each contender's largest difference from our float64 gradient, relative to its largest entry.

    It refuses to go on to compare the speed of functions that compute different things.
    """
    loss, *gradients = forward_and_backward(exact, exact.contenders[OURS])
    errors = {}
    for name, function in work.contenders.items():
        other_loss, *others = forward_and_backward(work, function)
        pairs = zip(others, gradients)
        errors[name] = max(
            float((a - b).abs().max() / b.abs().max().clamp(min=1)) for a, b in pairs
        )
        # Loose, because peers sum in float32 and drift on long utterances.
        if not (errors[name] < 0.2 and abs(other_loss - loss) <= 2 + 0.02 * abs(loss)):
            raise ValueError(
                f"{name} disagrees with {OURS} in float64: the losses are {other_loss:.6g} and "
                f"{loss:.6g}, and the gradients differ by {errors[name]:.2g}"
            )
    return errors


def peak_bytes(function: Callable[[], object], device: torch.device) -> int:
    """The most memory that a call holds at once, beyond its inputs."""
    if device.type != "cuda":
        return cpu_peak_bytes(function)
    torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device)
    function()
    return torch.cuda.max_memory_allocated(device) - before


def time_once(function: Callable[[], object], device: torch.device) -> float:
    start = time.perf_counter()
    function()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter() - start


def median_seconds(
    functions: Mapping[str, Callable[[], object]], device: torch.device, seconds: float
) -> dict[str, float]:
    """Each function's median time, over rounds in which all of them take a turn."""
    times: dict[str, list[float]] = {name: [] for name in functions}
    for function in functions.values():
        time_once(function, device)
    rounds, deadline = 0, time.perf_counter() + seconds
    while rounds < MIN_ROUNDS or time.perf_counter() < deadline:
        for name, function in functions.items():
            turn_ends = time.perf_counter() + min(TURN_SECONDS, seconds / MIN_ROUNDS)
            times[name].append(time_once(function, device))
            while time.perf_counter() < turn_ends:
                times[name].append(time_once(function, device))
        rounds += 1
    return {name: statistics.median(samples) for name, samples in times.items()}


def three_passes(size: int, device: torch.device) -> Callable[[], object]:
    """A copy that moves as many bytes as two reads and one write of `size`."""
    source = torch.ones(3 * size // 8, device=device)
    return partial(torch.ones_like(source).copy_, source)


def measure(prepare: Callable[[Setting], Work], setting: Setting, seconds: float) -> dict[str, Any]:
    """One row of the report."""
    work, device = prepare(setting), setting.device
    errors = (gradient_errors if work.inputs else result_errors)(
        work, prepare(setting._replace(exact=True))
    )
    timed: dict[str, Callable[[], object]]
    entrants = work.contenders | (work.baselines or {})
    timed = {name: partial(forward_and_backward, work, f) for name, f in entrants.items()}
    memory = {name: peak_bytes(function, device) / 1e6 for name, function in timed.items()}
    if work.beside:
        timed[BESIDE] = partial(forward_and_backward, work, work.beside)
    if work.real_bytes:
        timed[FLOOR] = three_passes(work.real_bytes, device)
    times = median_seconds(timed, device, seconds)
    peers = [times[name] for name in entrants if name != OURS]
    return {
        "shape": list(setting.shape),
        "ragged": setting.ragged,
        "device": str(device),
        "dtype": str(setting.dtype).removeprefix("torch."),
        "milliseconds": {name: 1e3 * time for name, time in times.items()},
        "megabytes": memory,
        "gradient_error": errors,
        "speedup": min(peers) / times[OURS] if peers else None,
    }
