"""Grading notebooks on all cores, and putting each one's marks and feedback in the course."""

import logging
import os
import shutil
import signal
import tempfile
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.preprocessors import AssignLatePenalties, Execute
from nbgrader.utils import parse_utc

from . import copying
from .course import steps
from .intake import Job
from .records import Assignment
from .restoring import work_digest
from .running import RunCells
from .submissions import RECEIPTS

# What nbgrader would log about a failure goes into the student's row.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Grader:
    """Runs nbgrader's steps itself, because `Autograde` deletes a student's graded notebook before
    it starts on the new one. Here nothing in the course changes until a notebook has run."""

    def __init__(self, assignment: Assignment, *, timeout: int | None = None) -> None:
        self.assignment, self.config = assignment, assignment.course.config
        if timeout is not None:
            self.config.Execute.timeout = timeout
        self.sanitize = steps(self.config, Autograde, "sanitize_preprocessors")
        grade = steps(self.config, Autograde, "autograde_preprocessors")
        at = next(i for i, step in enumerate(grade) if issubclass(step, Execute))
        self.sanitize, self.score = self.sanitize + grade[:at], grade[at + 1 :]
        feedback = GenerateFeedback(assignment.course, config=self.config, log=_SILENT)
        self.exporter = feedback.exporter_class(config=feedback.config, log=_SILENT)
        for step in feedback.preprocessors:
            self.exporter.register_preprocessor(step)

    def grade(self, jobs: Sequence[Job], workers: int) -> Generator[Job, None, None]:
        """Yield each job once it is stored. Kernels are processes, so threads can tend them."""
        runners = [RunCells(config=self.config, log=_SILENT) for _ in jobs]
        pool = ThreadPoolExecutor(workers)
        try:
            pending = {pool.submit(self._run, *pair): pair[0] for pair in zip(jobs, runners)}
            for future in as_completed(pending):
                job = pending.pop(future)
                with _uninterrupted():
                    try:
                        self._store(job, future.result())
                    except Exception as error:
                        job.record.status = "error"
                        job.record.note = f"Grading stopped with {type(error).__name__}: {error}"
                    self.assignment.save_record(job.student, job.record)
                yield job
        finally:
            with _uninterrupted():
                pool.shutdown(wait=False, cancel_futures=True)
                for runner in runners:
                    runner.cancel()
                pool.shutdown()

    def _apply(self, classes: Sequence[Any], notebook: NotebookNode, student: str) -> NotebookNode:
        resources = self.assignment.resources(student)
        for step in classes:
            notebook, resources = step(config=self.config, log=_SILENT)(notebook, resources)
        return notebook

    def _run(self, job: Job, runner: RunCells) -> NotebookNode:
        notebook = self._apply(self.sanitize, job.notebook, job.student)
        source = self.assignment.path("source", ".").parent
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if source.is_dir():  # for any data that the instructor hands out beside the notebook
                ignore = shutil.ignore_patterns("*.ipynb", *self.assignment.course.ignore)
                shutil.copytree(source, folder, ignore=ignore, dirs_exist_ok=True)
            return runner.preprocess(notebook, {"metadata": {"path": folder}})[0]

    def _store(self, job: Job, notebook: NotebookNode) -> None:
        assignment, path = self.assignment, self.assignment.path("autograded", job.student)
        earlier = nbformat.read(path, 4) if path.exists() else None
        time = parse_utc(job.receipts.get("timestamp.txt", b"").decode().strip() or None)
        with assignment.gradebook() as book, warnings.catch_warnings():
            # SQLAlchemy warns about how nbgrader adds each new submission.
            warnings.filterwarnings("ignore", "Object of type .* not in session")
            entry = book.update_or_create_submission(assignment.name, job.student, timestamp=time)
            grades = entry.notebooks[0].grades
            settled = [g for g in grades if g.manual_score is not None and not g.needs_manual_grade]
            book.db.commit()
            notebook = self._apply(self.score, notebook, job.student)
            # nbgrader asks for every hand mark to be reviewed, even if the work is the same.
            if earlier and work_digest(earlier) == work_digest(notebook):
                for grade in settled:
                    grade.needs_manual_grade = False
                book.db.commit()
        _replace(path, nbformat.writes(notebook).encode(errors="replace"))
        for name, content in job.receipts.items():
            _replace(path.with_name(name), content)
        if job.record.status == "error":
            job.record.status = job.record.note = ""
        job.record.graded = job.stamp
        self.write_feedback(job.student)

    def graded_students(self) -> set[str]:
        with self.assignment.gradebook() as book:
            ids = {each.student.id for each in book.assignment_submissions(self.assignment.name)}
        return {id for id in ids if self.assignment.path("autograded", id).exists()}

    def write_feedback(self, student: str) -> None:
        assignment, graded = self.assignment, self.assignment.path("autograded", student)
        page, notebook = assignment.path("feedback", student), nbformat.read(graded, 4)
        with assignment.gradebook() as book:
            entry = book.find_submission(assignment.name, student)
            can_be_late = entry.timestamp and entry.duedate
        if can_be_late:  # the penalty depends on the hand marks, and on any extension
            self._apply([AssignLatePenalties], notebook, student)
        for name in RECEIPTS:
            if graded.with_name(name).exists():
                _replace(page.with_name(name), graded.with_name(name).read_bytes())
        html, _ = self.exporter.from_notebook_node(notebook, assignment.resources(student))
        _replace(page.with_suffix(".html"), html.encode(errors="replace"))


def _replace(path: Path, content: bytes) -> None:
    if path.exists():
        path.chmod(0o644)  # nbgrader leaves files read-only, and Windows will not replace those
    copying.write(path, content)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back, so that a student's marks, notebook and page change together."""
    pressed = []
    before = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if pressed:
        raise KeyboardInterrupt
