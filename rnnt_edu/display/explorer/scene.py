"""An `Inspection` as the numbers that the explorer's script reads (lattice.js)."""

from collections.abc import Collection
from typing import Any

import numpy as np
import torch

from ...lattice import Inspection, Path
from ..drawing.diagram import Diagram, all_paths, as_spectrogram, bend
from ..style import SPECTROGRAM_MAP
from ..widget import pack

MOST_THROUGH_ARCS = 150
"""The "through" view holds a whole lattice for each arc, so its size is the square of this."""
MOST_THUMBNAILS = 200


def scene(diagram: Diagram, views: Collection[str], samples: int) -> dict[str, Any]:
    inspection = diagram.inspection
    arrays = {
        "drawn": pack(diagram.drawn, "uint8"),
        "weights": pack(diagram.weights),
        "arcOccupancy": pack(inspection.arc_occupancy),
        "nodeOccupancy": pack(inspection.node_occupancy),
        # These reach the thousands, where float32 would lose the decimals on show.
        "alpha": pack(inspection.alpha, "float64"),
        "beta": pack(inspection.beta, "float64"),
        "totals": pack([inspection.log_likelihood], "float64"),  # JSON cannot hold -inf
    }
    listed = "through" in views and inspection.path_count <= MOST_THUMBNAILS
    return {
        "frames": inspection.frames,
        "top": inspection.top,
        "skew": inspection.skew,
        "endRows": inspection.end_rows,
        "pathCount": _count(inspection.path_count),
        "kinds": [
            {"dt": arc.dt, "du": arc.du, "bend": bend(arc), "timed": arc.duration_class is not None}
            for arc in inspection.arcs
        ],
        "tokens": [[token._asdict() for token in row] for row in diagram.tokens],
        "rowLabels": [label._asdict() for label in diagram.row_labels],
        "rowTitle": diagram.row_title,
        "arrays": arrays,
        "paths": _best_and_samples(inspection, samples if "paths" in views else 0),
        "everyPath": [_path(inspection, p) for p in all_paths(inspection)] if listed else [],
        "through": _through(diagram) if "through" in views else {},
    }


def strip_image(spectrogram: Any) -> dict[str, Any]:
    """RGBA bytes, with the lowest frequency in the bottom row."""
    return pack(SPECTROGRAM_MAP(as_spectrogram(spectrogram)[::-1], bytes=True), "uint8")


def _count(n: int) -> str:
    digits = str(n)
    return f"{n:,}" if len(digits) <= 12 else f"{digits[0]}.{digits[1:3]}e{len(digits) - 1}"


def _arc_index(inspection: Inspection, t: int, u: int, k: int) -> int:
    return (t * (inspection.top + 1) + u) * len(inspection.arcs) + k


def _path(inspection: Inspection, path: Path) -> dict[str, Any]:
    arcs = [_arc_index(inspection, step.t, step.u, step.arc) for step in path.steps]
    return {"arcs": arcs, "logP": path.log_prob}


def _best_and_samples(inspection: Inspection, samples: int) -> list[dict[str, Any]]:
    if inspection.log_likelihood == -np.inf:
        return []
    # A generator of its own, so that looking at a model does not change how it trains.
    drawn = inspection.sample(samples, torch.Generator().manual_seed(0))
    return [_path(inspection, path) for path in [inspection.best_path(), *drawn]]


def _through(diagram: Diagram) -> dict[str, Any]:
    found = {}
    for arc in diagram.arcs:
        only = diagram.inspection.through(*arc)
        if only.path_count:
            found[str(_arc_index(only, *arc))] = {
                "flow": pack(only.arc_occupancy),
                "count": _count(only.path_count),
                "logP": only.log_likelihood,
            }
    return found
