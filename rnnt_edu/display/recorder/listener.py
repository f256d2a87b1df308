"""The recorder's model: choosing it, loading it when it is first needed, and saying which it is."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import torch

from ...speech import Recogniser, pretrained

SENTENCES, DIGITS = "sentences-rnnt", "rnnt"
_ABOUT_SENTENCES = "Say an English sentence. The sentence RNN-T is listening."
_ABOUT_DIGITS = "Say some digits, such as “three one four”. The digit model is listening, because "


class Listener:
    """`report` is given each change to `about`."""

    def __init__(
        self, model: Recogniser | str | Path | None, report: Callable[[str], None]
    ) -> None:
        self._report = report
        if model is None and find_spec("transformers"):
            self.about = f"{_ABOUT_SENTENCES} Its first use downloads a 378 MB encoder."
        elif model is None:
            self.model = pretrained(DIGITS)
            self.about = f"{_ABOUT_DIGITS}the sentence model needs the “pretrained” extra."
        elif isinstance(model, (str, Path)):
            self.model = _ready(pretrained(str(model)))
            self.about = f"The model {Path(model).name} is listening."
        elif isinstance(model, Recogniser):
            self.model, self.about = _ready(model), f"Your {model.name} model is listening."
        else:
            raise TypeError(
                f"model is a {type(model).__name__}; expected a speech.Recogniser, or a name for "
                "speech.pretrained"
            )

    @cached_property
    def model(self) -> Recogniser:
        """Only the default waits until now, so that running a whole chapter downloads nothing."""
        self._report("Loading the sentence RNN-T. You can speak meanwhile.")
        try:
            with redirect_stderr(_Download(self._report)):
                model, self.about = _ready(pretrained(SENTENCES)), _ABOUT_SENTENCES
        except (OSError, ImportError, ValueError) as error:
            model = pretrained(DIGITS)
            self.about = (
                f"{_ABOUT_DIGITS}the sentence model did not load. If you are offline, connect and "
                f"run this cell again. The error: {error}"
            )
        finally:
            self._report(self.about)
        return model


def _ready(model: Recogniser) -> Recogniser:
    """A front end fetches and loads its encoder at its first use."""
    model.feature_settings.features(torch.zeros(model.feature_settings.sample_rate // 2))
    return model


class _Download(io.TextIOBase):
    """Reports a download's progress bar. Outside a running cell, nobody would see it printed."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report

    def write(self, text: str) -> int:
        if bar := re.search(r"(\d+)%\|.*\| *\S+/([\d.]+)([MG])", text):
            share, size, unit = bar.groups()
            self._report(f"Downloading the encoder, once only: {share}% of {size} {unit}B.")
        return len(text)
