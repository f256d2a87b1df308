"""Writing a file so that it is either whole or not there."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(path: Path, contents: bytes | memoryview) -> None:
    """A failure or an interruption leaves any earlier file at `path` intact."""
    # A rename is atomic only within one file system, so the draft is written beside its target.
    with TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
        draft = Path(folder) / "draft"
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
