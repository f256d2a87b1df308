"""Searching for the likeliest labels. It knows tensors and callables, and no model."""

from .results import Hypothesis, Step
from .transducer_greedy import greedy

__all__ = ["Hypothesis", "Step", "greedy"]
