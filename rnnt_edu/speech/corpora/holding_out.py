"""Keeping held-out speech apart from training speech.

A recording is known by a hash of its file, so a copy under another name is the same recording.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from .manifest import BadLines, Entry

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 500  # recordings; decoding more would take long and tell little


def hold_out(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Entries to train on and entries to report on, with each recording wholly in one of them."""
    recordings = _by_recording(entries)
    if len(recordings) < 2:
        raise ValueError(
            f"{entries[0].line.manifest} has only one recording, so none can be held out; "
            "add another, or give a held-out manifest"
        )
    # The hashes' order is as good as random, and depends on no seed, name or order of lines.
    groups = [recordings[digest] for digest in sorted(recordings)]
    count = min(max(round(HELD_OUT_SHARE * len(groups)), 1), MOST_HELD_OUT)
    training = [entry for group in groups[count:] for entry in group]
    return training, [entry for group in groups[:count] for entry in group]


def note_overlaps(training: Sequence[Entry], held_out: Sequence[Entry], bad: BadLines) -> None:
    """Name each held-out line that has samples in common with a training line."""
    heard = _by_recording(training)
    for digest, entries in _by_recording(held_out).items():
        for line, segment, _ in entries:
            for other in heard.get(digest, []):
                shared = min(segment.stop, other.segment.stop) - max(
                    segment.start, other.segment.start
                )
                # Neighbouring segments can share a sample or two through rounding.
                if shared > 0.01 * segment.rate:
                    bad.causes[line] = f"its audio is also trained on, at {other.line}"


def _by_recording(entries: Sequence[Entry]) -> dict[bytes, list[Entry]]:
    digests = {}
    for path in {entry.segment.path for entry in entries}:
        with path.open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").digest()
    recordings = defaultdict(list)
    for entry in entries:
        recordings[digests[entry.segment.path]].append(entry)
    return recordings
