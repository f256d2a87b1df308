"""Keeping the model of `rnnt-edu train`, without losing it or any other file."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..speech import Recogniser


def check_out(path: Path, *, force: bool) -> None:
    from .. import speech

    speech.check_writable(path)
    if os.path.lexists(path) and not force:
        raise FileExistsError(f"{path} exists; choose another name, or replace it with --force")


@contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Inside the block, Ctrl-C and a request to terminate only join a list."""
    received: list[int] = []
    earlier = {
        kind: signal.signal(kind, lambda number, _: received.append(number))
        for kind in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for kind, handler in earlier.items():
            signal.signal(kind, handler)


def save(model: Recogniser, path: Path, *, replace: bool) -> None:
    """Save at `path`, or beside it if it is taken. If that fails, try the temporary folder."""
    from .. import speech

    if os.path.lexists(path) and not replace:
        print(f"Kept {path} as it was", file=sys.stderr)
        names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        path = next(name for name in names if not os.path.lexists(name))
    try:
        speech.save_checkpoint(model, path)
    except OSError as error:
        try:
            speech.save_checkpoint(model, rescued := Path(mkdtemp(prefix="rnnt-edu-")) / path.name)
        except OSError:
            raise OSError(f"{error}. The model is not saved") from error
        raise OSError(f"{error}. The model is in {rescued} instead") from error
    print(f"Saved {path}", file=sys.stderr)
