"""Noticing that a file was cut short, which FFmpeg passes over in silence.

These formats are runs of parts that each state their size. Each function reads only those sizes,
and returns how many bytes the file must have. It stops at anything else, such as an added tag.
"""

import io
from typing import BinaryIO


def missing_bytes(file: BinaryIO) -> int:
    """How far the file falls short of what it promises. It is 0 if the format promises nothing."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 12)
    promise = _PROMISES.get(head[:4]) or _PROMISES.get(head[4:8])
    return max(promise(file) - size, 0) if promise else 0


def _riff(file: BinaryIO) -> int:
    """WAV and AVI: chunks, up to the one that holds the sound."""
    at = 12
    while len(head := _read(file, at, 12)) == 12:
        size = int.from_bytes(head[4:8], "little")
        if head[:4] == b"data" or head[:4] + head[8:] == b"LISTmovi":
            # A program that writes to a pipe cannot know the size, and puts about 2 or 4 GiB.
            streamed = 0x7FFF0000 <= size <= 0x80000000 or size >= 0xFFFF0000
            return 0 if streamed else at + 8 + size
        at += 8 + size + size % 2
    return 0


def _rf64(file: BinaryIO) -> int:
    """WAV that may pass 4 GiB."""
    return 8 + int.from_bytes(_read(file, 20, 8), "little")


def _wave64(file: BinaryIO) -> int:
    size = int.from_bytes(_read(file, 16, 8), "little")
    return size if size < 2**62 else 0


def _caf(file: BinaryIO) -> int:
    """Apple's chunks, up to the one that holds the sound. Its size is -1 if unknown."""
    at = 8
    while len(head := _read(file, at, 12)) == 12 and head[4] == 0:
        at += 12 + int.from_bytes(head[4:])
        if head[:4] == b"data":
            break
    return at


def _mp4(file: BinaryIO) -> int:
    """M4A, MP4 and MOV: boxes."""
    at = promised = 0
    while len(head := _read(file, at, 16)) >= 8:
        size = int.from_bytes(head[:4])
        size = int.from_bytes(head[8:]) if size == 1 else size
        if not 8 <= size < 2**48:
            break
        at += size
        if head[4:8] in (b"mdat", b"moov", b"moof"):
            promised = at
    return promised


def _ogg(file: BinaryIO) -> int:
    """Pages, each with a table of its pieces' sizes. Voice notes often lack an end marker."""
    at = 0
    while (head := _read(file, at, 27)).startswith(b"OggS"):
        pieces = head[-1]
        at += 27 + pieces + sum(file.read(pieces))
    return at


def _matroska(file: BinaryIO) -> int:
    """WebM and MKV: elements. A browser leaves the outer ones unsized, so those are entered."""
    at = 0
    while len(head := _read(file, at, 12)) > 4:
        # A name and a size. The leading zeros of each say how many bytes it has.
        name = 9 - head[0].bit_length()
        if name > 4 or (width := 9 - head[name].bit_length()) > 8:
            break
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(head[name : name + width]) & unknown
        at += name + width + (0 if size == unknown else size)
        if head[:4] == b"\x18\x53\x80\x67" and size != unknown:  # the element that holds the rest
            break
    return at


_PROMISES = {
    b"RIFF": _riff,
    b"RF64": _rf64,
    b"riff": _wave64,
    b"caff": _caf,
    b"ftyp": _mp4,
    b"OggS": _ogg,
    b"\x1a\x45\xdf\xa3": _matroska,
}


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(min(at, file.seek(0, io.SEEK_END)))
    return file.read(count)
