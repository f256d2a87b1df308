"""The calculator's estimates against measured peaks, at every corner of its sliders.

A corner that is too large or too slow is measured on a scale model: the largest affordable sizes at
which each part of the estimate has about the same share.

RNNT_EDU_HUGE=1 measures more at full size.
"""

import functools
import os
import random
from itertools import combinations, product

import numpy as np
import pytest
import torch

from rnnt_edu.bench.allocations import cpu_peak_bytes
from rnnt_edu.bench.memory import estimate_bytes
from rnnt_edu.bench.peaks import METHODS, measure_bytes
from rnnt_edu.display.calculator import SLIDERS

STOPS = [stops for _, stops in SLIDERS.values()]
CORNERS = list(product(*((stops[0], stops[-1]) for stops in STOPS)))
MOST_BYTES, MOST_WORK = (4e9, 1e12) if os.environ.get("RNNT_EDU_HUGE") else (3e8, 1e10)
CLOSE = 1.1
"""The widget says that estimates within this ratio are too close to rank."""


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def estimate(sizes, method, dtype="float32"):
    return np.array(list(estimate_bytes(*sizes, f"{dtype}, CPU")[method].values()))


@functools.cache
def measure(sizes, method, dtype="float32"):
    options = {"dtype": getattr(torch, dtype), "methods": [method]}
    if estimate(sizes, method).sum() < 1e6:  # a first profile makes Python allocate 20 kB
        measure_bytes(*sizes, **options)
    return measure_bytes(*sizes, **options)[method]


def work(sizes, method):
    """Roughly, the operations in a step."""
    B, T, U, V, D, W = sizes
    joined = min(max(W, U / T + 2), U + 1) + 1 + U / T if method == "pruned" else U + 1
    return B * T * (3 * joined * (V + 30) * (D + 40) + (U + 1) * (3 * V + 2000))


def affordable(sizes, method):
    return estimate(sizes, method).sum() < MOST_BYTES and work(sizes, method) < MOST_WORK


def shares(sizes, method):
    parts = estimate(sizes, method)
    return parts / parts.sum()


@functools.cache
def candidates(method):
    """Affordable settings of the sliders, the largest first, and their shares."""
    rng = random.Random(0)
    drawn = {
        tuple(rng.choice(stops[: rng.randint(1, len(stops))]) for stops in STOPS)
        for _ in range(4000)
    }
    found = sorted((-estimate(x, method).sum(), x) for x in drawn if affordable(x, method))
    return [(sizes, shares(sizes, method)) for _, sizes in found]


def scale_model(corner, method):
    if affordable(corner, method):
        return corner
    wanted = shares(corner, method)
    distances = [(max(abs(own - wanted).max(), 0.05), x) for x, own in candidates(method)]
    distance, sizes = min(distances, key=lambda pair: pair[0])
    assert distance < 0.2
    return sizes


def assert_ranked(sizes, dtype="float32"):
    for pair in combinations(METHODS, 2):
        less, more = sorted(pair, key=lambda method: estimate(sizes, method, dtype).sum())
        apart = estimate(sizes, more, dtype).sum() >= CLOSE * estimate(sizes, less, dtype).sum()
        if apart and affordable(sizes, less) and affordable(sizes, more):
            assert measure(sizes, less, dtype) < measure(sizes, more, dtype)


def assert_close(sizes, method, dtype="float32"):
    """The book promises a quarter. Ranking needs better, and so does scaling up."""
    estimated = estimate(sizes, method, dtype).sum()
    assert estimated == pytest.approx(measure(sizes, method, dtype), rel=0.1), (sizes, method)


@pytest.mark.slow
@pytest.mark.parametrize("corner", CORNERS, ids=str)
def test_corner(corner):
    for method in METHODS:
        assert_close(scale_model(corner, method), method)
    assert_ranked(corner)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_between_the_corners(seed):
    rng, dtype = random.Random(seed), ("float32", "float64")[seed % 2]
    draws = iter(lambda: tuple(map(rng.choice, STOPS)), None)
    sizes = next(x for x in draws if all(affordable(x, method) for method in METHODS))
    for method in METHODS:
        assert_close(sizes, method, dtype)
    assert_ranked(sizes, dtype)


@pytest.mark.slow
def test_pruning_needs_least_for_a_few_short_utterances():
    sizes = 4, 100, 20, 29, 64, 5
    for method in "pruned", "fused":
        assert_close(sizes, method)
    assert measure(sizes, "pruned") < measure(sizes, "fused")
    assert estimate(sizes, "pruned").sum() < estimate(sizes, "fused").sum()


def test_peaks_at_different_moments_are_not_added():
    def in_turn():
        np.ones(1_000_000)
        torch.ones(1_000_000)

    def together():
        return np.ones(1_000_000), torch.ones(1_000_000)

    assert cpu_peak_bytes(in_turn) == pytest.approx(8e6, rel=0.01)
    assert cpu_peak_bytes(together) == pytest.approx(12e6, rel=0.01)
