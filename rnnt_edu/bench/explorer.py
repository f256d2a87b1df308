"""The explorer on a long utterance: time, memory and the size of its page."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil  # type: ignore[import-untyped]  # Jupyter's kernel brings it
import torch

from .. import Inspection, inspect_ctc, inspect_rnnt, inspect_tdt
from .cases import DURATIONS

FRAMES, LABELS = 5000, 1000
CLASSES = {"rnnt": 29, "ctc": 8193, "tdt": 29}
"""A transducer's logits would take 164 GB with as many word pieces as CTC has here."""


def explorer_rows(explore: Callable[..., Any]) -> Iterator[dict[str, Any]]:
    """From `inspect_*` to a saved page, which has a picture, a spectrogram and 40 ms a frame."""
    T, U = FRAMES, LABELS
    for loss, V in CLASSES.items():
        # Large enough for the same kernels, so that loading them is not counted.
        _inspector(loss, 2000, 80, V)().best_path()
        seconds, memory, page = _measure(explore, _inspector(loss, T, U, V), T, V)
        yield {
            "loss": loss,
            "shape": [1, T, U, V],
            "seconds": seconds,
            "megabytes": memory / 1e6,
            "page_megabytes": page / 1e6,
        }


def _inspector(loss: str, T: int, U: int, V: int) -> Callable[[], Inspection]:
    generator = torch.Generator().manual_seed(0)
    shape = {"rnnt": (U + 1, V), "ctc": (V,), "tdt": (U + 1, V + len(DURATIONS))}[loss]
    logits = torch.randn(1, T, *shape, generator=generator)
    batch = logits, torch.randint(1, V, (1, U), generator=generator), [T], [U]
    if loss == "tdt":
        return lambda: inspect_tdt(*batch, blank=0, durations=DURATIONS)[0]
    return lambda: (inspect_ctc if loss == "ctc" else inspect_rnnt)(*batch, blank=0)[0]


def _measure(
    explore: Callable[..., Any], inspect: Callable[[], Inspection], T: int, V: int
) -> tuple[float, int, int]:
    options = {
        "vocabulary": [f"▁piece{v}" for v in range(V + len(DURATIONS))],
        "spectrogram": torch.rand(2 * T, 128),
        "audio": (torch.rand(640 * T) - 0.5, 16_000),
    }

    def page_bytes() -> int:
        widget = explore(inspect(), view="occupancy", **options)
        widget.close()
        with TemporaryDirectory() as folder:
            widget.save_html(path := Path(folder) / "page.html")
            return path.stat().st_size

    # The process's own size, since Numba and matplotlib allocate where no tracer sees.
    process, start = psutil.Process(), time.perf_counter()
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        page = thread.submit(page_bytes)
        while not page.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    return time.perf_counter() - start, peak - before, page.result()
