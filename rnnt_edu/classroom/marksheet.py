"""The marks file, which is always made afresh from the gradebook."""

import csv
import io
import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbgrader.api import Student, SubmittedAssignment

from . import copying
from .platforms import Mark, import_table
from .records import Assignment, Record
from .restoring import grade_id
from .running import DIED, TIMED_OUT

EARLIER = "These are the earlier marks."


class Result(NamedTuple):
    """A row. New columns go at the end, so that an instructor's formulas keep their meaning."""

    student: str
    id: str
    assignment: str
    status: str
    score: float | None
    max_score: float
    file: str
    detail: str
    to_mark: str
    late: str


def read_results(assignment: Assignment) -> list[Result]:
    """A row for each student in the gradebook, and for each other submission that was refused."""
    records = assignment.read_records()
    with assignment.gradebook() as book:
        students = {student.id: student for student in book.students}
        marked = {each.student.id: each for each in book.assignment_submissions(assignment.name)}
        ids = students.keys() | {id for id, record in records.items() if not record.work}
        return [
            _result(assignment, id, records.get(id, Record()), students.get(id), marked.get(id))
            for id in sorted(ids)
        ]


def _result(
    assignment: Assignment,
    id: str,
    record: Record,
    student: Student | None,
    entry: SubmittedAssignment | None,
) -> Result:
    listed = f"{student.first_name or ''} {student.last_name or ''}".strip() if student else ""
    grades = entry.notebooks[0].grades if entry else []
    status, score, details, to_mark = record.status, None, [record.note], []
    if entry and any((g.auto_score, g.manual_score) != (None, None) for g in grades):
        score = round(entry.score - (entry.late_submission_penalty or 0), 6)
        to_mark = sorted(g.name for g in grades if g.needs_manual_grade and g.max_score)
        if status:
            details = [f"{EARLIER} Later files: {status}.", *details]
        status, failures = outcome(assignment.path("autograded", id))
        details.append(failures)
    if record.work and not record.graded:
        status = "error" if record.status == "error" else "waiting"
    elif not status:
        status, details = "missing", ["Nothing was handed in."]
    late = "late" if record.late or (entry and entry.total_seconds_late) else ""
    who = listed or record.student or id, id, assignment.name
    texts = record.file, " ".join(filter(None, details)), " ".join(to_mark), late
    return Result(*who, status, score, assignment.max_score, *texts)


def outcome(graded: Path) -> tuple[str, str]:
    """The status of a graded notebook, and which of its cells failed."""
    cells = nbformat.read(graded, 4).cells if graded.exists() else []
    places: dict[str, list[str]] = {DIED: [], TIMED_OUT: [], "": []}
    for number, cell in enumerate(cells, 1):
        if errors := [out.ename for out in cell.get("outputs", []) if "ename" in out]:
            kind = next((name for name in errors if name in places), "")
            own = f"cell {number} ({textwrap.shorten(cell.source, 40, placeholder='...')})"
            places[kind].append(str(grade_id(cell)) if "nbgrader" in cell.metadata else own)
    words = {DIED: "The kernel died in", TIMED_OUT: "Stopped in", "": "Failed:"}
    detail = " ".join(f"{words[kind]} {', '.join(at)}." for kind, at in places.items() if at)
    return "timed out" if places[TIMED_OUT] else "crashed" if places[DIED] else "graded", detail


def check_replaceable(path: Path, *, force: bool) -> None:
    """Fail before any grading, if `path` cannot be written or holds something else."""
    if path.is_dir() or not path.parent.is_dir():
        raise FileNotFoundError(f"{path} is not a place for a file; choose another --out")
    if path.exists() and not force and b"max_score" not in path.read_bytes()[:200]:
        raise FileExistsError(f"{path} exists; choose another --out, or replace it with --force")


def write_marks(assignment: Assignment, path: Path, results: Sequence[Result]) -> list[str]:
    """Write the marks file, and one for each platform that work came from. Returns the news."""
    records, tables = assignment.read_records(), {path: [Result._fields, *results]}
    marks = [
        Mark(row.student, row.id, records.get(row.id, Record()).key, row.score)
        for row in results
        if row.score is not None
    ]
    for platform in sorted({record.platform for record in records.values()} - {""}):
        table = import_table(platform, assignment.name, marks)
        tables[path.with_suffix(f".{platform}.csv")] = table  # type: ignore[assignment]
    log = assignment.records / "marks files.sha256"
    ours, news = log.read_text().split() if log.exists() else [], []
    for file, rows in tables.items():
        if file.exists() and copying.digest(file.read_bytes()) not in ours:
            copies = (file.with_stem(f"{file.stem}.old{n}") for n in itertools.count(1))
            copy = next(each for each in copies if not each.exists())
            copying.write(copy, file.read_bytes())
            news.append(f"Kept your {file.name} as {copy.name}.")
        if copying.digest(content := as_csv(rows)) not in ours:
            ours.append(copying.digest(content))
            copying.write(log, "\n".join(ours).encode())
        copying.write(file, content)
        news.append(f"Wrote {file}.")
    return news


def as_csv(rows: Iterable[Sequence]) -> bytes:
    text = io.StringIO(newline="")
    # Quotes keep a name whole in a spreadsheet that also splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(x) if isinstance(x, str) else x for x in row] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if re.match(r"\s*[=+\-@＝＋－＠]", text) else text
