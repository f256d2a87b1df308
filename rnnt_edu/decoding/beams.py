"""What the beam searches share."""

import math
from collections.abc import Mapping
from typing import Any

from .results import Labels

# Label prefixes, each with the log of the summed probability of the paths found that spell it.
Beam = dict[Labels, float]


def best(beam: Beam, width: int) -> Beam:
    """The `width` likeliest prefixes, in order, leaving out any that are impossible."""
    ranked = sorted(beam.items(), key=lambda item: item[1], reverse=True)
    return {prefix: score for prefix, score in ranked[:width] if score > -math.inf}


def floor(beam: Mapping[Any, float], width: int) -> float:
    """The score that a newcomer must beat to be among the best `width`."""
    return sorted(beam.values())[-width] if len(beam) >= width else -math.inf
