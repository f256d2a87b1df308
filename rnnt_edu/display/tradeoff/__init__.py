"""A widget that plots emission delay against error, and shows the chosen run's alignment."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from matplotlib.figure import Figure

from ...speech.corpora.corpus import Utterance
from ...speech.networks import Encoder
from ..chapters.latency import draw_greedy_path, draw_runs, family
from ..drawing.figures import WIDEST
from ..style import MUTED
from ..widget import Widget

_SHOWN = ("first", "last", "wer", "missed", "examples")


class DelayAndError(Widget):
    """A point for each training run, above its greedy path and the first run's."""

    scripts = ("tradeoff.js",)
    styles = ("tradeoff.css",)

    runs: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)
    utterances: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)

    def __init__(
        self, runs: Mapping[str, Mapping[str, Any]], utterances: Sequence[Utterance]
    ) -> None:
        """`runs` are as `latency_results` gives them, with an example for each of `utterances`."""
        if {len(run["examples"]) for run in runs.values()} != {len(utterances)} or not utterances:
            raise ValueError(
                f"got {len(runs)} runs and {len(utterances)} utterances; "
                "expected at least one of each, and in every run an example for each utterance"
            )
        self._runs = runs
        super().__init__(
            runs=[
                {"name": name, "family": family(run)} | {key: run[key] for key in _SHOWN}
                for name, run in runs.items()
            ],
            utterances=[_in_lattice_frames(utterance) for utterance in utterances],
        )

    def picture(self) -> Figure:
        figure = Figure((WIDEST, 5), layout="constrained")
        above, below = figure.subplots(2)
        draw_runs(self._runs, above)
        run, said = self.runs[0], self.utterances[0]
        path = run["examples"][0]
        draw_greedy_path(path["text"], path["frames"], said["frames"], said["words"], below)
        below.set_ylabel(run["name"])
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure


def _in_lattice_frames(utterance: Utterance) -> dict[str, Any]:
    stride = Encoder.stride
    return {
        "text": utterance.text,
        "frames": -(-len(utterance.features) // stride),
        "words": [(w.text, w.start / stride, w.end / stride) for w in utterance.words],
    }
