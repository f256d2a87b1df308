"""Speak, or drop a file, and see what a model hears.

Whatever comes from the voice travels in messages, and is never a trait. A cell's output, a saved
page and JupyterLab's saved widget state all hold traits alone.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ..drawing.figures import WIDEST
from ..explorer import Explorer
from ..style import INK, MUTED, RULE
from ..widget import Widget

if TYPE_CHECKING:
    from ...speech import Recogniser
    from .hearing import Heard

LONGEST = 120
"""The most that `max_seconds` may be. A lattice grows with the square of the length."""


class _Unlinked(Explorer):
    def open(self) -> None:
        """It gets no model in the page, where JupyterLab could save its traits, and the sound."""


class Recorder(Widget):
    """Records from the microphone, or takes a file, and shows its transcript and its lattice."""

    scripts = (*Explorer.scripts, "microphone.js", "recorder.js")
    styles = (*Explorer.styles, "recorder.css")

    max_seconds = traitlets.Float(read_only=True).tag(sync=True)
    about = traitlets.Unicode().tag(sync=True)
    """Which model listens, and how its download is going."""

    def __init__(
        self, model: "Recogniser | str | Path | None" = None, *, max_seconds: float = 30
    ) -> None:
        """A recorder for a notebook.

        Args:
            model: A model, or a name for `speech.pretrained`. By default it is the sentence RNN-T,
                which loads at the first recording, or the digit RNN-T if that one cannot be had.
            max_seconds: The microphone stops after this long, and a longer file is refused.
        """
        # Not at the top: `import rnnt_edu.display` should not load the speech package.
        from .listener import Listener

        if not (isinstance(max_seconds, (int, float)) and 1 <= max_seconds <= LONGEST):
            raise ValueError(f"max_seconds is {max_seconds!r}; expected 1 to {LONGEST}")
        self._listener = Listener(model, lambda text: setattr(self, "about", text))
        self._heard: Heard | None = None
        self._shown: dict[str, Any] | None = None
        self._upload = bytearray()
        super().__init__(about=self._listener.about)
        self.set_trait("max_seconds", max_seconds)
        self.on_msg(self._on_message)

    @property
    def model(self) -> "Recogniser":
        return self._listener.model

    @property
    def samples(self) -> Tensor:
        """The latest recording: mono (N,), at `sample_rate`."""
        return self._latest.clip.samples

    @property
    def sample_rate(self) -> int:
        """The rate that the model takes."""
        return self.model.feature_settings.sample_rate

    @property
    def text(self) -> str:
        """What the model heard in the latest recording."""
        return self._latest.clip.text

    def hear(self, file: str | Path) -> None:
        """Take an audio file, as if it had been dropped on the widget."""
        self._hear(Path(file), str(file))

    def explore(self, **options: Any) -> Explorer:
        """The latest lattice as an explorer of its own, whose output does keep the sound."""
        return Explorer(self._latest.inspection, **self._latest.options | options)

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 0.9))
        button = {"boxstyle": "round,pad=0.5", "facecolor": "none", "edgecolor": RULE}
        for x, text in ((0.02, "Record"), (0.13, "Choose a file")):
            figure.text(x, 0.65, text, color=INK, bbox=button, va="center")
        figure.text(0.012, 0.15, "Run this cell, and then speak.", color=MUTED, size=9)
        return figure

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if "google.colab" in sys.modules:  # which links an output to Python only in this form
            return anywidget.AnyWidget._repr_mimebundle_(self)
        return super()._repr_mimebundle_(**options)

    @property
    def _latest(self) -> "Heard":
        if self._heard is None:
            raise ValueError("nothing has been recorded yet; press Record, or choose a file")
        return self._heard

    def _hear(self, source: Path | bytes, name: str | None) -> None:
        from .hearing import hear

        heard = hear(self.model, source, name, self.max_seconds)
        explorer = _Unlinked(heard.inspection, **heard.options)
        self._heard = heard
        self._shown = {"type": "heard", "text": heard.clip.text, "explorer": explorer._state()}
        self.send(self._shown)

    def _on_message(self, me: Widget, message: dict[str, Any], buffers: list[memoryview]) -> None:
        """recorder.js sends these. An error that is raised here would be seen by nobody."""
        try:
            match message:
                case {"type": "opened"} if self._shown:
                    self.send(self._shown)
                case {"type": "starting"}:
                    self._upload.clear()
                    self.send({"type": "ready"})
                    _ = self.model  # it loads while the reader speaks
                case {"type": "part"}:
                    self._upload += buffers[0]
                case {"type": "end", "name": name}:
                    contents, self._upload = bytes(self._upload), bytearray()
                    self._hear(contents, name)
        except ValueError as error:
            self.send({"type": "problem", "text": str(error)})
        except (Exception, KeyboardInterrupt) as error:
            self.send({"type": "problem", "text": f"Python stopped with {error!r}. Try again."})
