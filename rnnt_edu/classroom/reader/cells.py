"""Carrying a reader's cells from their chapter into a later release of it.

Notebooks are plain JSON here, since nbformat invents the ids that an editor has dropped.
"""

import hashlib
import json
import re
from collections import defaultdict
from operator import itemgetter
from typing import Any, NamedTuple

Json = dict[str, Any]

_CHECK = re.compile(r"\bcheck\.\w+\(")


def text_of(cell: Json) -> str:
    return "".join(cell["source"])


def serialised(notebook: Json) -> bytes:
    """As Jupyter saves it."""
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def is_exercise(cell: Json) -> bool:
    return "exercise" in cell.get("metadata", {}).get("tags", [])


def marks(notebook: Json) -> set[str]:
    """The id and the digest of each cell, by which a later release knows it for the book's."""
    return {mark for cell in notebook["cells"] for mark in (cell["id"], _digest(cell))}


def read_cells(content: bytes) -> list[Json] | None:
    """The cells of a reader's notebook without their outputs, or None if it is broken."""
    try:
        return [_without_outputs(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


class Merged(NamedTuple):
    notebook: Json
    carried: int
    """The reader's answers and added cells."""
    replaced: int
    """The book's other cells that the reader had edited."""


def carry_over(theirs: list[Json], release: Json, given: set[str]) -> Merged:
    """`release` with the reader's answers and added cells in it.

    `given` holds the `marks` of every version of the chapter that the reader has had. An added
    cell follows the same cell as before, since it may be a part of an answer.
    """
    cells = {cell["id"]: cell for cell in release["cells"]}
    places = _places(theirs, release["cells"])
    added: dict[str | None, list[Json]] = defaultdict(list)
    previous, carried, replaced = None, 0, 0
    for index, cell in enumerate(theirs):
        place = places.get(index)
        previous = place or previous
        if _digest(cell) in given or not text_of(cell).strip():
            continue
        if place and is_exercise(cells[place]):
            cells[place] = cell | {"id": place, "metadata": cells[place]["metadata"]}
            carried += 1
        elif is_exercise(cell) or cell["id"] not in given:
            added[previous].append(cell | {"id": f"reader-{carried}"})
            carried += 1
        else:
            replaced += 1
    merged = added[None] + [one for place, cell in cells.items() for one in (cell, *added[place])]
    return Merged(release | {"cells": merged}, carried, replaced)


def _places(theirs: list[Json], release: list[Json]) -> dict[int, str]:
    """For the index of each of their cells that the release has too, its id there.

    Splitting, merging or pasting a cell changes its id, and some editors drop them all. The cell is
    then known by its text or, if it is an exercise, by the check that it calls.
    """
    places: dict[int, str] = {}
    for clue in (itemgetter("id"), _digest, _check):
        unplaced = {clue(cell): cell["id"] for cell in release if cell["id"] not in places.values()}
        unplaced.pop(None, None)
        for index, cell in enumerate(theirs):
            if index not in places and clue(cell) in unplaced:
                places[index] = unplaced.pop(clue(cell))
    return places


def _check(cell: Json) -> str | None:
    calls = _CHECK.findall(text_of(cell)) if cell["cell_type"] == "code" else []
    return calls[-1] if calls else None


def _digest(cell: Json) -> str:
    """In release 0.1.0 this was also the cell's id."""
    text = text_of(cell).replace("\r\n", "\n").strip()
    return hashlib.sha256(f"1 {text}".encode()).hexdigest()[:8]


def _without_outputs(cell: Json) -> Json:
    kind, metadata = cell["cell_type"], cell.get("metadata", {})
    fresh = {
        "cell_type": kind,
        "id": str(cell.get("id") or metadata.get("id")),  # Colab keeps it in the metadata
        "metadata": {"tags": list(metadata["tags"])} if "tags" in metadata else {},
        "source": text_of(cell).splitlines(True),
    }
    if kind == "code":
        return fresh | {"execution_count": None, "outputs": []}
    return fresh | {key: cell[key] for key in ["attachments"] if key in cell}
