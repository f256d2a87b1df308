"""Checks for chapter 7."""

import math
import random
from collections.abc import Iterator
from itertools import pairwise

from ..checking import (
    Mistake,
    compare,
    expect_kind,
)
from .trials import Answer, exercise


@exercise
def cross_modified(answer: Answer, seed: int) -> None:
    rng = random.Random(seed)
    before = {w: rng.uniform(0.1, 0.25) for w in [(), (1,), (1, 1), (1, 2)]}
    weights = {w: [rng.uniform(0.1, 1) for _ in range(3)] for w in before}
    p = {w: [x / sum(row) for x in row] for w, row in weights.items()}
    after = {(*w, v): before[w] * p[w][v] for w in before for v in (1, 2)}
    after |= {w: after.get(w, 0) + before[w] * p[w][0] for w in before}
    for width in range(len(after), 0, -1):  # first with nothing dropped, to test the scores alone
        log_probs = {w: [math.log(x) for x in row] for w, row in p.items()}
        got = answer({w: math.log(x) for w, x in before.items()}, log_probs, width)
        expect_kind("The result", got, dict, "a dictionary")
        kept = sorted(after, key=lambda w: -after[w])[:width]
        given = f"prefixes {list(before)}, V=3, width={width}"
        if set(got) != set(kept):
            raise Mistake(f"your keys are {list(got)}; expected {kept}.", given)
        for w in kept:
            compare(f"the score of {w}", got[w], math.log(after[w]), given=given)


@exercise
def merge_paths(answer: Answer, seed: int) -> None:
    rng = random.Random(seed)
    paths, expected = [], {}
    for labels in [(1, 2), (2, 2), (rng.randint(1, 3),)]:
        shares = [rng.uniform(0.01, 0.1) for _ in range(len(labels) + 1)]
        expected[labels] = math.log(sum(shares))
        paths += [((*labels[:u], 0, *labels[u:], 0), math.log(p)) for u, p in enumerate(shares)]
    rng.shuffle(paths)
    got = expect_kind("The result", answer(paths), dict, "a dictionary")
    if set(got) != set(expected):
        raise Mistake(f"The paths spell {len(expected)} texts, {sorted(expected)}; "
                      f"your keys are {list(got)}.")  # fmt: skip
    for labels, score in expected.items():
        compare(f"the score of {labels}", got[labels], score)


@exercise
def count_cheapest(answer: Answer, seed: int) -> None:
    rng = random.Random(seed)
    drawn = ["".join(rng.choices("ab", k=rng.randint(1, 5))) for _ in range(4)]
    for pair in [("ab", "ba"), ("aa", "a"), ("", "ab"), ("ab", ""), ("", ""), *pairwise(drawn)]:
        costs = list(_path_costs(*pair))
        compare("the count", answer(*pair), costs.count(min(costs)), given=f"{pair}")


def _path_costs(reference: str, guess: str) -> Iterator[int]:
    """The cost of every path through the edit table, listed one by one."""
    if not reference or not guess:
        yield len(reference) + len(guess)
        return
    yield from (1 + cost for cost in _path_costs(reference[1:], guess))
    yield from (1 + cost for cost in _path_costs(reference, guess[1:]))
    yield from ((reference[0] != guess[0]) + c for c in _path_costs(reference[1:], guess[1:]))
