"""`rnnt-edu bench --explorer`."""

import json

from ...bench.explorer import explorer_rows
from ...display import explore

COLUMNS = "{:<8}{:<20}{:>10}{:>10}{:>10}"


def print_rows(*, as_json: bool) -> None:
    if not as_json:
        print("From the logits to a saved page: one run's time, and peak memory beyond the logits.")
        print(COLUMNS.format("loss", "B,T,U,V", "seconds", "MB", "page, MB"))
    for row in explorer_rows(explore):
        figures = (f"{row[name]:,.1f}" for name in ("seconds", "megabytes", "page_megabytes"))
        line = COLUMNS.format(row["loss"], ",".join(map(str, row["shape"])), *figures)
        print(json.dumps(row) if as_json else line, flush=True)
