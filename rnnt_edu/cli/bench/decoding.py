"""`rnnt-edu bench --decoding`."""

import json
from collections.abc import Sequence

import torch

from ...bench.decoding import ROWS, decoding_rows
from ...bench.report import hardware
from ...bench.work import OURS

COLUMNS = "{:<40}{:<18}{:>10}{:>10}"


def print_rows(names: Sequence[str], seconds: float, *, as_json: bool) -> None:
    if unknown := set(names) - set(ROWS):
        raise ValueError(f"--decoding is {sorted(unknown)}; expected some of {list(ROWS)}")
    if not as_json:
        print(f"{hardware(torch.device('cpu'))}; median times\n")
        print(COLUMNS.format("search", "by", "ms", "/ ours"))
    for row in decoding_rows(names or list(ROWS), seconds):
        times = row["milliseconds"]
        lines = [
            COLUMNS.format(
                row["search"] * (by == OURS), by, f"{ms:,.2f}", f"{ms / times[OURS]:.1f}x"
            )
            for by, ms in times.items()
        ]
        lines += (f"  {note}" for note in row["notes"])
        print(json.dumps(row) if as_json else "\n".join(lines), flush=True)
