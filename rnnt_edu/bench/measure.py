"""Time, memory and error: forward and backward through the public function."""

import gc
import math
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .allocations import cpu_peak_bytes
from .failures import PeerError, blaming
from .sizes import checked_part
from .work import BESIDE, FLOOR, OURS, Setting, Work

MIN_ROUNDS = 5
TURN_SECONDS = 0.3
"""A quick contender repeats for this long in its turn, as it would in a training loop."""
LARGEST_COPY = 1 << 29
"""The floor's copy goes in pieces of up to this many bytes: far more than any cache holds."""


def forward_and_backward(work: Work, function: Callable[[], Tensor]) -> tuple[Tensor, ...]:
    """The loss, and its gradient for each input."""
    loss = function()
    return (loss.detach(), *torch.autograd.grad(loss, work.inputs)) if work.inputs else (loss,)


def share_inputs(work: Work, exact: Work) -> None:
    """Give `exact` the very numbers that `work` has, which scaling them may have rounded."""
    with torch.no_grad():
        for given, widened in zip(work.inputs, exact.inputs):
            widened.copy_(given)


def result_errors(work: Work, exact: Work) -> dict[str, float]:
    """For work with no gradient: each contender's largest relative error against our float64."""
    expected, errors = exact.contenders[OURS](), {}
    for name, function in work.contenders.items():
        with blaming(name):
            result = function()
            gaps = (result - expected).abs() / expected.abs().clamp(min=1)
            errors[name] = float(gaps.masked_fill(result == expected, 0).max())  # -inf may be right
            if not errors[name] < 1e-5:
                raise ValueError(f"{name} disagrees with {OURS} in float64, by {errors[name]:.2g}")
    return errors


def _is_near(loss: Tensor, exact: Tensor) -> bool:
    """Loose, because peers sum in float32 and drift on long utterances."""
    return bool(((loss == exact) | ((loss - exact).abs() <= 2 + 0.02 * exact.abs())).all())


def compare_losses(work: Work) -> None:
    """For a batch too large to widen: the contenders' losses must at least agree with ours."""
    losses = {}
    for name, function in work.contenders.items():
        with blaming(name):
            losses[name] = forward_and_backward(work, function)[0]
            if not _is_near(losses[name], losses[OURS]):
                raise ValueError(
                    f"on the whole batch, {name} gives a loss of {losses[name].sum():.6g}, and "
                    f"{OURS} {losses[OURS].sum():.6g}"
                )


def gradient_errors(work: Work, exact: Work) -> dict[str, float]:
    """Each contender's largest difference from our float64 gradient, relative to its largest entry.

    It refuses to go on to compare the speed of functions that compute different things.
    """
    share_inputs(work, exact)
    loss, *gradients = forward_and_backward(exact, exact.contenders[OURS])
    scales, errors = [x.abs().max().clamp(min=1) for x in gradients], {}
    for name, function in work.contenders.items():
        with blaming(name):
            other_loss, *others = forward_and_backward(work, function)
            gaps = [(a - b).abs_().max() / scale for a, b, scale in zip(others, gradients, scales)]
            errors[name] = float(torch.stack(gaps).max())  # unlike Python's max, it keeps NaN
            if not (errors[name] < 0.2 and _is_near(other_loss, loss)):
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


def wait_for(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def time_once(function: Callable[[], object], device: torch.device) -> float:
    wait_for(device)  # for earlier work, which is not this function's
    start = time.perf_counter()
    function()
    wait_for(device)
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
    """Copies that move as many bytes as two reads and one write of `size`."""
    turns = math.ceil(1.5 * size / LARGEST_COPY)
    source = torch.ones(3 * size // 8 // max(turns, 1), device=device)
    target = torch.ones_like(source)
    return lambda: [target.copy_(source) for _ in range(turns)]


def measure(prepare: Callable[[Setting], Work], setting: Setting, seconds: float) -> dict[str, Any]:
    """One row of the report. A peer that fails or disagrees is left out, with the reason."""
    left_out: dict[str, str] = {}
    while True:
        _free_memory(setting.device)
        try:
            row = _measure(lambda s: prepare(s).without(left_out), setting, seconds)
            return row | {"left_out": left_out}
        except PeerError as error:
            left_out[error.peer] = str(error)
            try:
                wait_for(setting.device)
            except RuntimeError:  # after a bad address, CUDA refuses this process all work
                raise ValueError(
                    f"{error.peer} left the GPU unusable ({error}); uninstall it and run this again"
                ) from error


def _free_memory(device: torch.device) -> None:
    """Or what an earlier batch held would crowd out the next."""
    if device.type == "cuda":
        gc.collect()
        torch.cuda.empty_cache()


def _measure(
    prepare: Callable[[Setting], Work], setting: Setting, seconds: float
) -> dict[str, Any]:
    sample, device = checked_part(setting), setting.device
    work = prepare(sample)
    errors = (gradient_errors if work.inputs else result_errors)(
        work, prepare(sample._replace(exact=True))
    )
    if sample != setting:
        del work
        _free_memory(device)
        work = prepare(setting)
        compare_losses(work)

    def run(name: str, function: Callable[[], Tensor]) -> None:
        with blaming(name):
            forward_and_backward(work, function)

    entrants = work.contenders | (work.baselines or {})
    timed: dict[str, Callable[[], object]] = {n: partial(run, n, f) for n, f in entrants.items()}
    memory = {name: peak_bytes(function, device) / 1e6 for name, function in timed.items()}
    if work.beside:
        timed[BESIDE] = partial(run, BESIDE, work.beside)
    if work.real_bytes:
        timed[FLOOR] = three_passes(work.real_bytes, device)
    times = median_seconds(timed, device, seconds)
    peers = [times[name] for name in entrants if name != OURS]
    return {
        "shape": list(setting.shape),
        "ragged": setting.ragged,
        "device": str(device),
        "dtype": setting.dtype_name,
        "milliseconds": {name: 1e3 * time for name, time in times.items()},
        "megabytes": memory,
        "gradient_error": errors,
        "checked_utterances": sample.shape.B,
        "speedup": min(peers) / times[OURS] if peers else None,
    }
