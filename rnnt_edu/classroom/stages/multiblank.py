"""Checks for assignment 5."""

from typing import Any

import torch
from torch import Tensor

from ... import Inspection, inspect_multiblank, multiblank_loss
from ..checking import unpack
from .asking import ask
from .cases import Case, V

VISIBLE = [(4, 2), (5, 1), (7, 3), (3, 0)]
MORE_VISIBLE = {"all": [(1, 0, 10), (1, 2, 11), (6, 4, 12)], "greedy": [(12, 6, 13), (15, 7, 14)]}
_LABEL = 1  # an `Inspection` lists the ordinary blank, the label, and then the big blanks


def _settings(case: Case) -> tuple[list[int], float]:
    """The durations, the ordinary blank's first, and sigma."""
    case.blank = V - 1
    return [[1, 2], [1, 4, 2], [1, 3, 5]][case.seed % 3], (0.05, 0.4)[case.seed % 2]


def _options(durations: list[int], sigma: float) -> dict[str, Any]:
    return {"blank": -1, "big_blank_durations": durations[1:], "sigma": sigma}


def _utterance(case: Case) -> tuple[Tensor, Tensor, list[int], Inspection]:
    """The log-weights of the blanks (T, U+1, K) and labels (T, U), durations, and the lattice."""
    durations, sigma = _settings(case)
    case.given += f", durations={durations}"
    weights = case.logits.log_softmax(-1) - sigma
    blanks = weights.flip(-1)[:, :, : len(durations)]
    (lattice,) = inspect_multiblank(*case.alone, **_options(durations, sigma))
    return blanks, lattice.weights[:-1, :-1, _LABEL], durations, lattice


def count_paths(answer: Any, case: Case) -> None:
    *_, durations, lattice = _utterance(case)
    got = ask(answer, case.T, case.U, durations)
    case.expect("the count", got, lattice.path_count, tolerance=0.0)


def arc_weights(answer: Any, case: Case) -> None:
    blanks, label, durations, _ = _utterance(case)
    _, sigma = _settings(case)
    got = unpack(ask(answer, case.logits, case.labels, durations, sigma), "blanks", "label")
    case.expect("blanks", got[0], blanks, "tuk")
    case.expect("label", got[1], label, "tu")


def forward(answer: Any, case: Case) -> None:
    *arguments, lattice = _utterance(case)
    case.expect("alpha", ask(answer, *arguments), lattice.alpha, "tu")


def batch_losses(answer: Any, case: Case) -> None:
    durations, sigma = _settings(case)
    batch = case.batch()
    case.given += f", durations={durations}, sigma={sigma}"
    options = _options(durations, sigma)
    expected = multiblank_loss(*batch, **options, reduction="none", backend="wavefront")
    case.expect("losses", ask(answer, *batch, durations, sigma), expected, "b")


def expected_arcs(answer: Any, case: Case) -> None:
    *arguments, lattice = _utterance(case)
    uses = lattice.arc_occupancy.sum((0, 1)).tolist()
    del uses[_LABEL]
    case.expect("uses", ask(answer, *arguments), uses, "k")


def greedy(answer: Any, case: Case) -> None:
    """The joiner is rigged to follow a path drawn from the lattice, so the answer is known."""
    *_, durations, lattice = _utterance(case)
    (path,) = lattice.sample(1, case.generator)
    cap = max(map(path.label_frames.count, range(case.T))) or 1
    winners = {(step.t, step.u): step.token for step in path.steps}
    for t, u in winners:
        if winners[t, u] == V - 1 and path.label_frames.count(t) == cap:
            winners[t, u] = 0  # a label over the cap, which must act as that ordinary blank
    visited = []

    def joiner(t: int, written: list[int]) -> Tensor:
        visited.append((t, len(written)))
        return torch.eye(V)[winners.get(visited[-1], V - 1)]

    case.given += f", cap={cap}"
    got = ask(answer, joiner, case.T, durations, cap)
    for i, (node, expected) in enumerate(zip(visited, winners)):
        case.expect(f"(t, u) at call {i}", node, expected)
    case.expect("the number of calls", len(visited), len(winners))
    case.expect("the transcript", got, case.labels, "u")
