"""Installing the wheel on Colab, whose pages and GPU libraries depend on its own packages.

Each chapter's first cell reads this file out of the wheel and runs it, so it can import nothing
from the package.
"""

import contextlib
import importlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

NOT_FOR_CHAPTERS = {"jupyterlab", "latex2mathml", "nbgrader"}
"""These serve `rnnt-edu lab` and grading."""


def install(wheel: str) -> None:
    """Add the package, and whatever the chapters need that is missing. Replace nothing."""
    (info,) = (p for p in zipfile.Path(wheel).iterdir() if p.name.endswith(".dist-info"))
    package, installed = metadata.PathDistribution(info), _installed()
    missing = []
    for need in map(Requirement, package.requires or []):
        name = canonicalize_name(need.name)
        if name in NOT_FOR_CHAPTERS or (need.marker and not need.marker.evaluate({"extra": ""})):
            continue
        if name not in installed:
            missing.append(str(need))
        elif not need.specifier.contains(installed[name], prereleases=True):
            print(f"Keeping {name} {installed[name]}, though the book asks for {need}.")
    with tempfile.TemporaryDirectory() as folder:
        if missing:
            kept = Path(folder, "kept.txt")
            kept.write_text("".join(f"{name}=={version}\n" for name, version in installed.items()))
            _pip_install("--constraint", kept, *missing)
        # Last, so that the cell starts again if it was interrupted. pip refuses "... (1).whl".
        named = Path(folder, f"{Path(info.name).stem}-py3-none-any.whl")
        _pip_install("--no-deps", shutil.copyfile(wheel, named))
    importlib.invalidate_caches()
    print(f"Installed {package.name} {package.version}.")


def _installed() -> dict[str, Version]:
    found: dict[str, Version] = {}
    for package in metadata.distributions():
        with contextlib.suppress(InvalidVersion):  # some of the operating system's have one
            found.setdefault(canonicalize_name(package.name), Version(package.version))
    return found


def _pip_install(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(
            f"pip could not install the book beside Colab's packages:\n{done.stderr}"
        )


if __name__ == "__main__":
    install(globals()["wheel"])
