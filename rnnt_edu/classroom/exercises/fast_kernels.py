"""Checks for chapter 16."""

import math
from itertools import permutations

import torch
from torch import Tensor

from ..checking import (
    Mistake,
    as_numbers,
    compare,
    expect_kind,
    unpack,
)
from .trials import FLOAT32, Answer, draw_sizes, exercise


@exercise
def safe_merge(answer: Answer, seed: int) -> None:
    a, c = (3 * torch.randn(2, generator=torch.Generator().manual_seed(seed))).tolist()
    empty = -math.inf, 0.0
    both = max(a, c), (2 * math.exp(a) + 3 * math.exp(c)) / math.exp(max(a, c))
    for *pairs, expected in [
        ((a, 2.0), (c, 3.0), both),
        ((a - 2000, 2.0), (c, 3.0), (c, 3.0)),
        (empty, (a - 2000, 2.0), (a - 2000, 2.0)),
        (empty, empty, empty),
    ]:
        for order in permutations(pairs):
            given = " and ".join(f"({m:.4g}, {s:g})" for m, s in order)
            compare("the pair", answer(*order), torch.tensor(expected), given=given)
    for other in (round(a, 2), 1.0), empty:
        for first, second in permutations([other, (math.nan, 1.0)]):
            given = f"{first} and {second}"
            if not as_numbers("the pair", answer(first, second), (2,), given).isnan().any():
                raise Mistake("the NaN has disappeared.", given)


@exercise
def within_budget(answer: Answer, seed: int) -> None:
    T, U = draw_sizes(seed, T=(4, 9), U=(2, 6))
    generator = torch.Generator().manual_seed(seed)
    occupancy = torch.rand(T, U + 1, generator=generator, dtype=torch.float64) ** 6
    for budget in 0.0, 0.01, 0.3, 1000.0:
        lost = torch.where(occupancy <= occupancy[..., None, None], occupancy, 0.0).sum((2, 3))
        given = f"T={T}, U={U} and budget={budget:g}"
        got = answer(occupancy, budget)
        compare("keep", got, 2 * lost > budget, axes="tu", given=given)
        if expect_kind("keep", got, Tensor, "a tensor").dtype != torch.bool:
            raise Mistake(f"keep has dtype {got.dtype}; expected torch.bool, to serve as a mask.")


@exercise
def gated_backward(answer: Answer, seed: int) -> None:
    T, U, V, D, N = draw_sizes(seed, T=(2, 4), U=(1, 3), V=(3, 6), D=(2, 5), N=(6, 9))
    generator = torch.Generator().manual_seed(seed)
    f, g, weight, to_logits = (
        torch.randn(shape, generator=generator, dtype=torch.float64)
        for shape in [(T, D), (U + 1, D), (V, D), (N, V)]
    )
    t, u = (torch.randint(size, (N,), generator=generator) for size in (T, U + 1))
    with torch.no_grad():
        to_f, to_g = unpack(answer(f, g, weight, t, u, to_logits), "to_f", "to_g")
    logits = (f.requires_grad_()[t] * g.requires_grad_()[u]).tanh() @ weight.T
    expected = torch.autograd.grad(logits, (f, g), to_logits)
    given = f"t={t.tolist()} and u={u.tolist()}"
    compare("to_f", to_f, expected[0], axes="td", given=given, absolute=FLOAT32)
    compare("to_g", to_g, expected[1], axes="ud", given=given, absolute=FLOAT32)
