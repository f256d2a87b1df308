"""A widget that replays greedy search, one joiner evaluation at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import traitlets
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...speech import GreedyResult, Vocabulary
from ...speech.moves import Move, Moves
from ..drawing.figures import WIDEST
from ..drawing.spectrogram import draw_spectrogram
from ..explorer.scene import strip_image
from ..style import ACCENT, BLANK, HEAT, LABEL, MUTED
from ..widget import Widget

_COLOURS = {"blank": BLANK, "label": LABEL, "duration": HEAT}


class GreedyStepper(Widget):
    """The path so far, and the distribution from which the next arc is chosen."""

    scripts = ("decoder.js",)
    styles = ("decoder.css",)

    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        searches: Mapping[str, GreedyResult],
        *,
        tokens: Sequence[str] | Moves,
        spectrogram: Any,
        step: int = 0,
    ) -> None:
        """Step through searches of one utterance.

        Args:
            searches: {caption: what `greedy_search` returned}. Several add a row of buttons.
            tokens: `model.moves`; or, for RNN-T, the text of each class.
            spectrogram: (frames, bins), stretched over the T frames above the path.
            step: The step of the first search to open on, from 0. The picture stops there
                too, or at the end if this is 0.
        """
        if not searches:
            raise ValueError("searches is empty; expected at least one result of greedy_search")
        self._trace, self._spectrogram = next(iter(searches.values())).trace, spectrogram
        if not 0 <= step < len(self._trace):
            raise ValueError(f"step is {step}; expected 0 to {len(self._trace) - 1}")
        names = tokens.columns if isinstance(tokens, Moves) else tokens
        if len(names) != (classes := len(self._trace[0].log_probs)):
            raise ValueError(f"tokens has {len(names)} names; expected {classes}")
        table = tokens.table if isinstance(tokens, Moves) else _rnnt_table(classes)
        kinds = {move.token: "blank" if move.label is None else "label" for move in table}
        content = {
            "captions": list(searches),
            "traces": [_as_json(result, table) for result in searches.values()],
            "tokens": list(names),
            "kinds": [kinds.get(column, "duration") for column in range(classes)],
            "strip": strip_image(spectrogram),
            "step": step,
        }
        super().__init__(content=content)

    def picture(self) -> Figure:
        tokens, step = self.content["tokens"], self.content["step"]
        taken = self._trace[: step + 1] if step else self._trace
        kinds, durations = self.content["kinds"], [s["duration"] for s in self.content["traces"][0]]
        now, frames = taken[-1], sum(durations)
        figure = Figure((WIDEST, 4.6), layout="constrained")
        above, middle, below = figure.subplots(3, height_ratios=[1, 2.6, 1.2])
        draw_spectrogram(self._spectrogram, ax=above).set(xticks=[], xlabel="", ylabel="")
        above.images[0].set_extent((-0.5, frames - 0.5, 0, 1))
        above.set_xlim(-0.5, frames + 0.5)
        for (t, u, _, token, _), d in zip(taken, durations):
            if kinds[token] == "blank":
                middle.plot([t, t + d], [u, u], color=BLANK)
            else:
                middle.plot([t, t + d], [u, u + 1], color=LABEL)
                x, y = (t + d / 2, u + 1.3) if d else (t - 0.35, u + 0.5)  # clear of the arc
                middle.text(x, y, tokens[token], color=LABEL, ha="right", va="center")
        if max(durations) > 1:  # without dots, one long arc looks like several short ones
            middle.scatter([s.t for s in taken], [s.u for s in taken], 12, MUTED, zorder=2)
        middle.plot(now.t, now.u, "o", color=ACCENT)
        middle.set(xlim=(-0.5, frames + 0.5), ylim=(-0.5, self._trace[-1].u + 0.5))
        middle.set(xlabel="frame t", ylabel="labels written u")
        middle.yaxis.set_major_locator(MaxNLocator(integer=True))
        colours = [_COLOURS[kind] for kind in kinds]
        below.bar(range(len(tokens)), np.exp(now.log_probs), color=colours, tick_label=tokens)
        below.tick_params("x", labelrotation=90 * (max(map(len, tokens)) > 3))
        below.set(ylim=(0, 1), ylabel=f"p at ({now.t}, {now.u})")
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure


def _rnnt_table(classes: int) -> list[Move]:
    return [Move(v, None, 1) if v == Vocabulary.blank else Move(v, v, 0) for v in range(classes)]


def _as_json(result: GreedyResult, table: Sequence[Move]) -> list[dict[str, Any]]:
    """JSON cannot carry the -inf of a masked class, but it can carry probability 0."""
    columns = {(move.token, move.duration): move.duration_column for move in table}
    steps = []
    for step, duration in zip(result.trace, result.durations):
        if (step.token, duration) not in columns:
            raise ValueError(
                f"tokens has no move of class {step.token} and duration {duration}; "
                "expected the `moves` of the model that was searched"
            )
        fields = step._asdict()
        fields["probs"] = np.exp(fields.pop("log_probs")).tolist()
        steps.append(fields | {"duration": duration, "column": columns[step.token, duration]})
    return steps
