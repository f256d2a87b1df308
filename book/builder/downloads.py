"""What a reader needs in order to run a chapter: the package's wheel, and the notebook."""

from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from .chapters import ROOT

_OFFER = """\
````{{container}} run-chapter
This page has already run. To change the code or do the exercises, download
[the package](path:/files/{wheel}) and [this chapter's notebook](path:/files/{notebook}).

<details><summary>How to run them</summary>

You need Python 3.11 or later, and no GPU. In the folder that holds your downloads:

```sh
python -m venv .venv
source .venv/bin/activate  # on Windows: .venv\\Scripts\\activate
python -m pip install {wheel}
rnnt-edu lab my-book
```

The last line puts every chapter and the manual in `my-book`, and starts JupyterLab there. Open
`{notebook}`, and choose **Run ▸ Run All Cells**. For the downloaded notebook alone, whose links
to other pages will not open, end with `jupyter lab {notebook}` instead.

</details>
<details><summary>How to run them on Colab</summary>

Choose **File ▸ Upload notebook** in Colab, and run the first cell. It asks for `{wheel}`,
and installs it without replacing any of Colab's packages. We have tried this in an environment
rebuilt from Colab's published versions, and not on Colab itself or on a GPU. The
[preface](/preface.md#on-colab) says more.

</details>
````"""


def build_wheel(folder: Path) -> Path:
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    return Path(wheel)


def with_offer(opening: str, notebook: Path, wheel: Path) -> str:
    """A chapter's first cell, with the downloads under its title. Both are to be in files/."""
    title, _, rest = opening.partition("\n")
    return "\n\n".join([title, _OFFER.format(notebook=notebook.name, wheel=wheel.name), rest])
