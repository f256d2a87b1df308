"""Courses and submissions for the tests. All names are made up."""

import csv
import html
import io
import re
import subprocess
import sys
import zipfile

import nbformat
from nbgrader.api import Gradebook

from rnnt_edu import cli

FIRST = "1_forward_backward"


def read(course, step, name=FIRST):
    return nbformat.read(course / step / name / f"{name}.ipynb", 4)


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    result = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def grade(course, name, *arguments):
    """The rows of the marks file, by id."""
    assert cli.main(["grade", str(course), name, *map(str, arguments)]) == 0
    return {row["id"]: row for row in table(course / f"{name}.csv")}


def scores(rows):
    return {id: (row["status"], row["score"]) for id, row in rows.items()}


def page(course, student, name=FIRST):
    """The words of a feedback page."""
    text = (course / "feedback" / student / name / f"{name}.html").read_text("utf-8")
    return html.unescape(re.sub(r"<[^>]*>", "", text.partition("<body")[2]))


def gradebook(course):
    return Gradebook(f"sqlite:///{course}/gradebook.db", "rnnt_edu")


def mark_by_hand(course, name, student, cell, score):
    """As the formgrader does."""
    with gradebook(course) as book:
        mark = book.find_grade(cell, name, name, student)
        mark.manual_score, mark.needs_manual_grade = score, False
        book.db.commit()


def as_bytes(content):
    """Of a notebook, text, or a zip of {name: content}."""
    if isinstance(content, nbformat.NotebookNode):
        content = nbformat.writes(content)
    if isinstance(content, dict):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, each in content.items():
                archive.writestr(name, as_bytes(each))
        return buffer.getvalue()
    return content.encode() if isinstance(content, str) else content


def save(content, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def save_all(files, folder):
    for name, content in files.items():
        save(content, folder / name)
    return folder


def solved(course, name=FIRST, **answers):
    """The student version with the solutions typed in, or these answers to its stages."""
    notebook = read(course, "release", name)
    for cell, source in zip(notebook.cells, read(course, "source", name).cells):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            solution = re.sub(r" *### .*\n?", "", source.source)
            cell.source = answers.get(cell.id[3:], "SOLUTION").replace("SOLUTION", solution)
    return notebook


def quiz(first="return True", *more, written="YOUR ANSWER HERE"):
    """An instructor's own assignment: two checks of 1 mark, and 3 marks by hand. It starts fast."""

    def graded(name, points, solution):
        flags = {"solution": solution, "locked": not solution, "grade": True, "points": points}
        return {"nbgrader": {"grade_id": name, "schema_version": 3, **flags}}

    cells = []
    for name, answer in ("one", first), ("two", "return True"):
        cells.append(nbformat.v4.new_code_cell(f"def {name}():\n    {answer}"))
        check = f"assert {name}()"
        cells.append(nbformat.v4.new_code_cell(check, metadata=graded(name, 1, False)))
    cells += map(nbformat.v4.new_code_cell, more)
    cells.append(nbformat.v4.new_markdown_cell(written, metadata=graded("why", 3, True)))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
