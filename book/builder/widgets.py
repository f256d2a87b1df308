"""Replace a chapter's stored pictures of widgets with widgets that need no kernel.

Every other output stays as stored, so the prose and the numbers agree as they do in the notebook.
"""

import copy
import hashlib
import json
import re
from functools import cache
from itertools import zip_longest
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from rnnt_edu.display.widget import MEASURED, measured_html

from .chapters import ROOT, Chapter

_FORMATTERS = Path(__file__).with_name("formatters.py")
_WIDGET = re.compile(r"<\w+: run this cell to interact>")


class WidgetError(Exception):
    """A chapter that did not give the widgets that its stored outputs show."""


def make_live(chapter: Chapter, folder: Path, *, run: bool) -> None:
    """Take the widgets from the cache in `folder`, or else run the chapter, if `run` allows."""
    pictures = _widgets(chapter.notebook.cells)
    made = _made(chapter, folder, run)
    for picture, html in zip_longest(pictures, made):
        # Timed again, a widget would contradict the stored charts beside it.
        if html := measured_html(picture.metadata) if MEASURED in picture.metadata else html:
            picture.data, picture.metadata = NotebookNode({"text/html": html}), NotebookNode()


def _made(chapter: Chapter, folder: Path, run: bool) -> list[str]:
    """The chapter's widgets, as far as the last whose numbers are not stored."""
    cells = [cell for cell in chapter.notebook.cells if cell.cell_type == "code"]
    while cells and all(MEASURED in picture.metadata for picture in _widgets(cells[-1:])):
        cells.pop()
    cached = folder / f"{chapter.path.stem}.{_fingerprint(cells)}.json"
    if cells and run and not cached.exists():
        _save(_run(chapter, cells), cached)
    return json.loads(cached.read_text(encoding="utf-8")) if cached.exists() else []


def _widgets(cells: list[NotebookNode]) -> list[NotebookNode]:
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [o for o in outputs if _WIDGET.fullmatch(o.get("data", {}).get("text/plain", ""))]


def _run(chapter: Chapter, cells: list[NotebookNode]) -> list[str]:
    print(f"Running {chapter.path.name} for its widgets", flush=True)
    setup = nbformat.v4.new_code_cell(f"__import__('runpy').run_path({str(_FORMATTERS)!r});")
    notebook = nbformat.v4.new_notebook(cells=[setup, *copy.deepcopy(cells)])
    resources = {"metadata": {"path": str(chapter.path.parent)}}
    try:
        NotebookClient(notebook, timeout=600, kernel_name="python3", resources=resources).execute()
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        raise WidgetError(f"{chapter.path.name} did not run:\n{error}") from error
    made = [output.data.get("text/html") for output in _widgets(notebook.cells)]
    if len(made) != (stored := len(_widgets(cells))) or None in made:
        raise WidgetError(
            f"{chapter.path.name} stores {stored} widgets but made {sum(map(bool, made))}; "
            "run `make chapters`"
        )
    return made


def _save(widgets: list[str], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in path.parent.glob(f"{path.name.split('.')[0]}.*"):
        stale.unlink()
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(widgets), encoding="utf-8")
    partial.replace(path)


def _fingerprint(cells: list[NotebookNode]) -> str:
    """Changes with the code and the package, and not with the prose."""
    content = [_package_fingerprint(), len(_widgets(cells)), *(cell.source for cell in cells)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


@cache
def _package_fingerprint() -> str:
    digest = hashlib.sha256(_FORMATTERS.read_bytes())
    for path in sorted((ROOT / "rnnt_edu").rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
