"""Putting back the checks that a student changed, and answers that are in the wrong cell."""

import ast
import hashlib
import json
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import is_grade, is_locked, is_solution

_NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}


def grade_id(cell: NotebookNode) -> str | None:
    """nbgrader's name for a cell. Ours have it as their `id` too, for editors that drop either."""
    return cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id")


def named_cells(release: NotebookNode) -> dict[str | None, NotebookNode]:
    return {grade_id(cell): cell for cell in release.cells if "nbgrader" in cell.metadata}


def restore(submitted: NotebookNode, release: NotebookNode) -> NotebookNode:
    """The student's text, with the locked cells and all the metadata of the student version."""
    unplaced, cells = deepcopy(named_cells(release)), []
    # Backwards, so that of a duplicated cell the last copy counts, as it does in Run All.
    for cell in reversed(submitted.cells):
        original = unplaced.pop(grade_id(cell), None)
        if original is not None and is_locked(original):
            cells.append(original)
            continue
        cells.append(_NEW_CELL[cell.cell_type](cell.source))
        if cell.cell_type == "markdown" and "attachments" in cell:
            cells[-1].attachments = cell.attachments
        if original is not None:
            cells[-1].update(id=original.id, metadata=original.metadata)
    # Set-up goes before the student's code, and checks after it.
    setup = [cell for cell in unplaced.values() if is_locked(cell) and not is_grade(cell)]
    graded = [cell for cell in unplaced.values() if is_grade(cell)]
    cells = setup + cells[::-1] + graded
    for question, blank in pairwise(release.cells):
        if blank.cell_type == "markdown" and is_grade(blank) and is_solution(blank):
            cells = _gather_answer(cells, question, blank, release)
    return v4.new_notebook(cells=cells, metadata=release.metadata)


def _gather_answer(
    cells: list[NotebookNode], question: NotebookNode, blank: NotebookNode, release: NotebookNode
) -> list[NotebookNode]:
    """Move the prose in any new cells under a written question into the cell that is marked."""
    given = {cell.source for cell in release.cells}
    (at,) = (i for i, cell in enumerate(cells) if grade_id(cell) == grade_id(blank))
    start = next((i + 1 for i in range(at) if cells[i].source == question.source), at)
    answer, parts = cells[at], []
    for cell in cells[start:]:
        if cell is not answer and ("nbgrader" in cell.metadata or cell.source in given):
            break
        if cell is answer or _is_prose(cell):
            parts.append(cell)
    if not (added := [cell for cell in parts if cell is not answer]):
        return cells
    if not any(cell is answer for cell in parts):
        parts.append(answer)
    answer.source = "\n\n".join(cell.source for cell in parts if cell.source != blank.source)
    answer.update(v4.new_markdown_cell(answer.source, id=answer.id, metadata=answer.metadata))
    for key in "outputs", "execution_count":
        answer.pop(key, None)
    if images := {k: v for cell in parts for k, v in cell.get("attachments", {}).items()}:
        answer.attachments = images
    return [cell for cell in cells if not any(cell is moved for moved in added)]


def _is_prose(cell: NotebookNode) -> bool:
    """A new cell is a code cell at first, and some students write in it as it is."""
    if cell.cell_type != "code" or not cell.source.strip():
        return bool(cell.source.strip())
    try:
        statements = ast.parse(cell.source).body
    except (SyntaxError, ValueError):
        return not cell.source.lstrip().startswith(("%", "!"))
    return all(isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant) for s in statements)


def work_digest(restored: NotebookNode) -> str:
    """The same for two notebooks in which the student wrote the same."""
    own = [cell for cell in restored.cells if not is_locked(cell) and cell.source.strip()]
    parts = [(cell.cell_type, cell.source, cell.get("attachments")) for cell in own]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def release_folder(course: CourseDirectory, assignment: str) -> Path:
    return Path(course.format_path(course.release_directory, ".", assignment))


class RestoreCells(NbGraderPreprocessor):
    """`restore`, as a step of `nbgrader autograde`."""

    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        names = resources["nbgrader"]
        folder = release_folder(CourseDirectory(config=self.config), names["assignment"])
        # The course may also hold other assignments, whose student versions were not kept.
        if (release := folder / f"{names['notebook']}.ipynb").exists():
            nb = restore(nb, nbformat.read(release, 4))
        return nb, resources
