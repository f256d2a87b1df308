"""Alt text for the chapters' figures, which is `alt` in the metadata of the cell that draws one."""

import re

from nbformat import NotebookNode

_WIDGET = re.compile(r"<(\w+): run this cell to interact>")


def describe_figure(cell: NotebookNode, chapter: str) -> None:
    """Put the cell's alt text where MyST-NB looks for it."""
    images = [output.data for output in cell.outputs if "image/png" in output.get("data", {})]
    if not images:
        return
    alt = cell.metadata.get("alt", "").strip()
    # Only a draft shows a widget's picture.
    if not alt and (widget := _WIDGET.fullmatch(images[0].get("text/plain", ""))):
        alt = f"A still of the {widget[1]} widget, which the text around it describes."
    if not alt or len(images) > 1:
        raise ValueError(
            f"cell {cell.id} of {chapter} must draw one figure, and describe it with `alt` in its "
            "metadata"
        )
    cell.metadata["mystnb"] = {"image": {"alt": alt}}
