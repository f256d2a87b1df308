"""What a chapter must avoid, to read well in either theme and after it has been saved."""

import re
from pathlib import Path

from matplotlib.colors import to_rgb

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "chapters").rglob("*.ipynb"))


def contrast(first, second):
    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour)
        ]
        return 0.05 + sum(share * c for share, c in zip((0.2126, 0.7152, 0.0722), linear))

    low, high = sorted(map(luminance, (first, second)))
    return high / low


def test_coloured_maths_reads_on_both_of_jupyterlabs_backgrounds():
    pages = [*NOTEBOOKS, *(ROOT / "book").glob("*.md")]
    text = "".join(path.read_text(encoding="utf-8") for path in pages)
    colours = set(re.findall(r"color\{(#\w{6})\}", text))
    assert len(colours) >= 2
    for colour in colours:
        assert contrast(colour, "#111111") > 4.4 and contrast(colour, "white") > 3.3, colour


def test_no_progress_bar_needs_a_kernel():
    for path in [*NOTEBOOKS, *(ROOT / "rnnt_edu").rglob("*.py")]:
        assert not re.search(r"tqdm\.(auto|notebook)", path.read_text(encoding="utf-8")), path
