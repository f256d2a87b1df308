"""`rnnt-edu transcribe`."""

import argparse
import json
from pathlib import Path

from . import recordings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print each file's name, a tab, and what the model hears in it."
    recordings.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..speech import read_features

    model = recordings.load_model(args.model)

    def transcribe(_: int, path: Path) -> None:
        text = recordings.hear(model, read_features(path, model.feature_settings))
        report = {"audio_filepath": str(path), "text": text}
        print(json.dumps(report) if args.json else f"{path}\t{text}")

    return recordings.for_each_file(args, transcribe)
