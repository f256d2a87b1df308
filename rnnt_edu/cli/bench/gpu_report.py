"""`rnnt-edu bench --gpu-report`. Progress goes to standard error, and only the page to output."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import TypeVar

import torch
from tqdm import tqdm

from ...bench.cases import CASES
from ...bench.failures import in_one_line
from ...bench.gpu.checks import Check, all_checks, verify
from ...bench.gpu.device import working_gpu
from ...bench.gpu.page import Page, machine
from ...bench.gpu.targets import TIMINGS
from ...bench.measure import measure
from ...bench.report import hardware

Step = TypeVar("Step")


def print_report(seconds: float) -> None:
    """However it ends, it prints what it has found."""
    print("Looking for a GPU that can run the kernels", file=sys.stderr)
    device = working_gpu()
    wanted = all_checks(device)
    checks = [check for check in wanted if _card_can_run(check)]
    page = Page(hardware(device), machine(device), len(checks))
    if checks != wanted:
        page.notes.append("This card has no bfloat16 products, so those fused checks are left out.")
    try:
        _check(page, checks)
        _time(page, device, seconds)
    except KeyboardInterrupt:
        page.notes.append("**Interrupted**, so the report is not complete.")
        raise
    except ValueError as error:
        page.notes.append(f"**Stopped**: {error}.")
        raise
    finally:
        print(page, flush=True)


def _card_can_run(check: Check) -> bool:
    needs_products = check.has_products and check.setting.dtype == torch.bfloat16
    return not needs_products or torch.cuda.is_bf16_supported(including_emulation=False)


def _with_progress(steps: Sequence[Step], title: str) -> Generator[Step, None, None]:
    # No estimate of the time left: a step that compiles takes a hundred times as long as another.
    style = "{desc} {n}/{total} [{elapsed}{postfix}]"
    with tqdm(desc=title, total=len(steps), bar_format=style) as bar:
        for done, step in enumerate(steps):
            bar.n = done
            bar.set_postfix_str(str(step))
            yield step
        bar.n = len(steps)
        bar.set_postfix_str("")


def _check(page: Page, checks: Sequence[Check]) -> None:
    with closing(_with_progress(checks, "Compiling and checking")) as steps:
        for check in steps:
            try:
                verify(check)
            except torch.OutOfMemoryError as error:
                raise ValueError("the GPU is full; stop the other programs that use it") from error
            except Exception as error:
                raise ValueError(
                    f"the check of {check} failed: {in_one_line(error)}. Nothing was timed. Do not "
                    'train with the CUDA kernels on this machine; backend="wavefront" avoids them'
                ) from error
            page.passed += 1


def _time(page: Page, device: torch.device, seconds: float) -> None:
    with closing(_with_progress(TIMINGS, "Timing")) as steps:
        for timing in steps:
            try:
                row = measure(CASES[timing.loss].prepare, timing.setting(device), seconds)
                page.rows.append((timing, row))
            except torch.OutOfMemoryError:
                page.notes.append(f"{timing} is left out: it does not fit in this card's memory.")
            except Exception as error:
                raise ValueError(f"timing {timing} failed: {in_one_line(error)}") from error
