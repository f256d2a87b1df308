"""Who has touched one cell of memory, and whether the next access races with them."""

from collections.abc import Callable
from typing import NamedTuple

from ...faults import KernelFault
from .naming import Line, kernel_lines
from .threads import Thread

READS, WRITES, ATOMIC = "reads", "writes", "atomically changes"
CONFLICTS = {READS: (WRITES, ATOMIC), WRITES: (WRITES, READS, ATOMIC), ATOMIC: (WRITES, READS)}
SPINNING = 100_000
"""A thread that asks this often for a cell that nobody else touches is waiting for it to change."""


class Access(NamedTuple):
    thread: Thread
    kind: str
    barriers: int
    team_syncs: int
    line: Line

    def is_before(self, later: "Access") -> bool:
        """Whether every schedule keeps the two in this order."""
        one, other = self.thread, later.thread
        if one.block is not other.block:
            return False
        by_team = other.thread_id in one.team and self.team_syncs < later.team_syncs
        return one is other or self.barriers < later.barriers or by_team


class History:
    """Each thread's latest access of each kind. Its earlier ones are ordered if that one is."""

    def __init__(self) -> None:
        self.latest: dict[str, dict[Thread, Access]] = {kind: {} for kind in CONFLICTS}
        self.last: Access | None = None
        self.repeats = 0

    @property
    def is_written(self) -> bool:
        return bool(self.latest[WRITES])

    def add(self, thread: Thread, kind: str, cell: Callable[[], str]) -> Access:
        now = Access(thread, kind, thread.block.barriers, thread.team_syncs, next(kernel_lines()))
        for other in CONFLICTS[kind]:
            for earlier in self.latest[other].values():
                if not earlier.is_before(now):
                    raise KernelFault(_describe(cell(), earlier, now))
        self.repeats = self.repeats + 1 if now == self.last else 0
        if self.repeats > SPINNING:
            raise KernelFault(
                f"{str(thread).capitalize()} seems to be waiting for {cell()} to change, and may "
                f"wait for ever. Only a barrier waits for other threads.\n  at {now.line}"
            )
        if kind == WRITES:  # all that came before is now ordered through this write
            for accesses in self.latest.values():
                accesses.clear()
        self.latest[kind][thread] = self.last = now
        return now


def _describe(cell: str, *pair: Access) -> str:
    one_block = pair[0].thread.block is pair[1].thread.block
    why = "with no barrier between them" if one_block else "and one block cannot wait for another"
    lines = (f"\n  {access.thread} {access.kind} it at {access.line}" for access in pair)
    return f"Race on {cell}: two threads touch it, {why}." + "".join(lines)
