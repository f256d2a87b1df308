"""How Canvas, Moodle and Blackboard name what they download, and what they import."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .archives import File

_MOODLE = re.compile(r"(?P<name>.+)_(?P<number>\d+)_assignsubmission_.*")
# The word before the time is "attempt" in English.
_BLACKBOARD = re.compile(r"(?P<start>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(-\d\d){5})(?P<rest>[_.].+)")
# One digit is no file's number: in smith_4821_1_forward_backward, it is the assignment's.
_CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE)?_(?P<number>\d+)_((?P<file>\d\d+)_.+|(text|link)\.html)", re.I
)
_ANONYMOUS = re.compile(r"(LATE_)?anon_[^\W_]{5}_(\d+_.+|(text|link)\.html)")


class Label(NamedTuple):
    """What the name of a file or folder says about who handed it in."""

    student: str
    platform: str = ""
    key: str = ""
    """What tells this student from the others in one download."""
    id: str = ""
    """The platform's id, if it lasts from one assignment to the next."""
    attempt: str = ""
    """Sorts a student's attempts by time, where the platform tells."""
    late: bool = False


def read_label(name: str, beside: Mapping[str, File]) -> Label | None:
    """`None` if no platform made this name. `beside` holds the download's files, by name."""
    if match := _MOODLE.fullmatch(name):
        # The number is the student's in this assignment only.
        return Label(unicodedata.normalize("NFC", match["name"]), "moodle", match["number"])
    if match := _BLACKBOARD.fullmatch(name):
        start, receipt = match["start"], beside.get(f"{name[: match.end('time')]}.txt")
        student = user = start.rpartition("_")[2]
        # A title and a username may both hold "_". The receipt starts "Name: Full Name (username)".
        text = receipt.read().decode(errors="replace") if receipt else ""
        if (who := re.match(r"[^:\n]*: *(.*) \((.+)\)", text)) and start.endswith(f"_{who[2]}"):
            student, user = who[1], who[2]
        return Label(student, "blackboard", start, user, match["time"])
    if _ANONYMOUS.fullmatch(name):
        raise ValueError(f"{name} names no student; download again with anonymous grading off")
    if match := _CANVAS.fullmatch(name):
        number, attempt = match["number"], (match["file"] or "").zfill(20)
        return Label(
            match["name"] or number, "canvas", number, number, attempt, bool(match["late"])
        )
    return None


class Mark(NamedTuple):
    student: str
    id: str
    key: str
    score: float


def import_table(platform: str, assignment: str, marks: Sequence[Mark]) -> list[tuple]:
    """The rows of the file that `platform` takes marks from."""
    if platform == "canvas":
        rows = [(m.student, m.id, "", m.score) for m in marks if m.id.isdigit()]
        return [("Student", "ID", "Section", assignment), *rows]
    if platform == "moodle":
        rows = [(f"Participant {m.key}", m.student, "", m.score) for m in marks if m.key]
        return [("Identifier", "Full name", "Last modified (grade)", "Grade"), *rows]
    return [("Username", assignment), *((m.id, m.score) for m in marks)]
