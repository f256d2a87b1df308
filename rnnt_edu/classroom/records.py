"""Where a course keeps one assignment, and what it remembers of each submission.

Marks are only ever in the gradebook. A record holds what the gradebook has no place for.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from . import copying
from .course import open_course
from .restoring import release_folder

FORMAT = 1


@dataclass
class Record:
    student: str = ""
    platform: str = ""
    key: str = ""
    """The platform's name for the student, in this assignment."""
    source: str = ""
    """The folder or zip that was last read."""
    file: str = ""
    attempt: str = ""
    late: bool = False
    status: str = ""
    """Why the last files were not graded, if they were not."""
    note: str = ""
    work: str = ""
    """The digest of the notebook that counts."""
    superseded: list[str] = field(default_factory=list)
    """The digests of the notebooks that counted before it."""
    graded: str = ""
    """What the marks were worked out from; empty while the notebook waits."""


class Assignment:
    def __init__(self, folder: Path, name: str) -> None:
        self.course, self.name = open_course(folder), name
        self.submitted = Path(self.course.root, self.course.submitted_directory)
        self.records = Path(self.course.root, "records", name)
        with self.gradebook() as book:
            names = sorted(known.name for known in book.assignments)
            if name not in names:
                raise ValueError(
                    f"the gradebook has no assignment {name!r}, only {names}; "
                    "`nbgrader generate_assignment NAME --force` adds one"
                )
            entry = book.find_assignment(name)
            if len(entry.notebooks) != 1:
                raise ValueError(f"{name} is not one notebook; use `nbgrader autograde`")
            self.max_score, self.notebook = entry.max_score, entry.notebooks[0].name
            self.checks = sorted(str(cell.checksum) for cell in entry.notebooks[0].source_cells)
        self.others = set(names) - {name}
        self.filename = f"{self.notebook}.ipynb"
        self.release = nbformat.read(release_folder(self.course, name) / self.filename, 4)

    def gradebook(self) -> Gradebook:
        return Gradebook(self.course.db_url, self.course.course_id)

    def path(self, step: str, student: str) -> Path:
        """The student's notebook in a folder such as "submitted" or "autograded"."""
        directory = getattr(self.course, f"{step}_directory")
        return Path(self.course.format_path(directory, student, self.name), self.filename)

    def resources(self, student: str) -> dict:
        """What nbgrader's preprocessors need to know."""
        names = {"student": student, "assignment": self.name, "notebook": self.notebook}
        return {"nbgrader": {**names, "db_url": self.course.db_url}}

    def read_records(self) -> dict[str, Record]:
        return {path.stem: _read(path) for path in sorted(self.records.glob("*.json"))}

    def save_record(self, student: str, record: Record) -> None:
        text = json.dumps({"format": FORMAT, **asdict(record)}, indent=1)
        copying.write(self.records / f"{student}.json", text.encode())

    def forget(self, student: str) -> None:
        (self.records / f"{student}.json").unlink()


def _read(path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        if (format := fields.pop("format")) == FORMAT:
            return Record(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is damaged; delete it, and the marks will be kept") from None
    raise ValueError(f"{path} has format {format}, from a later release; upgrade rnnt_edu")
