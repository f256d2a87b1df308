"""Checks for the exercises of chapter 12."""

from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

from ... import inspect_simple
from ...examples import random_batch
from ..checking import Mistake, compare, unpack
from .trials import Answer, draw_sizes, exercise

_EXPONENTIATE = "exp", "exp_", "logsumexp", "logaddexp", "softmax", "log_softmax"


def _halves(seed: int) -> tuple[Tensor, Tensor, Tensor, str]:
    """am (T, V), lm (U+1, V), targets (U,), and their sizes in words."""
    T, U, V = draw_sizes(seed, T=(5, 7), U=(2, 3), V=(8, 10))
    logits, targets, _, _ = random_batch(2, T, U, V, seed=seed)
    return logits[0, :, 0], logits[1, 0], targets[0], f"T={T}, U={U}, V={V}"


class _Cost(TorchFunctionMode):
    """Notes the largest tensor that torch makes, and how many numbers it exponentiates."""

    numbers, exponentials = 0, 0

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        made = function(*args, **kwargs or {})
        if isinstance(made, Tensor):
            self.numbers = max(self.numbers, made.untyped_storage().nbytes() // made.itemsize)
        if args and getattr(function, "__name__", "") in _EXPONENTIATE:
            self.exponentials += sum(x.numel() for x in args if isinstance(x, Tensor))
        return made


def _compare_normalisers(got: Any, am: Tensor, lm: Tensor, given: str) -> None:
    expected = (am.double()[:, None] + lm).logsumexp(2)
    # An error in a logarithm matters equally at any size.
    compare("ln Z", got, expected, axes="tu", given=given, tolerance=0, absolute=2e-3)


def _ordinary_input(answer: Answer, am: Tensor, lm: Tensor, given: str) -> None:
    with _Cost() as cost:
        got = answer(am, lm)
    _compare_normalisers(got, am, lm, given)
    if max(cost.numbers, cost.exponentials) >= len(am) * lm.numel():
        fault = "ln Z is right, but you built the logits of every node. Use the matrix product."
        raise Mistake(fault, given)


@exercise
def shifted_normaliser(answer: Answer, seed: int) -> None:
    """`answer(am, lm)` is ln Z, (T, U+1), also when rows lie far apart."""
    am, lm, _, given = _halves(seed)
    _ordinary_input(answer, am, lm, given)
    am[2] += 1000
    lm[1] -= 1000
    given += ", am[2] raised and lm[1] lowered by 1000"
    _compare_normalisers(answer(am, lm), am, lm, given)


@exercise
def safe_normaliser(answer: Answer, seed: int) -> None:
    """`answer(am, lm)` is ln Z, (T, U+1), also when the two peak on different classes."""
    plain_am, plain_lm, _, sizes = _halves(seed)
    _ordinary_input(answer, plain_am, plain_lm, sizes)
    # Just above zero, Z has lost its digits: near e^-103 in float32, and e^-744 in float64.
    for peak in 1000, 104, 103, 101, 98, 90, 745, 743, 740:
        am, lm = plain_am.clone(), plain_lm.clone()
        am[1::2, 1] += peak
        lm[1, 2] += peak
        given = f"{sizes} and peaks of {peak} on different classes"
        _compare_normalisers(answer(am, lm), am, lm, given)


@exercise
def am_only_arcs(answer: Answer, seed: int) -> None:
    """`answer(am, lm, targets)` is the log-weights of the blanks (T, U+1) and labels (T, U)."""
    am, lm, targets, given = _halves(seed)
    batch = am[None], lm[None], targets[None], [len(am)], [len(targets)]
    weights = inspect_simple(*batch, blank=0, am_only_scale=1.0)[0].weights[:-1]
    blank, label = unpack(answer(am, lm, targets), "the blanks", "the labels")
    compare("blank", blank, weights[:, :, 0], axes="tu", given=given)
    compare("label", label, weights[:, :-1, 1], axes="tu", given=given)
