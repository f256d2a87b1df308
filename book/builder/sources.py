"""Write the folder that Sphinx reads: the pages, the chapters, and the parts made from them."""

import copy
from collections.abc import Iterable
from pathlib import Path

import nbformat

from rnnt_edu.classroom.reader.markdown import GENERATED

from .api import api_pages
from .chapters import BOOK, CHAPTERS, Chapter
from .downloads import with_offer
from .figures import describe_figure
from .links import Links
from .references import references
from .solutions import solutions

_APPENDICES = ("notation", "conventions", "debugging", "solutions", "instructors", "references")
_MANUAL_STARTS, _MANUAL_ENDS = ("losses", "engine"), ("api", "contributing")


def write_sources(chapters: list[Chapter], wheel: Path, folder: Path, *, draft: bool) -> None:
    links, api = Links(draft), api_pages()
    pages = {path.stem: path.read_text(encoding="utf-8") for path in sorted(BOOK.glob("*.md"))}
    listed = "\n".join(f"- {chapter.link(chapter.title)}" for chapter in chapters)
    parts = {
        "chapters": links.rewrite(listed, BOOK),
        "solutions": links.rewrite("\n\n".join(map(solutions, chapters)), CHAPTERS),
        "references": links.rewrite(references(chapters), BOOK),
        "packages": _toctree(api, "maxdepth: 2"),
    }
    texts = {
        f"{name}.md": GENERATED.sub(lambda match: parts[match[1]], links.rewrite(text, BOOK))
        for name, text in pages.items()
    }
    texts["index.md"] += _navigation(chapters, list(pages))
    texts |= api | {f"chapters/{c.path.name}": _notebook(c, wheel, links) for c in chapters}
    links.files |= {f"files/{path.name}": path for path in [wheel, *(c.path for c in chapters)]}
    files = {name: text.encode() for name, text in texts.items()}
    _mirror(files | {name: path.read_bytes() for name, path in links.files.items()}, folder)


def _navigation(chapters: list[Chapter], pages: list[str]) -> str:
    """A page that is named nowhere here joins the manual."""
    named = {"index", "preface", *_MANUAL_STARTS, *_APPENDICES, *_MANUAL_ENDS}
    sections = {
        "Chapters": ["preface", *(f"chapters/{chapter.path.stem}" for chapter in chapters)],
        "Appendices": [page for page in _APPENDICES if page in pages],
        "Manual": [*_MANUAL_STARTS, *(page for page in pages if page not in named), *_MANUAL_ENDS],
    }
    return "".join(_toctree(v, "hidden:", f"caption: {k}") for k, v in sections.items())


def _toctree(pages: Iterable[str], *options: str) -> str:
    return "\n".join(["", "```{toctree}", *(f":{option}" for option in options), *pages, "```", ""])


def _notebook(chapter: Chapter, wheel: Path, links: Links) -> str:
    notebook = copy.deepcopy(chapter.notebook)
    # Only a downloaded notebook has anything to install.
    notebook.cells = [c for c in notebook.cells if "colab" not in c.metadata.get("tags", [])]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = links.rewrite(cell.source, CHAPTERS)
        elif cell.cell_type == "code":
            describe_figure(cell, chapter.path.name)
            # A stored progress bar is an empty output, which would be drawn as an empty box.
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("text") != "" and output.get("data") != {"text/plain": ""}
            ]
    notebook.cells[0].source = with_offer(notebook.cells[0].source, chapter.path, wheel)
    return nbformat.writes(notebook)


def _mirror(files: dict[str, bytes], folder: Path) -> None:
    """Touch only the files that changed, since Sphinx goes by their times."""
    for path in list(folder.rglob("*")):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
