"""Turn links that work in the repository into links that work in the site.

The site has book/'s pages at its top and the chapters in chapters/.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from rnnt_edu.classroom.reader.markdown import LINK, slug

from .chapters import BOOK, CHAPTERS, ROOT


@dataclass
class Links:
    draft: bool = False
    """A draft may link to a chapter whose number no notebook has yet."""
    files: dict[str, Path] = field(default_factory=dict)
    """The linked files that are not pages, by their place in the site."""

    def rewrite(self, text: str, folder: Path) -> str:
        """`text` comes from a file in `folder`. The result works on any page."""
        return LINK.sub(lambda match: self._link(match, folder), text)

    def _link(self, match: re.Match[str], folder: Path) -> str:
        if match["path"] is None:
            return match[0]
        text, part = match["text"], f"#{slug(unquote(match['part']))}" if match["part"] else ""
        if not match["path"]:
            return f"[{text}]({part})"
        target = (folder / unquote(match["path"])).resolve()
        if target.parent == BOOK and target.suffix == ".md":
            return f"[{text}](/{target.name}{part})"
        if target.parent == CHAPTERS and target.suffix == ".ipynb":
            if self.draft and not any(CHAPTERS.glob(f"{target.name[:2]}_*.ipynb")):
                return text
            return f"[{text}](/chapters/{target.name}{part})"
        if target.is_dir():
            return text
        if not (target.is_file() and target.is_relative_to(ROOT)):
            return match[0]  # Sphinx reports it
        name = f"files/{target.relative_to(ROOT).as_posix()}"
        self.files[name] = target
        return f"![{text}](/{name})" if match["image"] else f"[{text}](path:/{name})"
