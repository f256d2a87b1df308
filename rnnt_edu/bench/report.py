"""The benchmark's results as a table."""

import platform
from typing import Any

import torch

from .work import OURS, PEERS, find_peer

Row = dict[str, Any]
COLUMNS = "{:<18}{:<20}{:<14}{:>10}{:>10}{:>10}{:>9}"


def hardware(device: torch.device) -> str:
    cpu = f"{platform.machine()} CPU, {torch.get_num_threads()} threads"
    return torch.cuda.get_device_name(device) if device.type == "cuda" else cpu


def peer_versions() -> list[str]:
    return [f"{name} {getattr(find_peer(name), '__version__', 'not found')}" for name in PEERS]


def heading(device: torch.device) -> str:
    return (
        f"{hardware(device)}; torch {torch.__version__}; {'; '.join(peer_versions())}\n"
        "Forward and backward: median time, peak memory, and the gradient's error against float64."
        "\nAlignment has no backward pass, and its error is that of the best path's score.\n\n"
        + COLUMNS.format("loss", "B,T,U,V", "by", "ms", "/ ours", "MB", "error")
    )


def title(row: Row) -> tuple[str, str]:
    return row["loss"], ",".join(map(str, row["shape"]))


def table_rows(row: Row) -> str:
    lines, times = [], row["milliseconds"]
    for name, time in times.items():
        cells = [f"{time:,.2f}", f"{time / times[OURS]:.2f}x", "", ""]
        if name in row["megabytes"]:
            cells[2] = f"{row['megabytes'][name]:,.1f}"
        if name in row["gradient_error"]:
            cells[3] = f"{row['gradient_error'][name]:.0e}"
        lines.append(COLUMNS.format(*(title(row) if name == OURS else ("", "")), name, *cells))
    lines += (f"  {name} is left out: {why}" for name, why in row["left_out"].items())
    return "\n".join(line.rstrip() for line in lines)
