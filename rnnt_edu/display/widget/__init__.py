"""The base class of every widget in the book.

A cell's output holds the widget's script and numbers, and a picture. It never names a model in
the kernel, which a saved notebook would outlive. While that model exists, standalone.js keeps the
two in step.
"""

import base64
import html
import io
import json
import pkgutil
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import matplotlib
import numpy as np
import traitlets
from matplotlib.figure import Figure

from ..drawing.diagram import as_array
from ..style import RC, css_variables

SHARED = Path(__file__).parent
"""The folder of the scripts and styles that widgets share."""
SCRIPT = "application/javascript"
"""JupyterLab runs an output of this type if it trusts the notebook, and else shows the picture."""
MEASURED = "measured_widget"
"""The key, in an output's metadata, of a measured widget's class and state."""
_OUTPUT = "globalThis.google?.colab?.output?.getActiveOutputArea() ?? element"
"""Where a script's output goes: on Colab, or else in JupyterLab."""
_PICTURE_SCALE = 2


def pack(values: Any, dtype: str = "float32") -> dict[str, Any]:
    """A tensor as a binary buffer, for `unpack` in common.js. Unlike JSON, it can hold -inf."""
    if dtype not in ("float64", "float32", "int32", "uint8"):
        raise ValueError(f"dtype is {dtype!r}; expected float64, float32, int32 or uint8")
    array = as_array(values).astype(dtype)
    return {"dtype": dtype, "shape": list(array.shape), "data": array.tobytes()}


class Widget(anywidget.AnyWidget):
    """A widget that is also a picture, for a chapter that has not been run, and a web page.

    A subclass names its `scripts` and `styles`, declares its state as traits with
    `.tag(sync=True)`, and defines `picture`. Its scripts are joined after common.js, controls.js
    and labels.js, and one of them defines `function render({ model, el })`.
    """

    scripts: ClassVar[tuple[str | Path, ...]] = ()
    """Paths, from the folder of the module that defines the subclass."""
    styles: ClassVar[tuple[str | Path, ...]] = ()
    measured: ClassVar[bool] = False
    """Whether its numbers differ from run to run, so that a stored chapter has to keep them."""

    _link = traitlets.Unicode().tag(sync=True)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A class that is written in a notebook has no file, and its folder is the current one.
        folder = Path(getattr(sys.modules[cls.__module__], "__file__", "")).parent.resolve()
        cls.scripts = tuple(folder / name for name in cls.scripts)
        cls.styles = tuple(folder / name for name in cls.styles)

    def __init__(self, **traits: Any) -> None:
        self._esm = self._script() + "export default { initialize: announce, render };\n"
        self._css = self._style()
        super().__init__(_link=uuid.uuid4().hex, **traits)

    def picture(self) -> Figure:
        """A still of the widget. Make it with `Figure()`, since pyplot would also display it."""
        raise NotImplementedError(f"{type(self).__name__} must define picture()")

    def to_html(self) -> str:
        """An HTML fragment that works with no kernel and makes no request."""
        return self._fragment(self._state())

    def save_html(self, path: str | Path) -> None:
        """Write a page that holds just this widget, or its picture where scripts may not run."""
        name, (png, width) = html.escape(type(self).__name__), self._png()
        page = (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}</title>'
            '<meta name="viewport" content="width=device-width"><body>'
            "<noscript><p>This is a picture of the widget. To use the widget itself, press "
            "<b>Trust HTML</b> above the page in JupyterLab, or open the file in a browser.</p>"
            f'<img alt="A picture of {name}" width="{width}" style="max-width: 100%" '
            f'src="data:image/png;base64,{png}"></noscript>{self.to_html()}'
        )
        Path(path).write_text(page, encoding="utf-8")

    def __repr__(self) -> str:
        # nbval compares this text, so it holds no address and no computed number.
        return f"<{type(self).__name__}: run this cell to interact>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._bundle()

    def _bundle(self, controls: Sequence[ipywidgets.Widget] = ()) -> Any:
        state, (png, width) = self._state(), self._png()
        ids = [control.model_id for control in controls]
        script = self._program(_OUTPUT, state, link=self._link, controls=ids)
        metadata: dict[str, Any] = {"image/png": {"width": width}}
        if self.measured:
            name = f"{type(self).__module__}:{type(self).__name__}"
            metadata[MEASURED] = {"class": name, "state": state}
        return {"text/plain": repr(self), "image/png": png, SCRIPT: script}, metadata

    def _state(self) -> str:
        own = set(self.keys) - set(ipywidgets.DOMWidget.class_trait_names())
        state = self.get_state(sorted(name for name in own if not name.startswith("_")))
        return json.dumps(state, default=lambda data: {"base64": base64.b64encode(data).decode()})

    def _png(self) -> tuple[str, int]:
        """The picture in base 64, and the width at which to show it."""
        png = io.BytesIO()
        with matplotlib.rc_context(RC):
            figure = self.picture()
            figure.savefig(png, format="png", dpi=_PICTURE_SCALE * figure.dpi)
        width = int(np.round(figure.get_figwidth() * figure.dpi))
        return base64.b64encode(png.getvalue()).decode(), width

    @classmethod
    def _fragment(cls, state: str) -> str:
        program = cls._program("document.currentScript.parentElement", state)
        return f"<div><script>{program}</script></div>"

    @classmethod
    def _program(cls, element: str, state: str, **link: Any) -> str:
        """JavaScript that draws the widget in `element`, which is an expression."""
        # With no "<" in it, a token such as "</script>" cannot end the script.
        options = json.dumps({"state": state, "css": cls._style(), **link}).replace("<", "\\u003c")
        return f"(() => {{\n{cls._script()}start({element}, {options});\n}})();"

    @classmethod
    def _script(cls) -> str:
        shared = _join("common.js", "controls.js", "labels.js", "standalone.js")
        # In a scope of its own, a widget's script may use any name.
        return (
            f"{shared}\nconst render = (() => {{\n{_join(*cls.scripts)}\nreturn render;\n}})();\n"
        )

    @classmethod
    def _style(cls) -> str:
        return css_variables() + _join("common.css", *cls.styles)


class _Controlled(ipywidgets.VBox):
    def __repr__(self) -> str:
        return repr(self.children[-1])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.children[-1]._bundle(self.children[:-1])


def with_controls(widget: Widget, *controls: ipywidgets.Widget) -> ipywidgets.VBox:
    """`widget` below some ipywidgets. Unlike a plain VBox, it outlives the kernel."""
    return _Controlled([*controls, widget])


def measured_html(metadata: dict[str, Any]) -> str:
    """What `to_html` gave for the measured widget whose output has this metadata."""
    kept = metadata[MEASURED]
    return pkgutil.resolve_name(kept["class"])._fragment(kept["state"])


def _join(*names: str | Path) -> str:
    return "\n".join((SHARED / name).read_text(encoding="utf-8") for name in names)
