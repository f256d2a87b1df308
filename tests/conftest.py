import importlib.util
import os

import pytest
import torch
from hypothesis import HealthCheck, settings

from rnnt_edu.lattice import use_simulator

# Not `choose_device`: on a GPU, kernels that fail must fail their tests, and not be simulated.
if not torch.cuda.is_available():
    os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")
if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
    use_simulator()
ON_GPU = torch.cuda.is_available() and os.environ.get("NUMBA_ENABLE_CUDASIM") != "1"

# On a GPU server with no Jupyter or audio libraries, the losses' tests still run.
if not importlib.util.find_spec("anywidget"):
    collect_ignore = ["bench", "book", "classroom", "cli", "display", "speech"]
    collect_ignore += ["lattice/test_barriers.py"]  # it runs an assignment's checks

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not ON_GPU:
        pytest.skip("needs a CUDA device")


def pytest_itemcollected(item):
    """On a GPU, every test of the CUDA rung is a hardware test."""
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    if parameters.get("backend") == "cuda" and ON_GPU:
        item.add_marker("gpu")
