"""Sharing a kernel's items of work among threads.

A kernel takes a `schedule` as its last argument, and loops once over `my_items(schedule)`. Every
thread runs the whole kernel. It works through its own part of the items a piece at a time, and then
helps with the other parts. So a ragged batch keeps all threads busy, and yet a thread mostly meets
the same utterances in every stage. That matters: moving numbers between two cores' caches is slow.

The threads are torch's own where possible. After each operation they spin for a while, waiting
for the next, so in a training loop any other threads would find the cores busy. They never enter
Python, because waiting for its lock takes as long as scoring thousands of nodes.
In training on two cores, a plain pool makes the loss 1.6 to 1.9 times slower, and the whole step
6% to 28% slower. The pool remains for Windows and for forked children.

Numba's `parallel=True` is not used: one of its threading layers kills a forked data loader, and
another aborts when two Python threads call it.
"""

import contextlib
import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import helper, inlined

Schedule = Any
DONE, ITEMS, PIECE, THREADS, OPENMP, WHO, TAKEN = range(7)
"""A schedule is an array of these numbers, with one TAKEN for each part.

OPENMP and WHO are the addresses of C functions, or 0.
"""

WORTH_A_THREAD = 30_000
"""Work, in logits read or their equivalent, that takes longer than calling in a thread."""
PIECES_PER_THREAD = 16

# In the OpenMP runtime that torch has loaded. Windows does not expose them.
_openmp, _who = (
    ctypes.cast(getattr(ctypes.CDLL(torch._C.__file__), name, 0), ctypes.c_void_p).value or 0
    for name in ("GOMP_parallel", "omp_get_thread_num")
)
_pool = ThreadPoolExecutor(os.cpu_count())


def _after_fork() -> None:
    """A child inherits no threads, and OpenMP would wait for them for ever."""
    global _openmp, _pool
    _openmp, _pool = 0, ThreadPoolExecutor(os.cpu_count())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def run(kernel: Callable[..., None], *args: Any, items: int, work: int) -> None:
    """Call `kernel(*args, schedule)` to do range(items), on as many threads as torch may use."""
    threads = torch.get_num_threads()
    pieces = min(items, work // WORTH_A_THREAD, threads * PIECES_PER_THREAD)
    if threads == 1 or pieces <= 1:
        return kernel(*args, np.array([0, items, items, 1, 0, 0, 0], np.int64))
    # OpenMP is asked for all its threads, because it would end any that were left out.
    schedule = np.array(
        [0, items, items // pieces, threads, _openmp, _who] + [0] * threads, np.int64
    )
    if _openmp:
        kernel(*args, schedule)
    else:
        _on_pool(lambda: kernel(*args, schedule), min(threads, pieces))
    if schedule[DONE] < items:  # an exception cannot pass through OpenMP
        raise RuntimeError(f"a kernel failed on one of its threads: {kernel}")


def _on_pool(task: Callable[[], None], threads: int) -> None:
    helpers = []
    with contextlib.suppress(RuntimeError):  # the pool closes when the main thread ends
        helpers = [_pool.submit(task) for _ in range(threads - 1)]
    task()
    for future in helpers:
        if not future.cancel():
            future.result()


@inlined
def my_items(schedule: Schedule) -> Iterator[int]:
    """This thread's items. The first thread to get here calls in the others."""
    openmp = schedule[OPENMP]
    if openmp:
        schedule[OPENMP] = 0
        _restart_on_every_thread(openmp, schedule[THREADS])
    return _take_pieces(schedule)


@helper
def _take_pieces(schedule: Schedule) -> Iterator[int]:
    items, threads = schedule[ITEMS], schedule[THREADS]
    me = _call(schedule[WHO]) if schedule[WHO] else 0
    for turn in range(threads):
        part = (me + turn) % threads
        start, stop = items * part // threads, items * (part + 1) // threads
        while True:
            first = start + _add(schedule, TAKEN + part, schedule[PIECE])
            size = min(schedule[PIECE], stop - first)
            if size <= 0:
                break
            for i in range(size):  # Numba has no `yield from`
                yield first + i
            _add(schedule, DONE, size)


@intrinsic
def _call(typing: Any, address: Any) -> Any:
    """Call the C function `int f(void)` at this address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = ir.FunctionType(cgutils.int32_t, [])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), [])

    return types.int32(types.int64), emit


@intrinsic
def _add(typing: Any, schedule: Any, field: Any, amount: Any) -> Any:
    """Add to schedule[field] in one indivisible step, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(schedule)(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "monotonic")

    return types.int64(schedule, types.int64, types.int64), emit


@intrinsic
def _restart_on_every_thread(typing: Any, openmp: Any, threads: Any) -> Any:
    """Have OpenMP's threads call the current kernel with its own arguments, and wait for them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kernel, module = builder.function, builder.module
        result, exception, *arguments = kernel.args  # Numba adds the first two
        packed = cgutils.alloca_once_value(builder, cgutils.pack_struct(builder, arguments))

        task_type = ir.FunctionType(ir.VoidType(), [packed.type])
        task = ir.Function(module, task_type, module.get_unique_name("task"))
        task.linkage = "internal"
        inside = ir.IRBuilder(task.append_basic_block())
        outputs = [inside.alloca(pointer.type.pointee) for pointer in (result, exception)]
        inputs = cgutils.unpack_tuple(inside, inside.load(task.args[0]), len(arguments))
        inside.call(kernel, outputs + inputs, attrs=("noinline",))
        inside.ret_void()

        call = [task, packed, args[1], cgutils.int32_t(0)]
        entry = ir.FunctionType(ir.VoidType(), [value.type for value in call])
        builder.call(builder.inttoptr(args[0], entry.as_pointer()), call)

    return types.void(types.int64, types.int32), emit
