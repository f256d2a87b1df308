"""The files in a folder or a zip. A zip is read in memory, so it cannot write anywhere."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

MB = 10**6
LARGEST_FILE = 100 * MB
LARGEST_ZIP = 300 * MB
"""All that one student's zip holds, with the zips inside it."""
MOST_FILES = 20_000
DEEPEST_ZIP = 2
_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Unreadable(ValueError):
    pass


class File(NamedTuple):
    parts: tuple[str, ...]
    """Its path. A last part of "" stands for the folder itself, which may be empty."""
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    def read(self) -> bytes:
        if self.size > LARGEST_FILE:
            raise Unreadable(f"{self.name} is over the limit of {LARGEST_FILE // MB} MB.")
        try:
            with self.open() as file:
                return file.read(self.size)  # no more than it claims to hold
        except _DAMAGE as error:
            raise Unreadable(f"{self.name} cannot be read: {error}.") from None


def on_disk(path: Path, inside: tuple[str, ...] = ()) -> Iterator[File]:
    """A file, or all that is in a folder, with the path's own name as the first part."""
    # A file name may hold bytes that are not text.
    parts = *inside, path.name.encode(errors="backslashreplace").decode()
    if not path.is_dir():
        yield File(parts, path.stat().st_size if path.exists() else 0, lambda: path.open("rb"))
        return
    yield File((*parts, ""), 0, io.BytesIO)
    for entry in sorted(path.iterdir()):
        if not _is_clutter(entry.name):
            yield from on_disk(entry, parts)


def in_zip(name: str, source: Path | IO[bytes]) -> list[File]:
    try:
        archive = zipfile.ZipFile(source)
    except _DAMAGE as error:
        raise Unreadable(f"{name} is not a whole zip: {error}.") from None
    if len(archive.infolist()) > MOST_FILES:
        raise Unreadable(f"{name} is over the limit of {MOST_FILES:,} files.")
    files = []
    for entry in archive.infolist():
        *folders, last = re.split(r"[/\\]", _decoded_name(entry))
        parts = *(folder for folder in folders if folder not in ("", ".", "..")), last
        if any(parts) and not any(map(_is_clutter, parts)):
            files.append(File(parts, entry.file_size, partial(_open_entry, archive, entry)))
    return sorted(files, key=lambda file: file.parts)


def unpacked(file: File) -> list[File]:
    """The file itself, or all that a student's zip holds."""
    files, size = [file], 0
    for _ in range(DEEPEST_ZIP):
        zips, files = [f for f in files if f.is_zip], [f for f in files if not f.is_zip]
        for each in zips:
            inside = in_zip(each.name, io.BytesIO(each.read()))
            files += [f._replace(parts=each.parts + f.parts) for f in inside if f.name]
            size += sum(f.size for f in inside)
            if size > LARGEST_ZIP or len(files) > MOST_FILES:
                limits = f"{LARGEST_ZIP // MB} MB or {MOST_FILES:,} files"
                raise Unreadable(f"{file.name} unpacks to over the limit of {limits}.")
    return files


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _decoded_name(entry: zipfile.ZipInfo) -> str:
    """Many programs write names in UTF-8 without the flag that says so."""
    with suppress(UnicodeError):
        if not entry.flag_bits & 0x800:
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise ValueError("it needs a password")
    # With other methods, `zipfile` puts no limit on how much it unpacks at a time.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("its zip uses an unusual compression; unpack it first")
    return archive.open(entry)
