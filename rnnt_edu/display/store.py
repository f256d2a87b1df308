"""Run chapters and store their outputs in a clean, repeatable form.

python -m rnnt_edu.display.store chapters/02_forward.ipynb
"""

import argparse
import base64
import copy
import io
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from PIL import Image

from .widget import SCRIPT

MOST_BYTES = 600_000
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# A tqdm bar, with or without a total. tests/nbval.cfg holds the same pattern.
PROGRESS = re.compile(
    r"(?<![^\r\n])[^\r\n]*\[\d+:[\d:]+(?:<[\d:?]+)?, +[\d.?]+ ?\w*/\w+[^\]\r\n]*\] *"
)
_MACHINE_PATH = re.compile(
    r"(?<![\w.:/<-])/(?:home|Users|root|tmp|var|opt|usr|mnt|work\w*)/|\b[A-Z]:\\\w|site-packages"
)
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_VOLATILE_CELL_METADATA = ("execution", "collapsed", "scrolled", "trusted")


class StoreError(Exception):
    """A chapter that is not fit to store."""


def store(path: Path, *, timeout: int = 300) -> int:
    """Run the notebook and rewrite it, returning its size. On failure the file is left alone."""
    notebook = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": str(path.parent)}}
    NotebookClient(notebook, timeout=timeout, kernel_name="python3", resources=resources).execute()
    clean(notebook)
    for colours in (128, 64, 32):
        smaller = _with_palette(notebook, colours)
        if len(data := _serialised(smaller)) <= MOST_BYTES:
            break
    if found := problems(smaller):
        raise StoreError("\n".join(found))
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
    return len(data)


def clean(notebook: NotebookNode) -> None:
    """Remove whatever differs between two runs, or needs the kernel that made it.

    Cells keep their ids, by which an upgrade finds a reader's answers.
    """
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(_METADATA)
    for cell in notebook.cells:
        for key in _VOLATILE_CELL_METADATA:
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = _joined_streams(cell.outputs)
            for output in cell.outputs:
                _clean_output(output)


def problems(notebook: NotebookNode) -> list[str]:
    """Each way in which a notebook falls short of a stored chapter."""
    found = []
    if (size := len(_serialised(notebook))) > MOST_BYTES:
        found.append(f"it takes {size // 1000} kB; the limit is {MOST_BYTES // 1000} kB")
    if "widgets" in notebook.metadata:
        found.append("it holds widget state")
    for number, cell in enumerate(notebook.cells, start=1):
        found += [f"cell {number} {problem}" for problem in _cell_problems(cell)]
    return found


def _cell_problems(cell: NotebookNode) -> Iterator[str]:
    if "execution" in cell.metadata:
        yield "holds timestamps"
    if cell.cell_type == "code" and cell.source.strip() and cell.execution_count is None:
        yield "has not been run"
    texts = [cell.source]
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        texts += [output.get("text", ""), *(str(data[k]) for k in data if k.startswith("text/"))]
        if output.output_type == "error" and "raises-exception" not in cell.metadata.get(
            "tags", []
        ):
            yield f"raises {output.ename}"
        if output.get("name") == "stderr" and output.text:
            yield f"warns: {output.text.strip()[:300]}"
        if WIDGET_VIEW in data:
            yield "shows a widget that needs its kernel, and has no picture (see with_controls)"
    if any(PROGRESS.search(text) for text in texts[1:]):
        yield "holds a progress bar"
    if path := _MACHINE_PATH.search("\n".join(texts)):
        yield f"holds a machine's path: {path.string[path.start() :].split()[0]}"


def _clean_output(output: NotebookNode) -> None:
    # A progress bar is emptied, not removed, because nbval counts a cell's outputs.
    if output.output_type == "stream":
        output.text = re.sub(r"\r *", "", re.sub(PROGRESS.pattern + r"\n?", "", output.text))
    elif output.output_type == "error":
        output.traceback = [f"{output.ename}: {output.evalue}"]  # the frames name local files
    elif WIDGET_VIEW in output.data and PROGRESS.search(output.data["text/plain"]):
        output.data = NotebookNode({"text/plain": ""})
    elif "image/png" in output.data:
        output.data.pop(SCRIPT, None)  # a widget is stored as its picture


def _joined_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Where the kernel splits printed text depends on timing, as does where stderr falls in it."""
    joined: list[NotebookNode] = []
    for output in outputs:
        earlier = joined if output.get("name") == "stderr" else joined[-1:]
        same = [one for one in earlier if "name" in one and one.name == output.get("name")]
        if same:
            same[0].text += output.text
        else:
            joined.append(output)
    return joined


def _with_palette(notebook: NotebookNode, colours: int) -> NotebookNode:
    """A copy in which each PNG has a palette, at about a third of the size."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/png" in data:
                data["image/png"] = _quantised(data["image/png"], colours)
    return notebook


def _quantised(encoded: str, colours: int) -> str:
    image = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGBA")
    opaque = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    # Maximum coverage keeps rare colours, such as a thin line's, that the other methods merge.
    small = opaque.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)
    png = io.BytesIO()
    small.save(png, "png", optimize=True)
    return base64.b64encode(png.getvalue()).decode()


def _serialised(notebook: NotebookNode) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Run notebooks and store clean outputs.")
    parser.add_argument("notebooks", nargs="+", type=Path)
    parser.add_argument("--timeout", type=int, default=300, help="seconds allowed for each cell")
    options, failed = parser.parse_args(arguments), False
    expected = (
        StoreError,
        CellExecutionError,
        CellTimeoutError,
        DeadKernelError,
        OSError,
        ValueError,
    )
    for path in options.notebooks:
        start = time.perf_counter()
        try:
            size = store(path, timeout=options.timeout)
            print(f"{path}: {size // 1000} kB, {time.perf_counter() - start:.0f} s")
        except expected as error:
            print(f"{path} was not stored:\n{error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
