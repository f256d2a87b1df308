"""What `transcribe` and `align` share: a model, audio files, and carrying on past a bad one."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..speech import Recogniser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a checkpoint, a packaged model such as rnnt, or a Hugging Face name or folder",
    )
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="WAV or FLAC files")
    add("--json", action="store_true", help="print one JSON line for each file")


def load_model(name: str) -> Recogniser:
    from .. import speech

    return speech.load_checkpoint(name) if Path(name).is_file() else speech.pretrained(name)


def for_each_file(args: argparse.Namespace, work: Callable[[int, Path], None]) -> int:
    """Call `work(index, path)` on every audio file, and return 1 if any failed."""
    status = 0
    for index, path in enumerate(args.audio):
        try:
            work(index, path)
        except (ValueError, OSError) as error:
            cause = error if str(error).startswith(f"{path} ") else f"{path}: {error}"
            print(f"rnnt-edu {args.command}: error: {cause}", file=sys.stderr)
            status = 1
        sys.stdout.flush()
    return status
