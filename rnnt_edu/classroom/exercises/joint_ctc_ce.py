"""Checks for chapter 9."""

from itertools import groupby, product

import torch
from torch import Tensor

from ... import joint_ctc_ce_loss, smoothed_cross_entropy
from ..checking import compare, expect_integers, unpack
from .trials import Answer, draw_sizes, exercise


def _normal(seed: int, *shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def _labels(seed: int, V: int, *shape: int) -> Tensor:
    return torch.randint(1, V, shape, generator=torch.Generator().manual_seed(seed))


@exercise
def teacher_forcing(answer: Answer, seed: int) -> None:
    U, short = draw_sizes(seed, U=(3, 5), short=(1, 2))
    start, end, lengths = 10, 11, [U, short, 0]
    targets = _labels(seed, 9, 3, U)
    texts = [row[:n] for row, n in zip(targets.tolist(), lengths)]
    result = unpack(answer(targets, torch.tensor(lengths), start, end), "inputs", "outputs")
    inputs = [[start, *text] + [end] * (U - len(text)) for text in texts]
    outputs = [[*text, end] + [-1] * (U - len(text)) for text in texts]
    given = f"lengths={lengths}, start={start}, end={end}"
    for name, got, expected in zip(("inputs", "outputs"), result, (inputs, outputs)):
        compare(name, got, torch.tensor(expected), axes="bu", given=given)
        expect_integers(name, got)


@exercise
def streamed_loss(answer: Answer, seed: int) -> None:
    V, percent = draw_sizes(seed, V=(4, 9), percent=(5, 30))
    target, smoothing = int(_labels(seed, V)), percent / 100
    drawn = 3 * _normal(seed, V)
    for offset, logits in product((0, 1000, -1000), (drawn, drawn.sort().values)):
        row = logits + offset  # when sorted, each one is a new peak
        expected = smoothed_cross_entropy(
            row[None, None], [[target]], [1], smoothing=smoothing, backend="wavefront"
        )
        got = answer(iter(row.tolist()), target, smoothing)
        compare("the loss", got, expected, given=f"V={V} and logits near {offset}")


@exercise
def repaired_joint(answer: Answer, seed: int) -> None:
    T, U, V = draw_sizes(seed, T=(8, 10), U=(2, 3), V=(4, 6))
    labels = _labels(seed, V - 1, U).tolist()
    logits = _normal(seed, T, V), _normal(seed + 1, U + 1, V)
    expected = joint_ctc_ce_loss(
        logits[0][None], logits[1][None], [labels], [T], [U],
        blank=0, eos=V - 1, smoothing=0.1, backend="wavefront",
    )  # fmt: skip
    compare("the loss", answer(*logits, labels), expected.loss, given=f"T={T}, U={U}, V={V}")


@exercise
def starts_with(answer: Answer, seed: int) -> None:
    T, V = draw_sizes(seed, T=(3, 5), V=(3, 4))
    probs, label = _normal(seed, T, V).softmax(-1), int(_labels(seed, V))
    table, expected = probs.tolist(), 0.0
    for path in product(range(V), repeat=T):
        if [v for v, _ in groupby(path) if v][:2] == [label, label]:
            expected += float(torch.tensor([table[t][v] for t, v in enumerate(path)]).prod())
    compare("the probability", answer(probs, label), expected, given=f"T={T}, V={V}, v={label}")
