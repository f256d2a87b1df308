"""NeMo's manifests: one JSON object a line, with `audio_filepath` and `text`."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from .audio import Segment, find_segment
from .typed import read_utf8, tidy_text


class Line(NamedTuple):
    """A place in a manifest."""

    manifest: Path
    number: int

    def __str__(self) -> str:
        return f"{self.manifest}:{self.number}"


class Entry(NamedTuple):
    """What one line asks for."""

    line: Line
    segment: Segment
    text: str


class BadLines:
    """Collects what is wrong with each line, so that one run names them all."""

    def __init__(self) -> None:
        self.causes: dict[Line, str] = {}

    @contextmanager
    def noting(self, line: Line) -> Iterator[None]:
        """Put an error in the block down to `line`, and carry on after the block."""
        try:
            yield
        except (ValueError, OSError) as error:
            self.causes[line] = str(error)

    def raise_any(self) -> None:
        if count := len(self.causes):
            details = [f"{line}: {cause}" for line, cause in sorted(self.causes.items())]
            raise ValueError("\n".join([f"{count} bad manifest line{'s' * (count > 1)}", *details]))


def read_manifest(path: Path, bad: BadLines) -> list[Entry]:
    """An entry for each good line. The others go to `bad`, and blank ones are skipped."""
    contents = read_utf8(path)
    _check_layout(path, contents)
    entries = []
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    for number, source in enumerate(contents.split("\n"), start=1):
        if source.strip():
            with bad.noting(line := Line(path, number)):
                entries.append(_parse(source, line))
    return entries


def _check_layout(path: Path, contents: str) -> None:
    """A file of another layout gets one message, and not one for each of its lines."""
    if re.match(r"\s*\[\s*[{\]]", contents):
        layout = "is a JSON array"
    elif re.match(r"\s*{ *\n", contents):
        layout = "spreads an object over several lines"
    elif not re.search(r"^\s*{", contents, re.MULTILINE):
        layout = "is not a manifest"
    else:
        return
    raise ValueError(
        f"{path} {layout}; expected one JSON object on each line, with no commas between them"
    )


def _parse(source: str, line: Line) -> Entry:
    try:
        fields = json.loads(source, parse_int=float)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON at column {error.colno}: {error.msg}") from error
    if not isinstance(fields, dict):
        raise ValueError("expected one JSON object, with audio_filepath and text")
    old_key = "audio_filename" in fields and "audio_filepath" not in fields  # NeMo takes either
    path = _string(fields, "audio_filename" if old_key else "audio_filepath")
    text = _string(fields, "text")
    segment = find_segment(
        line.manifest.parent / os.path.expanduser(path),
        offset=_seconds(fields, "offset"),
        duration=_seconds(fields, "duration") or None,  # in NeMo, 0 means "to the end"
    )
    return Entry(line, segment, tidy_text(text))


def _string(fields: dict[str, Any], key: str) -> str:
    if key not in fields:
        raise ValueError(f"{key} is missing; the keys are {list(fields)}")
    if not isinstance(fields[key], str):
        raise ValueError(f"{key} is {json.dumps(fields[key])}; expected a string")
    return fields[key]


def _seconds(fields: dict[str, Any], key: str) -> float:
    if (value := fields.get(key)) is None:
        return 0.0
    with suppress(ValueError):  # a shell script quotes its numbers
        if isinstance(value, float | str) and 0 <= float(value) < math.inf:
            return float(value)
    raise ValueError(f"{key} is {json.dumps(value)}; expected a number of seconds, 0 or more")
