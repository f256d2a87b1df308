"""python -m book.builder [--run 01 02] [--into FOLDER]"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from sphinx.cmd.build import build_main

from .chapters import BOOK, read_chapters
from .downloads import build_wheel
from .sources import write_sources
from .widgets import WidgetError, make_live


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m book.builder", description="Build the book.")
    parser.add_argument(
        "--run",
        nargs="*",
        type=int,
        metavar="CHAPTER",
        help="build a draft: run only these chapters, and show pictures of the others' widgets",
    )
    parser.add_argument("--into", type=Path, default=BOOK / "_build", help="html/ is made here")
    options = parser.parse_args(arguments)
    chapters, draft, into = read_chapters(), options.run is not None, options.into
    if unknown := set(options.run or []) - {chapter.number for chapter in chapters}:
        parser.error(f"there is no chapter {min(unknown)}")

    try:
        for chapter in chapters:
            make_live(chapter, into / "widgets", run=not draft or chapter.number in options.run)
        write_sources(chapters, build_wheel(into / "wheel"), into / "source", draft=draft)
    except (WidgetError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1

    # Sphinx warns about a page only when it reads it, so a failed build must not leave a cache.
    cache, site = into / "doctrees", into / "html"
    folders = ["-c", BOOK, "-d", cache, into / "source", site]
    status = build_main(["-q", "-W", *map(str, folders)])
    if status:
        (cache / "environment.pickle").unlink(missing_ok=True)
    else:
        print(f"The book is in {site / 'index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
