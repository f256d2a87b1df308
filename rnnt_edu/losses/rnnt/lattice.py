"""RNN-T's two kinds of arc: as a description for the engine, and as tensors for the slow rungs."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ...lattice import Arc, Lattice
from ...lattice.checks import check_choice, check_number
from ...lattice.logspace import log_softmax, scale_gradient
from ..checks import Transcripts

LABEL_DT = {"regular": 0, "modified": 1}


@dataclass
class Options:
    """What shapes an RNN-T lattice, besides the transcript."""

    blank: int
    topology: str = "regular"
    fastemit_lambda: float = 0.0
    delay_penalty: float = 0.0
    normalise: bool = True

    def __post_init__(self) -> None:
        check_choice("topology", self.topology, tuple(LABEL_DT))
        check_number("fastemit_lambda", self.fastemit_lambda, low=0)
        check_number("delay_penalty", self.delay_penalty)

    @property
    def label_dt(self) -> int:
        return LABEL_DT[self.topology]

    def log_weights(self, logits: Tensor) -> Tensor:
        return log_softmax(logits) if self.normalise else logits


def rnnt_lattice(transcripts: Transcripts, options: Options) -> Lattice:
    """The description from which the wavefront, Numba and CUDA rungs work."""
    blank = Arc("blank", dt=1, du=0, classes=options.blank)
    label = Arc(
        "label",
        dt=options.label_dt,
        du=1,
        classes=transcripts.labels,
        delay_penalty=options.delay_penalty,
        gradient_scale=1 + options.fastemit_lambda,
    )
    return Lattice((blank, label), transcripts.frames, transcripts.lengths, blank=options.blank)


def arc_weights(logits: Tensor, labels: list[int], options: Options) -> tuple[Tensor, Tensor]:
    """Log-weights of one utterance's blank (T, U+1) and label (T, U) arcs."""
    U = len(labels)
    log_probs = options.log_weights(logits[:, : U + 1])
    blank = log_probs[:, :, options.blank]
    label = log_probs[:, torch.arange(U), torch.tensor(labels, dtype=torch.long)]
    return blank, hasten(label, options)


def hasten(label: Tensor, options: Options) -> Tensor:
    """Apply the delay penalty and FastEmit to the label arcs' log-weights, (T, rows)."""
    earliness = (len(label) - 1) / 2 - torch.arange(len(label), dtype=label.dtype)[:, None]
    return scale_gradient(label + options.delay_penalty * earliness, 1 + options.fastemit_lambda)
