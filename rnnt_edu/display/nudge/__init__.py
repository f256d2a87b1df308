"""A widget in which the reader moves one logit, and watches the loss and its whole gradient."""

from collections.abc import Sequence

import torch
import traitlets
from matplotlib.figure import Figure
from torch import Tensor

from ...losses.rnnt import rnnt_loss
from ..style import ACCENT, BLANK, INK, LABEL, MUTED, RULE
from ..widget import Widget, pack

MOST_LOGITS = 150
"""Every nudge of every logit has its own gradient, so the data grows with the square."""
_OFFSETS = torch.linspace(-4, 4, 17, dtype=torch.float64)


class Nudge(Widget):
    """Logits (T, U+1, V) and targets (U,), with class 0 as the blank. It opens on (t, u, v)."""

    scripts = ("nudge.js",)
    styles = ("nudge.css",)

    content = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        logits: Tensor,
        targets: Tensor,
        vocabulary: Sequence[str],
        *,
        start: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        _check(logits, vocabulary, start)
        (T, rows, V), count = logits.shape, logits.numel()
        moves = torch.eye(count, dtype=torch.float64)[:, None] * _OFFSETS[:, None]
        nudged = (logits.detach().cpu().double() + moves.view(-1, T, rows, V)).requires_grad_()
        B = len(nudged)
        batch = nudged, targets.expand(B, -1), [T] * B, [rows - 1] * B
        with torch.enable_grad():
            losses = rnnt_loss(*batch, blank=0, reduction="none", backend="wavefront")
            (gradients,) = torch.autograd.grad(losses.sum(), nudged)
        probabilities = nudged.detach().softmax(-1).view(count, -1, count).diagonal(0, 0, 2).T
        self._losses = losses.detach().view(T, rows, V, -1)
        self._gradient = gradients[len(_OFFSETS) // 2]
        super().__init__(
            content={
                "shape": [T, rows, V],
                "start": list(start),
                "targets": targets.tolist(),
                "vocabulary": list(vocabulary),
                "offsets": _OFFSETS.tolist(),
                "losses": pack(losses),
                "probabilities": pack(probabilities),
                "gradients": pack(gradients),
            }
        )

    def picture(self) -> Figure:
        figure = Figure(figsize=(8, 3.5), layout="constrained")
        grid, curve = figure.subplots(1, 2, width_ratios=[3, 2])
        T, rows, V = self._gradient.shape
        targets, vocabulary = self.content["targets"], self.content["vocabulary"]
        for t in range(T):
            for u in range(rows):
                colours = [BLANK] + [
                    LABEL if [v] == targets[u : u + 1] else MUTED for v in range(1, V)
                ]
                x = [t + 0.8 * ((v + 0.5) / V - 0.5) for v in range(V)]
                grid.bar(x, 0.8 * self._gradient[t, u], 0.65 / V, bottom=u, color=colours)
                grid.hlines(u, t - 0.42, t + 0.42, color=RULE, lw=1)
        grid.set(xticks=range(T), yticks=range(rows), ylim=(-0.5, rows - 0.5))
        grid.set(xlabel="frame t", ylabel="labels u")
        grid.set_title(f"Gradient for the logits of {' '.join(vocabulary)}")
        t, u, v = self.content["start"]
        losses, slope = self._losses[t, u, v], self._gradient[t, u, v]
        here, near = losses[len(losses) // 2], torch.tensor([-1.5, 1.5])
        curve.plot(_OFFSETS, losses, color=INK)
        curve.plot(near, here + slope * near, color=ACCENT)
        curve.plot(0, here, "o", color=ACCENT)
        curve.set(xlabel=f"nudge to “{vocabulary[v]}” at ({t}, {u})", ylabel="loss")
        curve.set_title("Run this cell to explore.", loc="right", size=9, color=MUTED)
        return figure


def _check(logits: Tensor, vocabulary: Sequence[str], start: tuple[int, int, int]) -> None:
    shape = tuple(logits.shape)
    if len(shape) != 3 or logits.numel() > MOST_LOGITS:
        raise ValueError(
            f"logits has shape {shape}; expected (T, U+1, V) with at most {MOST_LOGITS} entries"
        )
    if len(vocabulary) != shape[2]:
        raise ValueError(f"vocabulary has {len(vocabulary)} entries; expected {shape[2]}")
    if not all(0 <= index < size for index, size in zip(start, shape)):
        raise ValueError(f"start is {start}; expected an index into {shape}")
