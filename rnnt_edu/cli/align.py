"""`rnnt-edu align`."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from . import recordings

if TYPE_CHECKING:
    from torch import Tensor

    from ..speech import Alignment, Recogniser

LIKELIHOOD_SECONDS = 120
"""Longer audio gets no `log_likelihood`, whose table grows with the square of the length."""
FORMATS = {"ctm": "word times as CTM", "srt": "SubRip subtitles", "vtt": "WebVTT subtitles"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print when each word starts and ends, and draw them."
    recordings.add_arguments(parser)
    add = parser.add_argument
    add(
        "--text",
        action="append",
        help="what was said, once for each file in order (default: what the model hears)",
    )
    add(
        "--text-file",
        action="append",
        dest="text",
        type=Path,
        metavar="FILE",
        help="a UTF-8 text file, in place of a --text",
    )
    for suffix, what in FORMATS.items():
        add(f"--{suffix}", action="store_true", help=f"also save {what}")
    add(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the folder for all that is saved (default: this one); no file is overwritten",
    )


def run(args: argparse.Namespace) -> int:
    if args.text and len(args.text) != len(args.audio):
        raise ValueError(
            f"got {len(args.text)} transcripts for {len(args.audio)} audio; "
            "expected one for each file"
        )
    from .. import speech
    from ..speech.corpora.audio import features_of
    from ..speech.corpora.typed import spell, tidy_text
    from .picture import as_png, draw_times

    model = recordings.load_model(args.model)
    _prepare_folder(args.out)

    def align(index: int, path: Path) -> None:
        if args.text:  # a fault in it should not wait for an hour of audio to be heard
            text = _read_text(args.text[index])
            spell(text, model.vocabulary)
        rate = model.feature_settings.sample_rate
        samples = speech.read_audio(path, rate)
        features = features_of(samples, model.feature_settings, name=path)
        text = tidy_text(text if args.text else recordings.hear(model, features))
        _check_length(model, features, spell(text, model.vocabulary).text)
        alignment = speech.force_align(model, features, text)
        try:
            print(_as_json(path, alignment) if args.json else _as_table(path, alignment))
        finally:  # `| head` must not cost the subtitles
            for suffix in filter(vars(args).get, FORMATS):
                _save(_as_format(suffix, alignment, path), args.out / path.stem, suffix)
        figure = draw_times(alignment, samples, rate, title=path.name)
        _save(as_png(figure), args.out / path.stem, "png")

    return recordings.for_each_file(args, align)


def _prepare_folder(folder: Path) -> None:
    if folder.is_file():
        raise ValueError(f"--out {folder} is a file; expected a folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(
            f"cannot save in {folder}: {error.strerror}; give another --out"
        ) from error


def _read_text(source: str | Path) -> str:
    from ..speech.corpora.typed import read_utf8

    if isinstance(source, Path):
        return read_utf8(source)
    if source.lower().endswith(".txt") and os.path.isfile(source):
        raise ValueError(f"--text takes the words themselves; use --text-file {source}")
    return source


def _check_length(model: Recogniser, features: Tensor, text: str) -> None:
    from ..speech.measuring.alignment import count_frames

    if (needed := model.frames_needed(text)) > (T := count_frames(model, features)):
        raise ValueError(
            f"the text is too long for {model.name}: it needs {needed * model.frame_seconds:g} s "
            f"at the least, and the audio has {T * model.frame_seconds:g} s"
        )


def _save(contents: str | bytes, stem: Path, suffix: str) -> None:
    """Save as STEM.SUFFIX or, if that is taken, as the first free one of STEM-2.SUFFIX, ..."""
    paths = (Path(f"{stem}-{n}.{suffix}" if n > 1 else f"{stem}.{suffix}") for n in count(1))
    path = next(path for path in paths if not os.path.lexists(path))
    with path.open("xb") as file:
        file.write(contents if isinstance(contents, bytes) else contents.encode(errors="replace"))
    print(f"Saved {path}", file=sys.stderr)


def _as_format(suffix: str, alignment: Alignment, path: Path) -> str:
    from ..speech import as_ctm, as_srt, as_vtt

    if suffix == "ctm":
        return as_ctm(alignment, path.stem)
    return as_srt(alignment) if suffix == "srt" else as_vtt(alignment)


def _as_table(path: Path, alignment: Alignment) -> str:
    rows = [f"{word.start:7.2f} {word.end:7.2f}  {word.text}" for word in alignment.words]
    return "\n".join([f"{path}\t{alignment.text}", *rows])


def _as_json(path: Path, alignment: Alignment) -> str:
    times = "start", "end", "first", "last"
    report: dict[str, object] = {
        "audio_filepath": str(path),
        "text": alignment.text,
        "words": [
            {"text": word.text} | {name: round(getattr(word, name), 3) for name in times}
            for word in alignment.words
        ],
        "label_spellings": alignment.label_spellings,
        "label_seconds": [round(time, 3) for time in alignment.label_seconds],
        "exact": alignment.exact,
    }
    if alignment.seconds <= LIKELIHOOD_SECONDS and alignment.log_likelihood is not None:
        report["log_likelihood"] = alignment.log_likelihood
    return json.dumps(report)
