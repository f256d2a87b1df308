"""Where the book's files are, and how to copy them without overwriting anyone's work."""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the chapters and the manual inside the package.
CHECKOUT = None if (_PACKAGE / "chapters").is_dir() else _PACKAGE.parent
CHAPTERS = (CHECKOUT or _PACKAGE) / "chapters"
BOOK = (CHECKOUT or _PACKAGE) / "book"
ASSIGNMENTS = CHAPTERS / "assignments"

RECORD = ".rnnt-edu.json"
RECORD_FORMAT = 1


class Record(NamedTuple):
    """What a folder has been given, which tells an old release from a reader's edit."""

    sha256: dict[str, str]
    """Of each file, as it was released."""
    cells: dict[str, list[str]]
    """The ids and digests of the cells in every version of each chapter."""

    @classmethod
    def read(cls, folder: Path) -> "Record":
        if folder.is_file():
            raise NotADirectoryError(f"{folder} is a file; expected a folder")
        if not (path := folder / RECORD).exists():
            return cls({}, {})
        try:
            record = json.loads(path.read_bytes())
            if record["format"] == RECORD_FORMAT:
                return cls(dict(record["sha256"]), dict(record.get("cells", {})))
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is damaged; rename it, and your work will be kept") from None
        raise ValueError(
            f"{path} has format {record['format']}, from a later release; upgrade rnnt_edu"
        )

    def save(self, folder: Path) -> None:
        write(folder / RECORD, json.dumps({"format": RECORD_FORMAT, **self._asdict()}).encode())


class Copied(NamedTuple):
    folder: Path
    written: list[str]
    kept: list[str]
    """Files that differ from this release's."""

    def __str__(self) -> str:
        lines = [f"Kept your {name}, which differs from this release's." for name in self.kept]
        return "\n".join([*lines, f"Files copied to {self.folder}: {len(self.written)}."])


def notebooks(folder: Path) -> list[Path]:
    if not (found := sorted(folder.glob("*.ipynb"))):
        raise FileNotFoundError(f"{folder} holds no notebooks; install rnnt_edu again")
    return found


def copy_files(files: dict[str, bytes], folder: Path) -> Copied:
    """Write the files that `folder` lacks."""
    record = Record.read(folder)
    copied = Copied(folder, [], [])
    for name, content in files.items():
        if not (path := folder / name).exists():
            write(path, content)
            copied.written.append(name)
        elif path.read_bytes() != content:
            copied.kept.append(name)
            continue
        record.sha256[name] = digest(content)
    record.save(folder)
    return copied


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write(path: Path, content: bytes) -> None:
    """All or nothing, because half a file would pass for the reader's own edit."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
