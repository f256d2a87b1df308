"""Timings of what surrounds the losses: decoding, alignment, inspection and the explorer."""

from collections.abc import Callable
from typing import Any, cast

import torch

from .. import Inspection, inspect_rnnt, speech
from ..examples import random_batch
from .measure import median_seconds


def time_tools(seconds: float, explore: Callable[[Inspection], Any]) -> dict[str, float]:
    """Milliseconds on the CPU for each tool. `explore` makes the explorer's widget."""
    model = cast(speech.Transducer, speech.pretrained("rnnt"))
    utterances = speech.DigitStrings().held_out[:20]
    large = random_batch(1, 500, 100, 29)

    def on_speech(tool: Callable[..., object]) -> Callable[[], object]:
        return lambda: [tool(features, text) for features, text, _ in utterances]

    tools: dict[str, Callable[[], object]] = {
        "greedy search, 20 strings": on_speech(lambda x, _: speech.greedy_search(model, x)),
        "beam search, 20 strings": on_speech(lambda x, _: speech.beam_search(model, x)),
        "forced alignment, 20 strings": on_speech(lambda x, y: speech.force_align(model, x, y)),
        "best path, T=500 U=100": lambda: inspect_rnnt(*large, blank=0)[0].best_path(),
        "explorer, T=500 U=100": lambda: explore(inspect_rnnt(*large, blank=0)[0]).close(),
    }
    times = median_seconds(tools, torch.device("cpu"), seconds)
    return {name: 1e3 * time for name, time in times.items()}
