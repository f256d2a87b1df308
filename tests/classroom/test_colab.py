"""The chapters' first cell, with a fake of Colab, a tiny wheel and a record of pip's calls."""

import importlib.util
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
CELLS = [json.loads(path.read_bytes())["cells"][1] for path in ROOT.glob("chapters/*.ipynb")]
CELL = "".join(CELLS[0]["source"])
NEEDS = "numpy>=99", "absent>=1", "nbgrader>=99", "other; extra == 'cuda'"


@pytest.fixture
def pip(monkeypatch):
    """For each call, its arguments, with a file of constraints as its lines."""
    calls = []

    def run(command, **_):
        calls.append([Path(x).read_text().split() if x.endswith(".txt") else x for x in command])
        return SimpleNamespace(returncode=0)

    monkeypatch.setattr(subprocess, "run", run)
    return calls


@pytest.fixture
def wheel(monkeypatch, tmp_path):
    """Uploaded to a Colab that lacks the package, under the name of a second download."""
    path, installer = tmp_path / "rnnt_edu-1.2-py3-none-any (1).whl", "rnnt_edu/classroom/colab.py"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(ROOT / installer, installer)
        lines = ["Name: rnnt_edu", "Version: 1.2", *(f"Requires-Dist: {need}" for need in NEEDS)]
        archive.writestr("rnnt_edu-1.2.dist-info/METADATA", "\n".join(lines))
    files = SimpleNamespace(upload=lambda: {str(path): b""})
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(files=files))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    return path


def test_every_chapter_has_the_same_cell():
    found = {(cell["id"], *cell["metadata"]["tags"], "".join(cell["source"])) for cell in CELLS}
    assert found == {("colab", "colab", CELL)}


def test_it_does_nothing_elsewhere_or_a_second_time(pip, monkeypatch, capsys):
    exec(CELL, {})
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    exec(CELL, {})
    assert not pip and not capsys.readouterr().out


@pytest.mark.parametrize("by_address", [False, True])
def test_it_adds_what_is_missing_and_replaces_nothing(wheel, pip, by_address, capsys):
    if by_address:
        sys.modules["google.colab"].files.upload = dict
        wheel = wheel.rename(wheel.with_name("download"))
    exec(CELL.replace('""', repr(wheel.as_uri())) if by_address else CELL, {})
    (*_, option, kept, added), (*_, alone, named) = pip
    assert (option, added) == ("--constraint", "absent>=1") and f"numpy=={np.__version__}" in kept
    assert (alone, Path(named).name) == ("--no-deps", "rnnt_edu-1.2-py3-none-any.whl")
    assert f"Keeping numpy {np.__version__}" in capsys.readouterr().out


def test_pips_reason_for_failing_is_shown(wheel, monkeypatch):
    failed = SimpleNamespace(returncode=1, stderr="no such version")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    with pytest.raises(RuntimeError, match="no such version"):
        exec(CELL, {})


def test_no_widget_subscripts_a_trait():
    """Colab's traitlets, 5.7, refuses that, so the annotation must be in quotes."""
    for path in ROOT.glob("rnnt_edu/display/**/*.py"):
        assert not re.search(r'(?<!")traitlets\.\w+\[', path.read_text(encoding="utf-8")), path
