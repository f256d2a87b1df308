"""Applies to the chapters, when nbval runs them as tests."""

from typing import Any


def pytest_collectstart(collector: Any) -> None:
    # A widget's output holds a script, and a stored chapter only its picture.
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("application/javascript",)
