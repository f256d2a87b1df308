"""`rnnt-edu align`."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import recordings

if TYPE_CHECKING:
    from ..speech import Alignment

LIKELIHOOD_SECONDS = 120
"""Longer audio gets no `log_likelihood`, whose table grows with the square of the length."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print when each word's first and last letters are emitted, and draw them."
    recordings.add_arguments(parser)
    parser.add_argument(
        "--text",
        action="append",
        help="what was said, once for each file in order (default: what the model hears)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the folder for the pictures (default: this one); no file is overwritten",
    )


def run(args: argparse.Namespace) -> int:
    if args.text and len(args.text) != len(args.audio):
        raise ValueError(
            f"got {len(args.text)} --text for {len(args.audio)} audio; expected one for each file"
        )
    from .. import speech
    from ..speech.corpora.manifest import tidy_text
    from ..speech.models.sizes import check_fits
    from .picture import draw_times, save_as_new

    model = recordings.load_model(args.model)
    if args.out.is_file():
        raise ValueError(f"--out {args.out} is a file; expected a folder")
    args.out.mkdir(parents=True, exist_ok=True)

    def align(index: int, path: Path) -> None:
        features = speech.read_features(path, model.feature_settings)
        text = tidy_text(args.text[index] if args.text else model.decode(features).text)
        check_fits(model, speech.Utterance(features, text))
        alignment = speech.force_align(model, features, text)
        seconds = (len(features) - 1) * model.feature_settings.frame_seconds
        print(_as_json(path, alignment, seconds) if args.json else _as_table(path, alignment))
        figure = draw_times(alignment, features, model.feature_settings, title=path.name)
        print(f"Saved {save_as_new(figure, args.out, path.stem)}", file=sys.stderr)

    return recordings.for_each_file(args, align)


def _as_table(path: Path, alignment: Alignment) -> str:
    rows = [f"{first:7.2f} {last:7.2f}  {word}" for word, first, last in alignment.words]
    return "\n".join([f"{path}\t{alignment.text}", *rows])


def _as_json(path: Path, alignment: Alignment, seconds: float) -> str:
    words = [
        {"text": word, "first": round(first, 3), "last": round(last, 3)}
        for word, first, last in alignment.words
    ]
    report: dict[str, object] = {
        "audio_filepath": str(path),
        "text": alignment.text,
        "words": words,
        "label_seconds": [round(time, 3) for time in alignment.label_seconds],
    }
    if seconds <= LIKELIHOOD_SECONDS:
        report["log_likelihood"] = alignment.log_likelihood
    return json.dumps(report)
