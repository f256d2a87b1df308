import re
from pathlib import Path

import pytest
import torch

PAGE = Path(__file__).parents[2] / "book" / "conventions.md"
OPENING, *SECTIONS = PAGE.read_text(encoding="utf-8").split("\n## ")


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.split()[0])
def test_the_matching_calls_agree(section):
    heading = section.split()[0]
    pytest.importorskip("fast_rnnt" if heading == "k2" else heading.lower())
    code = "\n".join(re.findall(r"```python\n(.*?)```", OPENING + section, re.DOTALL))
    assert "agree(" in section
    torch.manual_seed(0)
    exec(code, {})
