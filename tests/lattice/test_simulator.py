"""The simulator reports each kind of fault in the same words on every run, and nothing else."""

import _thread
import re
import signal
import threading
import time

import numpy as np
import pytest
import torch
from numba import cuda

from rnnt_edu.lattice import KernelFault
from rnnt_edu.lattice.cuda.device import SIMULATED, launch

if not SIMULATED:
    pytest.skip("a GPU checks nothing", allow_module_level=True)

from rnnt_edu.lattice.cuda.simulator import simulate  # noqa: E402


def fault(kernel, blocks, threads, *args):
    messages = set()
    for _ in range(20):
        with pytest.raises(KernelFault) as caught:
            launch(kernel, blocks, threads, *(x.clone() if torch.is_tensor(x) else x for x in args))
        messages.add(str(caught.value))
    (message,) = messages
    return message


@cuda.jit
def reverse(values, wait):
    board = cuda.shared.array(8, np.int64)
    b, i = cuda.blockIdx.x, cuda.threadIdx.x
    board[i] = values[b, i]
    if wait:
        cuda.syncthreads()
    values[b, i] = board[7 - i]


def test_a_blocks_threads_share_an_array():
    values = torch.arange(16).view(2, 8)
    expected = values.flip(1)
    assert launch(reverse, 2, 8, values, True) is None  # or a notebook would print it
    assert values.equal(expected)


def test_a_race_names_the_threads_the_cell_and_both_lines():
    message = fault(reverse, 1, 8, torch.arange(8)[None], False)
    assert re.sub(r"line \d+", "line N", message).splitlines() == [
        "Race on board[4]: two threads touch it, with no barrier between them.",
        "  thread 3 of block 0 reads it at line N, in reverse: values[b, i] = board[7 - i]",
        "  thread 4 of block 0 writes it at line N, in reverse: board[i] = values[b, i]",
    ]


def test_unchecked_threads_run_in_order():
    values = torch.arange(8)[None]
    launch(reverse, 1, 8, values, False, check=False)
    assert values[0, 4:].tolist() == [3, 2, 1, 0] and values[0, :4].tolist() != [7, 6, 5, 4]


@cuda.jit
def touch(cell, alias, first, second):
    """Two threads take one action each, with a barrier that can order them only within a block."""
    action, array = (first, cell) if cuda.grid(1) == 0 else (second, alias)
    if action == "read":
        array[0]
    if action == "write":
        array[0] = 1
    if action == "add":
        cuda.atomic.add(array, 0, 1)
    cuda.syncthreads()


@pytest.mark.parametrize("grid", [(1, 2), (2, 1)], ids=["one block", "two blocks"])
@pytest.mark.parametrize("first", ["read", "write", "add"])
@pytest.mark.parametrize("second", ["read", "write", "add"])
def test_only_reads_and_atomics_may_meet_their_own_kind(grid, first, second):
    table = torch.ones(3, 3)
    args = table[1, 1:], table[1:, 1], first, second  # two views that begin at one cell
    if first == second != "write":
        launch(touch, *grid, *args)
        assert table[1, 1] == (3 if first == "add" else 1)
    else:
        why = "no barrier between" if grid[0] == 1 else "one block cannot wait"
        with pytest.raises(KernelFault, match=rf"Race on alias\[0\].*{why}"):
            launch(touch, *grid, *args)


@cuda.jit(device=True)
def wait():
    cuda.syncthreads()


@cuda.jit
def diverge(how):
    i = cuda.threadIdx.x
    if how == "return" and i > 1:
        return
    if how == "two lines" and i > 1:
        cuda.syncthreads()
    elif how == "two calls" and i > 1:
        wait()
    else:
        for _ in range(1 + (how == "loop" and i < 2)):
            wait()


@pytest.mark.parametrize("how", ["return", "loop", "two lines", "two calls"])
def test_a_barrier_that_not_all_threads_reach(how):
    message = fault(diverge, 1, 4, how)
    assert "threads 0 and 1: waiting at line" in message and "called from line" in message
    assert f"threads 2 and 3: {'waiting' if 'two' in how else 'finished'}" in message
    launch(diverge, 1, 4, how, check=False)


def test_shared_memory_starts_unwritten_in_every_block():
    @cuda.jit
    def kernel(out, add):
        total = cuda.shared.array((2, 2), np.float64)
        if cuda.blockIdx.x == 0:
            total[1, 0] = 0
        if add:
            cuda.atomic.add(total, (1, 0), 1)
        out[cuda.blockIdx.x] = total[1, 0]

    for add, verb in [(False, "reads"), (True, "atomically changes")]:
        expected = f"Thread 0 of block 1 {verb} total[1, 0], which no thread has written"
        assert expected in fault(kernel, 2, 1, torch.zeros(2), add)


@pytest.mark.parametrize("index", [-1, 3])
@pytest.mark.parametrize("where", ["table", "a part of table", "own", "board"])
def test_an_index_outside_an_array(where, index):
    @cuda.jit
    def kernel(table):
        own = cuda.local.array(3, np.float32)
        board = cuda.shared.array(3, np.float32)
        if where == "table":
            table[0, index] = 0
        {"own": own, "board": board}.get(where, table[0])[index] = 0

    assert f"{index}] of {where}, whose shape is" in fault(kernel, 1, 1, torch.zeros(2, 3))
    with pytest.raises(IndexError):
        launch(kernel, 1, 1, torch.zeros(2, 3))


def test_the_largest_block():
    @cuda.jit
    def kernel(out):
        out[cuda.threadIdx.x] = cuda.syncthreads_count(cuda.threadIdx.x % 2)

    out = torch.zeros(1025)
    launch(kernel, 1, 1024, out)
    assert out.tolist() == [512] * 1024 + [0]
    for threads in (1025, (32, 33), 0):
        assert "more than 1,024 threads or of none" in fault(kernel, 1, threads, out)


def test_waiting_on_a_flag_ends():
    @cuda.jit
    def kernel(flag):
        while cuda.threadIdx.x == 0 and not flag[0]:
            pass
        flag[0] = 1

    with pytest.raises(KernelFault, match=r"waiting for flag\[0\] to change"):
        launch(kernel, 1, 2, torch.zeros(1))


def test_grids_of_two_axes_slices_and_loops_over_rows():
    @cuda.jit
    def kernel(x, out):
        i, j = cuda.grid(2)
        out[i, j, :] = sum(value for value in x.T[j]) + x[i, 1:][0] + max(x[i])

    x, out = torch.arange(8.0).view(4, 2), torch.zeros(4, 2, 3)
    run = simulate(kernel, (2, 1), (2, 2), x.numpy(), out.numpy())
    assert out.equal((x.sum(0) + 2 * x[:, 1:])[..., None].expand(4, 2, 3))
    assert run == ([0, 0], [[{"x", "out"}] * 4] * 2)


@pytest.mark.parametrize("interrupt", [False, True])
def test_an_error_or_ctrl_c_leaves_no_thread_behind(interrupt, request):
    # A process that was started in the background ignores Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))

    @cuda.jit
    def kernel(out):
        if cuda.threadIdx.x == 2 and interrupt:
            _thread.interrupt_main()
        elif cuda.threadIdx.x == 2:
            raise ZeroDivisionError
        for _ in range(10_000):
            cuda.syncthreads()

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt if interrupt else ZeroDivisionError) as caught:
        launch(kernel, 1, 4, torch.zeros(1))
    assert interrupt or caught.value.__notes__ == ["In thread 2 of block 0."]
    for _ in range(500):
        time.sleep(0.01 * (threading.active_count() > before))
    assert threading.active_count() == before
    test_a_blocks_threads_share_an_array()
