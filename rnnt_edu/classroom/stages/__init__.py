"""The checks of the assignments' stages. An assignment imports `checker`, and nothing else.

Each assignment has a module here, with a function `stage(answer, case)` for each stage, and the
sizes (T, U) of its visible cases as `VISIBLE`. The hidden cases are in the instructor's notebook.
Notebooks outlive releases, so a format's stage names, signatures and cases must not change.
Format 2 adds the visible cases (T, U, seed) in each module's `MORE_VISIBLE`.
"""

import importlib
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from typing import Any

from IPython.core.getipython import get_ipython

from .cases import Case
from .verdicts import explain, interruption

FORMAT = 2


def checker(assignment: str, *, format: int) -> Callable[..., None]:
    """A function `check(stage, answer)`, which raises an error unless the answer is right."""
    if format not in range(1, FORMAT + 1):
        raise ValueError(f"this assignment has format {format}, not {FORMAT}; upgrade rnnt_edu")
    stages = importlib.import_module(f".{assignment}", __name__)

    def check(
        stage: str, answer: Any, *, hidden: Sequence[tuple[int, int]] = (), seed: int = 0
    ) -> None:
        trial = getattr(stages, stage)
        failure: BaseException | None = None
        cases = [Case(T, U, seed + i) for i, (T, U) in enumerate(hidden or stages.VISIBLE)]
        if format > 1 and not hidden:
            more = stages.MORE_VISIBLE
            cases += [Case(*each) for each in (*more["all"], *more.get(stage, ()))]
        try:
            # nbgrader gives no marks to a cell that writes to stderr, even a harmless warning.
            with redirect_stderr(sys.stdout):
                for case in cases:
                    trial(answer, case)
        except KeyboardInterrupt as error:
            failure = interruption(error)
        except BaseException as error:
            failure = explain(error, case, hidden=bool(hidden))
        if failure:
            raise failure  # out here, so that it carries no trace of the checker's code
        print(f"✓ Correct on {len(cases)} inputs.")

    _keep_in_check_cells(check)
    return check


def _keep_in_check_cells(check: Callable[..., None]) -> None:
    """The chapters have a `check` too, which a pasted cell would put in the place of this one."""
    if (shell := get_ipython()) is None:
        return
    names, displaced = shell.user_ns, []

    def lend(cell: Any) -> None:
        if re.match(r'check\(\s*"\w+",', cell.raw_cell):
            displaced.append(names.get("check", check))
            names["check"] = check

    def give_back(_: Any) -> None:
        if displaced:
            names["check"] = displaced.pop()

    # A second run of the set-up cell replaces the first one's pair.
    for event, hook in ("pre_run_cell", lend), ("post_run_cell", give_back):
        hooks = shell.events.callbacks[event]
        hooks[:] = [each for each in hooks if getattr(each, "__module__", "") != __name__] + [hook]
