"""What holds the CUDA rung back, measured with no GPU.

python -m tests.standin.measure host
python -m tests.standin.measure instructions
"""

import ctypes
import statistics
import sys
import time

import torch

import rnnt_edu
from tests import standin
from tests.standin.report import assemble


def host_microseconds(backend):
    """`rnnt_loss`, forward and backward, on tiny batches of changing shape."""
    times = []
    for i in range(200):
        T, U = 10 + i % 15, 3 + i % 4
        x = torch.zeros(4, T, U + 1, 29, requires_grad=True)
        batch = torch.ones(4, U, dtype=torch.long), torch.full((4,), T), torch.full((4,), U)
        start = time.thread_time()
        torch.autograd.grad(rnnt_edu.rnnt_loss(x, *batch, blank=0, backend=backend), x)
        times.append(time.thread_time() - start)
    return 1e6 * statistics.median(times)


def host():
    standin.install(execute=False)
    torch.set_num_threads(1)
    cuda, cpu = host_microseconds("cuda"), host_microseconds("numba")
    print(f"host time {cuda:.0f} us: {cuda / cpu:.2f}x the whole call on the CPU, {cpu:.0f} us")


def instructions(architecture=90):
    """A lower bound on warp instructions: moves are left out, and diverging paths count once."""
    standin.install(int(architecture))
    from rnnt_edu.lattice import cuda as rung

    ctypes.c_int.in_dll(standin.threads(), "check_races").value = 0
    visits = (ctypes.c_uint64 * 2048).in_dll(standin.threads(), "warp_visits")
    launch = rung.Kernel.__call__
    B, T, U = 2, 60, 40

    def counted(kernel, *args):
        launch(kernel, *args)
        (compiled,) = kernel.jitted.overloads.values()
        blocks, name = compiled.library.standin.blocks, kernel.jitted.__name__
        costs = (sum(not op.startswith(("ld.param", "mov", "cvta")) for op in b) for b in blocks)
        unit, count = (
            ("front", 2 * B * (T + U + 1)) if name == "sweep" else ("row", B * T * (U + 1))
        )
        each = sum(c * n for c, n in zip(costs, visits)) / count
        registers = assemble(compiled.library.standin.ptx)["registers"]
        print(f"  {name:9}{each:7.0f} for each {unit}, in {registers} registers")

    rung.Kernel.__call__ = counted
    for dtype, V in [(torch.float32, 29), (torch.float32, 1024), (torch.float16, 1024)]:
        print(dtype, f"V={V}")
        logits = (0.1 * torch.randn(B, T, U + 1, V)).to(dtype).requires_grad_()
        batch = torch.randint(1, V, (B, U)), [T] * B, [U] * B
        rnnt_edu.rnnt_loss(logits, *batch, blank=0, backend="cuda").backward()


if __name__ == "__main__":
    {"host": host, "instructions": instructions}[sys.argv[1]](*sys.argv[2:])
