"""A class list, as a spreadsheet or a learning platform saves it."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from .submissions import safe_id

# The gradebook's fields, each with the headings that can give it, best first.
_HEADINGS = {
    "id": ("id", "username"),
    "first_name": ("firstname",),
    "last_name": ("lastname", "surname", "student", "fullname", "name"),
    "email": ("email", "emailaddress"),
}


def read_roster(path: Path) -> dict[str, dict[str, str]]:
    """Each student's names and address, by id."""
    try:
        text = unicodedata.normalize("NFC", path.read_bytes().decode("utf-8-sig"))
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for row in reader:
            headings = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
            if "id" in headings or "username" in headings:
                return _students(path, headings, [(reader.line_num, row) for row in reader])
    raise ValueError(f"{path} has no column headed id or username")


def _students(
    path: Path, headings: list[str], rows: list[tuple[int, list[str]]]
) -> dict[str, dict[str, str]]:
    columns = {
        field: headings.index(found[0])
        for field, choices in _HEADINGS.items()
        if (found := [choice for choice in choices if choice in headings])
    }
    students: dict[str, dict[str, str]] = {}
    for line, row in rows:
        cells = [cell.strip() for cell in row] + [""] * len(headings)
        fields = {"first_name": ""} | {field: cells[i] for field, i in columns.items()}
        if not any(fields.values()) or cells[0] == "Points Possible":  # a row of Canvas's
            continue
        id = fields.pop("id")
        if not id or id != safe_id(id) or re.fullmatch(r"\d+\.\d+(E\d+)?", id):
            raise ValueError(f"{path}, line {line}: {id!r} is not an id, such as 48211 or sa01")
        if students.setdefault(id, fields) != fields:
            raise ValueError(f"{path}, line {line}: two students have the id {id}")
    if not students:
        raise ValueError(f"{path} lists no students")
    return students


def enrol(course: CourseDirectory, students: dict[str, dict[str, str]]) -> None:
    with Gradebook(course.db_url, course.course_id) as book:
        for id, fields in students.items():
            book.update_or_create_student(id, **fields)
