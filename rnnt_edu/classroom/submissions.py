"""Finding each student's notebook among the files that were handed in."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode, ValidationError, v4

from .archives import File, Unreadable, in_zip, on_disk, unpacked
from .platforms import Label, read_label
from .restoring import grade_id, named_cells, restore, work_digest

RECEIPTS = ("timestamp.txt", "submission_secret.txt")
"""What nbgrader's exchange puts beside a notebook, and needs for late penalties and feedback."""


class Submission(NamedTuple):
    id: str
    label: Label
    files: list[tuple[Label, File]]
    namesake: bool = False
    """Whether the name fits several students. If so, `id` only tells this row from theirs."""


class Work(NamedTuple):
    """The notebook that counts."""

    label: Label
    file: File
    notebook: NotebookNode
    receipts: dict[str, bytes]
    note: str = ""


class Ungradable(Exception):
    """Why a submission gets no score."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def safe_id(name: str) -> str:
    """The name if nbgrader, which puts ids into paths and patterns, can take it as it is."""
    if re.fullmatch(r"\w[\w.@-]*", name):
        return name
    return "_".join([*re.findall(r"\w+", name), hashlib.sha256(name.encode()).hexdigest()[:6]])


def find_submissions(
    source: Path, known: Mapping[str, Iterable[str]], assignment: str, others: Collection[str] = ()
) -> list[Submission]:
    """One submission for each student in a folder, a zip or a single notebook.

    Args:
        known: the ways to write each known student's name, by id.
        others: the other assignments, whose folders are skipped.
    """
    files = [f for f in _download(source) if not any(part in others for part in f.parts[:-1])]
    beside = {file.name: file for file in files if len(file.parts) == 1}
    labelled = [(_label(file, beside, known), file) for file in files]
    ids_by_name = defaultdict(set)
    for id, names in known.items():
        for name in names:
            ids_by_name[_words(name)].add(id)
    for label, _ in labelled:
        if label.id:
            ids_by_name[_words(label.student)].add(safe_id(label.id))
    groups, unclear = defaultdict(list), set()
    for label, file in labelled:
        id = safe_id(label.id or label.student)
        if not label.id and id not in known and (ids := ids_by_name[_words(label.student)]):
            if len(ids) == 1:
                (id,) = ids
            else:
                unclear.add(id)
        groups[id].append((label, file))
    if assignment in groups and any(file.name for _, file in groups[assignment]):
        raise ValueError(f"{assignment} in {source} names no student; name it after its author")
    return [each for id in groups for each in _split(id, groups[id], id in unclear)]


def _download(source: Path) -> list[File]:
    """The files, less any folder or zip that only wraps them all."""
    files = list(on_disk(source.resolve()))
    if source.is_dir():
        files = _inside(files)
    elif files[0].is_zip and not read_label(source.name, {}):
        files = in_zip(source.name, source)
    while len(tops := {file.parts[0] for file in files}) == 1:
        (top,) = tops
        if read_label(top, {}):
            break
        if source.is_dir() and files[0].is_zip and files[0].parts == (top,):
            inner = in_zip(top, source / top)
        else:
            inner = _inside(files)
        zipped_folder = not source.is_dir() and inner and top == source.stem
        if not zipped_folder and not any(read_label(file.parts[0], {}) for file in inner):
            break
        files, source = inner, source / top / "-"
    return files


def _inside(files: list[File]) -> list[File]:
    return [file._replace(parts=file.parts[1:]) for file in files if any(file.parts[1:])]


def _label(file: File, beside: Mapping[str, File], known: Collection[str]) -> Label:
    top, is_folder = file.parts[0], len(file.parts) > 1
    if is_folder and top in known:
        return Label(top)
    plain = top if is_folder else re.sub(r"(?i)(\.ipynb)*\.\w+$", "", top)
    return read_label(top, beside) or Label(plain)


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.split(r"[\s,_]+", unicodedata.normalize("NFC", name).casefold().strip()))


def _split(id: str, files: list[tuple[Label, File]], unclear: bool) -> Iterator[Submission]:
    """One submission, unless the platform says that these files are from several students."""
    labels = {label.key: label for label, _ in files}
    work = [(label, file) for label, file in files if file.name]
    if len(labels.keys() - {""}) < 2 and not unclear:
        yield Submission(id, labels[max(labels)], work)
        return
    for key, label in labels.items():
        own = [pair for pair in work if pair[0].key == key]
        yield Submission(safe_id(f"{label.student} {key}"), label, own, namesake=True)


def choose_notebook(
    submission: Submission, release: NotebookNode, superseded: Collection[str] = ()
) -> Work:
    """The latest copy of `release`, whatever its name. A `superseded` digest counts last."""
    if submission.namesake:
        raise Ungradable("ambiguous", "Students share this name; put each one's id in its place.")
    found, refusals = [], []
    for label, handed_in in submission.files:
        try:
            files = [file for file in unpacked(handed_in) if file.name not in RECEIPTS]
        except Unreadable as error:
            files = []
            refusals.append((label, handed_in, Ungradable("not a notebook", str(error))))
        for file in files:
            try:
                found.append(Work(label, file, _read(file, release), _receipts(file, submission)))
            except Ungradable as refusal:
                refusals.append((label, file, refusal))
    # A damaged notebook says more than the essay beside it.
    telling = [r for r in refusals if r[1].is_zip or ".ipynb" in r[1].name.lower()]
    if not found:
        if not (errors := [error for *_, error in telling or refusals]):
            raise Ungradable("missing", "Nothing was handed in.")
        raise Ungradable(max(e.status for e in errors), " ".join(map(str, errors[:3])))
    found = [work for work in found if work_digest(work.notebook) not in superseded] or found
    attempts = {work.label.attempt for work in found}
    latest = [work for work in found if "" in attempts or work.label.attempt == max(attempts)]
    if len({work_digest(work.notebook) for work in latest}) > 1:
        names = ", ".join("/".join(work.file.parts) for work in latest)
        raise Ungradable("ambiguous", f"These versions differ; leave only one: {names}.")
    notes = [f"The latest of {len(attempts)} attempts."] if latest != found else []
    notes += [str(e) for label, _, e in telling if label.attempt > latest[0].label.attempt]
    return latest[0]._replace(note=" ".join(notes))


def _receipts(notebook: File, submission: Submission) -> dict[str, bytes]:
    beside = (file for _, file in submission.files if file.parts[:-1] == notebook.parts[:-1])
    return {file.name: file.read() for file in beside if file.name in RECEIPTS}


def _read(file: File, release: NotebookNode) -> NotebookNode:
    try:
        # Given bytes, `json` handles a byte-order mark and UTF-16.
        notebook = v4.to_notebook(json.loads(file.read()))
        restored = restore(notebook, release)
        v4.writes(restored).encode()
    except Unreadable as error:
        raise Ungradable("not a notebook", str(error)) from None
    except (UnicodeError, json.JSONDecodeError, RecursionError) as error:
        raise Ungradable("not a notebook", f"{file.name} is not readable JSON: {error}.") from None
    except (AttributeError, KeyError, TypeError, ValidationError):
        raise Ungradable("not a notebook", f"{file.name} has no valid list of cells.") from None
    if not named_cells(release).keys() & {grade_id(cell) for cell in notebook.cells}:
        raise Ungradable("wrong notebook", f"{file.name} has none of this assignment's cells.")
    return restored
