"""A widget that shows what joint decoding writes at each weight, and where the decoder looked."""

from collections.abc import Mapping
from typing import Any

import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ...speech import JointRecogniser, inspect_utterance
from ..chapters.joint_ctc_ce import draw_attention
from ..drawing.figures import WIDEST
from ..style import MUTED
from ..widget import Widget, pack

Case = tuple[Tensor, Mapping[float, str]]
"""An utterance's features, and the text that was found at each CTC weight."""


class WeightAndAttention(Widget):
    """A slider over the CTC weight, above the attention map of the text that it gives."""

    scripts = ("attention.js",)
    styles = ("attention.css",)

    cases: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)

    def __init__(self, model: JointRecogniser, cases: Mapping[str, Case]) -> None:
        """`cases` is {what was said: (features, {CTC weight: text found})}."""
        if not cases or not all(texts for _, texts in cases.values()):
            raise ValueError("cases is empty or holds no texts; expected a text for each weight")
        features, texts = next(iter(cases.values()))
        self._first = model.attend(features, next(iter(texts.values()))).attention
        super().__init__(cases=[_case(model, said, *case) for said, case in cases.items()])

    def picture(self) -> Figure:
        said, first = self.cases[0]["said"], self.cases[0]["results"][0]
        figure = Figure((WIDEST, 4.2), layout="constrained")
        ax = draw_attention(self._first, first["tokens"], first["frames"], ax=figure.add_subplot())
        ax.set_title(f'"{said}" at weight {first["weight"]:g}: "{first["text"]}"')
        figure.suptitle("Run this cell to explore.", color=MUTED, fontsize=9, x=0.99, ha="right")
        return figure


def _case(
    model: JointRecogniser, said: str, features: Tensor, texts: Mapping[float, str]
) -> dict[str, Any]:
    readings = {text: _read(model, features, text) for text in set(texts.values())}
    return {"said": said, "results": [readings[text] | {"weight": w} for w, text in texts.items()]}


def _read(model: JointRecogniser, features: Tensor, text: str) -> dict[str, Any]:
    """How each half of the model sees `text`."""
    labels = model.vocabulary.encode(text)
    logits, attention = model.attend(features, text)
    by_step = logits.log_softmax(-1)[range(len(logits)), [*labels, model.decoder.eos]]
    lattice = inspect_utterance(model, features, text)
    return {
        "text": text,
        "tokens": [model.vocabulary.tokens[label] for label in labels] + ["end"],
        "attention": pack(attention),
        "steps": pack(by_step),
        "totals": pack([float(by_step.sum()), lattice.log_likelihood]),  # JSON cannot hold -inf
        # The decoder alone can write more labels than CTC has frames for.
        "frames": list(lattice.best_path().label_frames) if lattice.path_count else [],
    }
