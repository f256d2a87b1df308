"""Sharing a kernel's items among threads."""

import sys

import numpy as np
import pytest
import torch

from rnnt_edu.lattice.cpu import threads
from rnnt_edu.lattice.cpu.jit import kernel_with_scratch
from rnnt_edu.lattice.cpu.threads import my_items, run


@kernel_with_scratch
def visit(visits, owners, fail_at, schedule):
    scratch = np.zeros(20_000)
    for item in my_items(schedule):
        if item == fail_at:
            raise ValueError("this item fails")
        for i in range(1, len(scratch)):  # long enough for the other threads to arrive
            scratch[i] = np.sqrt(scratch[i - 1] + item)
        visits[item] += scratch[-1] >= 0
        owners[item] = scratch.ctypes.data


@pytest.fixture(params=["openmp", "pool"], autouse=True)
def source_of_threads(request, monkeypatch):
    if request.param == "pool":
        monkeypatch.setattr(threads, "_openmp", 0)
    elif sys.platform == "linux":  # falling back to the pool would be a silent loss of speed
        monkeypatch.setattr(threads, "_on_pool", lambda *_: pytest.fail("OpenMP was not found"))


def visits_and_owners(monkeypatch, count, items, work, fail_at=-1):
    monkeypatch.setattr(torch, "get_num_threads", lambda: count)
    visits, owners = np.zeros(items + 1, np.int64), np.zeros(items, np.int64)
    run(visit, visits, owners, fail_at, items=items, work=work)
    return visits.tolist(), len(set(owners))


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("items", [0, 1, 3, 50, 331])
@pytest.mark.parametrize("work", [0, 10**5, 10**9])
def test_every_item_is_done_once(monkeypatch, count, items, work):
    visits, owners = visits_and_owners(monkeypatch, count, items, work)
    assert visits == [1] * items + [0] and owners <= count


def test_threads_share_the_work_and_not_their_scratch(monkeypatch):
    assert visits_and_owners(monkeypatch, 2, 3000, 10**9)[1] == 2


@pytest.mark.parametrize("fail_at", [0, 49])
def test_a_failure_on_any_thread_is_raised(monkeypatch, fail_at):
    with pytest.raises((ValueError, RuntimeError), match="fail"):
        visits_and_owners(monkeypatch, 2, 50, 10**9, fail_at)
