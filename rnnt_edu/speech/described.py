"""One utterance, in the form that the engine takes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..lattice import Lattice


class Described(NamedTuple):
    """The arguments of `lattice.align`, `lattice_loss` and `inspect_logits`, for a batch of one."""

    lattice: Lattice
    logits: Tensor


def describe_one(
    describe: Callable[..., Lattice], logits: Tensor, labels: Sequence[int], **options: Any
) -> Described:
    """Call a loss's `describe_*` on logits (T, ...) and U labels."""
    batch, targets = logits[None].cpu(), torch.tensor([labels], dtype=torch.int64)
    return Described(describe(batch, targets, [len(logits)], [len(labels)], **options), batch)
