"""The way from a loss's arguments to its value, which is the same for every lattice."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from torch import Tensor

from ..lattice import Lattice
from ..lattice.engine import plan_loss
from ..lattice.plan import tabulate
from ..lattice.reference import Reference
from .checks import Transcripts
from .reduction import check_reduction, reduce


class Objective(NamedTuple):
    """What a loss makes of a checked batch and its own options."""

    lattice: Lattice
    transcripts: Transcripts
    references: dict[str, Reference]
    normalise: bool = True

    def loss(
        self,
        logits: Tensor,
        reduction: str,
        zero_infinity: bool,
        backend: str,
        clamp: float | None = None,
    ) -> Tensor:
        check_reduction(reduction)
        # The loss has checked all that the lattice was made from, under its own arguments' names.
        plan = tabulate(self.lattice, logits.shape[1], logits.shape[-1], self.normalise)
        losses = plan_loss(plan, logits, backend, clamp, self.references)
        return reduce(losses, self.transcripts.lengths, reduction, zero_infinity)


def references(
    paths: ModuleType, loops: ModuleType, arguments: Callable[[int, Tensor], tuple[Any, ...]]
) -> dict[str, Reference]:
    """A loss's slow rungs. `arguments(b, logits)` gives what their `log_likelihood` takes."""
    return {
        "paths": lambda b, logits: paths.log_likelihood(*arguments(b, logits)),
        "loops": lambda b, logits: loops.log_likelihood(*arguments(b, logits)),
    }
