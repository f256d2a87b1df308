"""The report as Markdown, in the form that the performance page takes."""

import platform
from dataclasses import dataclass, field
from importlib import metadata

import torch
from torch.utils import collect_env

from ..report import Row, hardware, peer_versions
from ..sizes import memory_of
from ..work import FLOOR, OURS
from .targets import Timing, verdicts

HEADING = """\
Times are medians in milliseconds, forward and backward. MB is the peak beyond the inputs. The error
is the gradient's, against float64, and a large batch is cut to a few utterances to measure it.

| `--loss` | B,T,U,V | dtype | Ours | Floor | Peers | MB, ours | Error | Targets |
|---|---|---|--:|--:|---|--:|--:|---|"""


def machine(device: torch.device) -> str:
    """The card, its driver and the libraries."""
    driver = collect_env.get_nvidia_driver_version(collect_env.run) or "unknown"
    packages = (f"{name} {_version(name)}" for name in ("numba", "numba-cuda", "rnnt_edu"))
    return (
        f"{hardware(device)}, {memory_of(device) / 2**30:.0f} GiB, driver {driver}. "
        f"{platform.system()}, Python {platform.python_version()}, torch {torch.__version__} "
        f"(CUDA {torch.version.cuda}), {', '.join([*packages, *peer_versions()])}."
    )


def _version(package: str) -> str:
    return next((found.version for found in metadata.distributions(name=package)), "not installed")


@dataclass
class Page:
    """What has been found so far, which can be printed at any moment."""

    card: str
    machine: str
    checks: int
    passed: int = 0
    rows: list[tuple[Timing, Row]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        checked = f"{self.passed} of {self.checks} checks against float64 on the CPU passed."
        table = [HEADING, *(self._line(*pair) for pair in self.rows)] if self.rows else []
        notes = [*(note for pair in self.rows for note in _notes(*pair)), *self.notes]
        parts = self.machine, checked, "\n".join(table), "\n".join(f"- {note}" for note in notes)
        return "\n\n".join(filter(None, parts))

    def _line(self, timing: Timing, row: Row) -> str:
        times = {name: f"{time:,.2f}" for name, time in row["milliseconds"].items()}
        ours, floor, (B, T, U, V) = times.pop(OURS), times.pop(FLOOR, ""), timing.shape
        shortest = timing.shortest
        cells = [
            f"`{timing.loss}`",
            f"{B},{shortest[0]}–{T},{shortest[1]}–{U},{V}" if shortest else str(timing.shape),
            row["dtype"],
            ours,
            floor,
            "; ".join(f"{name} {time}" for name, time in times.items()),
            f"{row['megabytes'][OURS]:,.0f}",
            f"{row['gradient_error'][OURS]:.0e}",
            "; ".join(verdicts(timing, row, self.card)),
        ]
        return f"| {' | '.join(cells)} |"


def _notes(timing: Timing, row: Row) -> list[str]:
    return [f"{peer} is left out of {timing}: {why}." for peer, why in row["left_out"].items()]
