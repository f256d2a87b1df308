"""Making a copy, and bringing one up to this release without losing the reader's work."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from ..copying import CHAPTERS, Record, digest, write
from .cells import carry_over, marks, read_cells, serialised

OLD = "old"
# That release did not record the cells that it gave.
_FIRST_RELEASE = Path(__file__).with_name("cells-0.1.0.json")


def update_copy(files: dict[str, bytes], folder: Path) -> Iterator[str]:
    """Give `folder` whichever of `files` it has not had, and yield what the reader should know.

    It may be stopped at any point, and run again.
    """
    if folder.resolve() == CHAPTERS:
        raise ValueError(f"{folder} holds the book's originals; name a folder for your own copy")
    record = Record.read(folder)
    due = {
        name: content
        for name, content in files.items()
        if record.sha256.get(name) != digest(content) or not (folder / name).exists()
    }
    if not due:
        return
    first = json.loads(_FIRST_RELEASE.read_bytes())
    for name, content in due.items():
        if name.endswith(".ipynb"):
            given = record.cells.get(name) or first.get(name, "").split()
            record.cells[name] = sorted({*given, *marks(json.loads(content))})
    # Before any chapter, so that no cell of the book's can ever pass for the reader's.
    record.save(folder)
    for name, content in due.items():
        news = _update(folder, name, content, record)
        record.sha256[name] = digest(content)
        record.save(folder)
        if news:
            yield news
    yield f"Files copied to {folder}: {len(due)}."


def _update(folder: Path, name: str, content: bytes, record: Record) -> str | None:
    path = folder / name
    theirs = path.read_bytes() if path.exists() else content
    remarks, news = [f"Updated {name}."], None
    if theirs != content and digest(theirs) != record.sha256.get(name):
        if name in record.cells:
            content = _with_answers(theirs, content, set(record.cells[name]), remarks)
        if theirs != content:
            news = " ".join([*remarks, f"Your old file is {_keep(folder / OLD / name, theirs)}"])
    write(path, content)
    return news


def _with_answers(theirs: bytes, release: bytes, given: set[str], remarks: list[str]) -> bytes:
    if (cells := read_cells(theirs)) is None:
        remarks.append("Yours could not be read as a notebook, so nothing was carried over.")
        return release
    merged = carry_over(cells, json.loads(release), given)
    if merged.carried:
        remarks.append(f"Cells of yours carried over: {merged.carried}.")
    if merged.replaced:
        remarks.append(f"Edits to the book's own cells, not carried over: {merged.replaced}.")
    return serialised(merged.notebook)


def _keep(path: Path, content: bytes) -> Path:
    """Write `content` under a numbered form of `path`, and never over another file."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    free = next(one for one in numbered if not one.exists() or one.read_bytes() == content)
    write(free, content)
    return free
