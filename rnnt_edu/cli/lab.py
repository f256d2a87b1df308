"""`rnnt-edu lab`."""

import argparse
import os
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

from ..classroom import copying, reader
from ..classroom.reader.contents import release_files
from ..classroom.reader.upgrading import update_copy

FIRST_CHAPTER = "00_tour.ipynb"
# Defaults that the reader's own settings override: Markdown pages open rendered.
_SETTINGS = Path(reader.__file__).with_name("jupyter")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # DIR is not declared: argparse would take the 8123 of JupyterLab's `--port 8123` for it.
    parser.usage = "%(prog)s [DIR] [--copy-only] [JupyterLab's options]"
    parser.description = (
        "Copy the chapters and the manual to DIR, and open the tour. After a new release, your "
        "answers are carried into the new chapters, and your old files are kept in DIR/old. "
        "Without DIR, open the chapters in the checkout."
    )
    parser.add_argument("--copy-only", action="store_true", help="stop after copying")


def run(args: argparse.Namespace) -> int:
    folder, options = _folder_and_options(args.extra)
    if folder is None:
        if args.copy_only:
            raise ValueError("--copy-only needs a folder: `rnnt-edu lab DIR --copy-only`")
        if copying.CHECKOUT is None:
            raise ValueError(
                "there is no checkout to open; `rnnt-edu lab DIR` copies the chapters to DIR "
                "and opens them there"
            )
        return _open(copying.CHECKOUT, f"chapters/{FIRST_CHAPTER}", options)
    if args.copy_only and options:
        raise ValueError(f"--copy-only starts no JupyterLab to take {' '.join(options)}")
    for news in update_copy(release_files(), folder):
        print(news, flush=True)  # flushed, because JupyterLab replaces this process
    return 0 if args.copy_only else _open(folder, FIRST_CHAPTER, options)


def _folder_and_options(arguments: list[str]) -> tuple[Path | None, list[str]]:
    """The folder is the word that is neither an option nor an option's value."""
    from jupyterlab.labapp import LabApp

    folders, options, words = [], [], iter(arguments)
    for word in words:
        if not word.startswith("-"):
            folders.append(word)
        elif "=" in word or word.lstrip("-") in LabApp.flags:
            options.append(word)
        else:
            options += [word, *islice(words, 1)]
    if len(folders) > 1:
        raise ValueError(f"expected one folder, and got {' and '.join(folders)}")
    return Path(folders[0]).expanduser() if folders else None, options


def _open(folder: Path, notebook: str, options: list[str]) -> int:
    # This interpreter's JupyterLab, whatever is first on the PATH, so its kernel has the package.
    command = [sys.executable, "-m", "jupyterlab", *options]
    # The default URL is both the page that opens and the address that is printed.
    command += [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{notebook}",
    ]
    if sys.platform != "win32" and os.geteuid() == 0 and "--allow-root" not in options:
        command.append("--allow-root")
    paths = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(_SETTINGS)])
    return _hand_over(command, os.environ | {"JUPYTER_CONFIG_PATH": os.pathsep.join(paths)})


def _hand_over(command: list[str], environment: dict[str, str]) -> int:
    """Run `command`, leaving Ctrl-C for it to handle."""
    if sys.platform != "win32":
        os.execve(command[0], command, environment)
    # Windows cannot replace a process, so this one waits.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=environment)
