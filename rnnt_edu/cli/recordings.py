"""What `transcribe` and `align` share: a model, audio files, and carrying on past a bad one."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

    from ..speech import Recogniser

ATTENTION_SECONDS = 120  # a decoder that attends to every frame for every label is slow beyond this


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a checkpoint, a packaged model such as rnnt, or a Hugging Face name or folder",
    )
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="audio or video files")
    add("--json", action="store_true", help="print one JSON line for each file")


def load_model(name: str) -> Recogniser:
    from .. import speech

    return speech.load_checkpoint(name) if Path(name).is_file() else speech.pretrained(name)


def hear(model: Recogniser, features: Tensor) -> str:
    """What the model hears, in a recording of any length."""
    from .. import speech

    seconds = len(features) * model.feature_settings.frame_seconds
    if isinstance(model, speech.JointRecogniser) and seconds > ATTENTION_SECONDS:
        return speech.CTCRecogniser.decode(model, features).text
    return model.decode(features).text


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
