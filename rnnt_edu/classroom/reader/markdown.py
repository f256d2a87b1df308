"""The parts of the book's Markdown that differ between the repository, a copy and the site."""

import re

# Code and maths come first, so that `kernel[3, 4](x)` is passed over: its `path` is None.
LINK = re.compile(
    r"(?P<ticks>`+).+?(?P=ticks)|\$\$.+?\$\$|\$[^$\n]+\$"
    r"|(?P<image>!?)\[(?P<text>[^\[\]]*)\]\((?![a-z]+:)(?P<path>[^\s()#]*)(?:#(?P<part>[^\s)]+))?\)",
    re.DOTALL,
)
GENERATED = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)
"""The place of a part that is made from the chapters. A git host does not show the comments."""
_HEADING = re.compile(r"^```.*?^```|^#+ ([^\n]+)", re.DOTALL | re.MULTILINE)


def headings(text: str) -> list[str]:
    return [heading for heading in _HEADING.findall(text) if heading]


def slug(heading: str) -> str:
    """A heading's anchor in the repository and the site, from its text or any other anchor."""
    return re.sub(r"[^\w-]", "", heading.strip().lower().replace(" ", "-"))
