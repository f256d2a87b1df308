"""The base class of every widget in the book."""

import base64
import io
import json
import sys
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..drawing.diagram import as_array
from ..style import RC, css_variables

SHARED = Path(__file__).parent
"""The folder of the scripts and styles that widgets share."""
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
    `.tag(sync=True)`, and defines `picture`. Its scripts are joined after common.js and
    controls.js, and one of them defines `function render({ model, el })`.
    """

    scripts: ClassVar[tuple[str | Path, ...]] = ()
    """Paths, from the folder of the module that defines the subclass."""
    styles: ClassVar[tuple[str | Path, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A class that is written in a notebook has no file, and its folder is the current one.
        folder = Path(getattr(sys.modules[cls.__module__], "__file__", "")).parent.resolve()
        cls.scripts = tuple(folder / name for name in cls.scripts)
        cls.styles = tuple(folder / name for name in cls.styles)

    def __init__(self, **traits: Any) -> None:
        self._script = _join("common.js", "controls.js", *self.scripts)
        self._esm = self._script + "\nexport default { render };\n"
        self._css = css_variables() + _join("common.css", *self.styles)
        super().__init__(**traits)

    def picture(self) -> Figure:
        """A still of the widget. Make it with `Figure()`, since pyplot would also display it."""
        raise NotImplementedError(f"{type(self).__name__} must define picture()")

    def __repr__(self) -> str:
        # nbval compares this text, so it holds no address and no computed number.
        return f"<{type(self).__name__}: run this cell to interact>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return _with_picture(data, metadata, self)

    def to_html(self) -> str:
        """An HTML fragment that works with no kernel and makes no request."""
        own = set(self.keys) - set(ipywidgets.DOMWidget.class_trait_names())
        state = self.get_state(sorted(name for name in own if not name.startswith("_")))
        text = json.dumps(state, default=lambda data: {"base64": base64.b64encode(data).decode()})
        # With no "<" in it, a token such as "</script>" cannot end the script.
        literal = json.dumps(text).replace("<", "\\u003c")
        return (
            f"<div><style>{self._css}</style><script>(() => {{\n"
            f"{self._script}\n{_join('standalone.js')}\n"
            f"render({{ model: standaloneModel({literal}), "
            "el: document.currentScript.parentElement });\n})();</script></div>"
        )

    def save_html(self, path: str | Path) -> None:
        """Write a page that holds just this widget."""
        head = f'<!doctype html><meta charset="utf-8"><title>{type(self).__name__}</title>'
        viewport = '<meta name="viewport" content="width=device-width">'
        Path(path).write_text(f"{head}{viewport}<body>{self.to_html()}", encoding="utf-8")


class _Controlled(ipywidgets.VBox):
    def __repr__(self) -> str:
        return repr(self.children[-1])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return _with_picture(super()._repr_mimebundle_(**options), {}, self.children[-1])


def with_controls(widget: Widget, *controls: ipywidgets.Widget) -> ipywidgets.VBox:
    """`widget` below some ipywidgets. Unlike a plain VBox, it keeps the widget's picture."""
    return _Controlled([*controls, widget])


def _with_picture(data: dict[str, Any], metadata: dict[str, Any], widget: Widget) -> Any:
    """Jupyter prefers the live widget to the PNG. store.py keeps only the PNG."""
    png = io.BytesIO()
    with matplotlib.rc_context(RC):
        figure = widget.picture()
        figure.savefig(png, format="png", dpi=_PICTURE_SCALE * figure.dpi)
    size = {"width": int(np.round(figure.get_figwidth() * figure.dpi))}
    encoded = base64.b64encode(png.getvalue()).decode()
    return data | {"image/png": encoded}, metadata | {"image/png": size}


def _join(*names: str | Path) -> str:
    return "\n".join((SHARED / name).read_text(encoding="utf-8") for name in names)
