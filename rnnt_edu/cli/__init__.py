"""The `rnnt-edu` command.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`. It imports what it needs
when it runs, so that `bench` works on a server that has no Jupyter and no audio libraries.
"""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import align, bench, course, grade, lab, train, transcribe

COMMANDS = {
    "lab": (lab, "open the book in JupyterLab"),
    "train": (train, "train a recogniser on spoken digits or on your own speech"),
    "transcribe": (transcribe, "write down what a model hears in audio files"),
    "align": (align, "time and draw each word of audio files"),
    "bench": (bench, "time the losses on this machine"),
    "course": (course, "make an nbgrader course with the book's assignments"),
    "grade": (grade, "grade submissions into a marks file and feedback pages"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status."""
    parser = _build_parser()
    args, extra = parser.parse_known_args(argv)
    if extra and args.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    args.extra = extra
    module, _ = COMMANDS[args.command]
    try:
        return module.run(args) or 0
    except (ValueError, OSError, FloatingPointError, ModuleNotFoundError) as error:
        print(f"rnnt-edu {args.command}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rnnt-edu",
        description="An executable textbook on the losses that train speech recognisers.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        # An abbreviation of one of `lab`'s options could be an option of JupyterLab's.
        module.add_arguments(commands.add_parser(name, help=summary, allow_abbrev=name != "lab"))
    return parser
