"""TDT's arcs: as a description for the engine, and as tensors for the slow rungs."""

from torch import Tensor

from ...lattice import Lattice
from ...lattice.logspace import log_softmax
from ..checks import Transcripts
from ..rnnt import lattice as rnnt


def check_blank_can_move(durations: tuple[int, ...]) -> None:
    if not any(durations):
        raise ValueError(f"durations is {list(durations)}; expected one of at least 1, for blanks")


def tdt_lattice(
    transcripts: Transcripts, columns: dict[int, int], sigma: float, options: rnnt.Options
) -> Lattice:
    """RNN-T's two arcs, each stretched to every duration. `columns[d]` scores duration d."""
    plain = rnnt.rnnt_lattice(transcripts, options)
    blank, label = plain.arcs
    arcs = tuple(
        arc._replace(name=f"{arc.name} {d}", dt=d, duration_class=column, bias=-sigma)
        for arc in (blank, label._replace(may_end=False))
        for d, column in columns.items()
        if d + arc.du > 0  # a blank of duration 0 would go nowhere
    )
    return plain._replace(arcs=arcs, duration_columns=len(columns))


def arc_weights(
    logits: Tensor, labels: list[int], columns: dict[int, int], sigma: float, options: rnnt.Options
) -> tuple[Tensor, Tensor, dict[int, Tensor]]:
    """One utterance's log-weights: blank (T, U+1), label (T, U) and each duration (T, U+1)."""
    V = logits.shape[-1] - len(columns)
    blank, label = rnnt.arc_weights(logits[..., :V], labels, options)
    durations = log_softmax(logits[:, : len(labels) + 1, V:])
    return blank - sigma, label - sigma, {d: durations[..., v - V] for d, v in columns.items()}
