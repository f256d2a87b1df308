"""Taking submissions into the course, and deciding which of them need grading."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook, Student

from . import copying
from .records import Assignment, Record
from .restoring import restore, work_digest
from .submissions import (
    RECEIPTS,
    Submission,
    Ungradable,
    Work,
    choose_notebook,
    find_submissions,
    safe_id,
)


class Job(NamedTuple):
    student: str
    notebook: NotebookNode
    receipts: dict[str, bytes]
    record: Record
    stamp: str
    """Changes with the student's work, the time of handing in, or the checks."""

    @property
    def is_done(self) -> bool:
        return self.record.graded == self.stamp


class Intake:
    """Reads `source`, or the course's own submissions. `news` is for the instructor."""

    def __init__(self, assignment: Assignment, source: Path | None, *, force: bool) -> None:
        self.assignment, self.news = assignment, list[str]()
        if source is not None and not source.exists():
            raise FileNotFoundError(f"{source} is not a folder or a zip of submissions")
        self.source = (source or assignment.submitted).resolve()
        self.in_place = self.source == assignment.submitted.resolve()
        self.go_back = force and not self.in_place
        self.records = assignment.read_records()

    def jobs(self) -> list[Job]:
        assignment = self.assignment
        with assignment.gradebook() as book:
            self._adopt(book)
            known = {student.id: _names(student) for student in book.students}
            found = []
            if self.source.exists():
                found = find_submissions(self.source, known, assignment.name, assignment.others)
            if not found and not (self.in_place and self.records):
                raise ValueError(f"{self.source} holds no submissions")
            self._drop_refusals(found)
            download = any(each.label.platform for each in found)
            jobs = [self._receive(each, book, download) for each in found]
        return [job for job in jobs if job]

    def _receive(self, submission: Submission, book: Gradebook, download: bool) -> Job | None:
        submission = self._by_moodles_number(submission)
        id, label = submission.id, submission.label
        if id in self.assignment.course.student_id_exclude.split(","):
            return None
        record = self.records.get(id, Record())
        is_known = book.db.get(Student, id) is not None
        if label.platform or not record.student and label.student != id:
            record.student = label.student
        if label.platform:
            record.platform, record.key = label.platform, label.key
        job = None
        try:
            superseded = () if self.go_back else record.superseded
            work = choose_notebook(submission, self.assignment.release, superseded)
            if not is_known and not self.assignment.course.config.Autograde.get(
                "create_student", 1
            ):
                raise Ungradable("error", "Not in the class list, and `create_student` is off.")
            if self._is_older(work, record):
                self.news.append(f"{id}: skipped {work.file.name}; a later notebook counts.")
                return None
            job = self._keep(id, work, record)
        except Ungradable as refusal:
            if refusal.status == "missing" and (record.work or record.status or is_known):
                return None
            if download and not (label.platform or is_known or submission.namesake):
                self.news.append(f"Skipped {label.student}, which is no student's. {refusal}")
                return None
            record.status, record.note, record.source = (
                refusal.status,
                str(refusal),
                str(self.source),
            )
        if job or (label.platform and record.status != "error" and not submission.namesake):
            student = book.update_or_create_student(id)
            if not (student.first_name or student.last_name):
                book.update_or_create_student(id, first_name="", last_name=record.student or id)
        self.assignment.save_record(id, record)
        return job

    def _by_moodles_number(self, submission: Submission) -> Submission:
        """Within one assignment, the number tells a student from a namesake in another download."""
        if (label := submission.label).platform != "moodle":
            return submission
        ids = {r.key: id for id, r in self.records.items() if r.platform == "moodle" and r.work}
        if label.key in ids:
            return submission._replace(id=ids[label.key], namesake=False)
        if submission.id in ids.values():
            return submission._replace(id=f"{submission.id}_{label.key}", namesake=True)
        return submission

    def _is_older(self, work: Work, record: Record) -> bool:
        if work.label.attempt and record.attempt and work.label.attempt != record.attempt:
            return work.label.attempt < record.attempt
        # A student may hand an earlier version in again, which `nbgrader collect` puts in place.
        is_wanted = self.go_back or self.in_place
        return work_digest(work.notebook) in record.superseded and not is_wanted

    def _keep(self, id: str, work: Work, record: Record) -> Job:
        """Put the notebook where nbgrader looks for it, and keep any that was there."""
        path, digest = self.assignment.path("submitted", id), work_digest(work.notebook)
        if digest != record.work and record.work:
            record.superseded = sorted({*record.superseded, record.work} - {digest})
        if digest != record.work or not self.in_place or record.source == str(self.source):
            record.file, record.note, record.status = work.file.name, work.note, ""
            record.source = str(self.source)
        if work.label.platform:
            record.attempt, record.late = work.label.attempt, work.label.late
        path.parent.mkdir(parents=True, exist_ok=True)
        if not self.in_place and (digest != record.work or not path.exists()):
            if path.exists():
                earlier = path.read_bytes()
                name = f"{copying.digest(earlier)[:8]}.ipynb"
                copying.write(self.assignment.records / "earlier" / id / name, earlier)
            copying.write(path, nbformat.writes(work.notebook).encode())
        for name, content in work.receipts.items():
            if not self.in_place or not path.with_name(name).exists():
                copying.write(path.with_name(name), content)
        record.work = digest
        job = self._job(id, work.notebook, record)
        if not job.is_done:
            record.graded = ""
        return job

    def _job(self, id: str, notebook: NotebookNode, record: Record) -> Job:
        receipts = _receipts(self.assignment.path("submitted", id))
        time = receipts.get("timestamp.txt", b"").hex()
        stamp = copying.digest(json.dumps([record.work, time, self.assignment.checks]).encode())
        return Job(id, notebook, receipts, record, stamp)

    def _drop_refusals(self, found: list[Submission]) -> None:
        """Forget the rows of files that have since been renamed or taken away."""
        keys = {(each.label.platform, each.label.key) for each in found if each.label.platform}
        for id, record in list(self.records.items()):
            read_again = record.source == str(self.source) or (record.platform, record.key) in keys
            if read_again and not record.work:
                self.assignment.forget(id)
                del self.records[id]

    def _adopt(self, book: Gradebook) -> None:
        """Make records for what release 0.1.0 or nbgrader itself graded, with the marks kept."""
        assignment = self.assignment
        rows = {} if assignment.records.exists() else _rows_of_first_release(assignment)
        ids = {each.student.id for each in book.assignment_submissions(assignment.name)}
        for id in (ids | rows.keys()) - self.records.keys():
            graded, path = assignment.path("autograded", id), assignment.path("submitted", id)
            record = rows.get(id, Record())
            if graded.exists() and id in ids:
                notebook = restore(nbformat.read(graded, 4), assignment.release)
                if not path.parent.exists():
                    path.parent.mkdir(parents=True)
                    if not any(assignment.submitted.glob(f"{id}.*")):
                        copying.write(path, nbformat.writes(notebook).encode())
                    for name, content in _receipts(graded).items():
                        copying.write(path.with_name(name), content)
                record.work, record.status, record.note = work_digest(notebook), "", ""
                if _receipts(graded) == _receipts(path):
                    record.graded = self._job(id, notebook, record).stamp
            elif not record.status:
                continue
            assignment.save_record(id, record)
            self.records[id] = record


def _receipts(notebook: Path) -> dict[str, bytes]:
    paths = (notebook.with_name(name) for name in RECEIPTS)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def _names(student: Student) -> list[str]:
    first, last = student.first_name or "", student.last_name or ""
    return [f"{first} {last}", f"{last} {first}"] if first or last else []


def _rows_of_first_release(assignment: Assignment) -> dict[str, Record]:
    """Release 0.1.0 kept names, and why a file was refused, only in the marks file."""
    if not (path := Path(assignment.course.root, f"{assignment.name}.csv")).is_file():
        return {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return {
            id: Record(row["student"], file=row["file"], status=row["status"], note=row["detail"])
            for row in csv.DictReader(file, restval="")
            if row.keys() >= {"student", "id", "status", "file", "detail"}
            and (id := row["id"]) == safe_id(id)
            and row["status"] not in ("missing", "waiting")
        }
