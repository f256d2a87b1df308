"""Kernels that are right, and then broken in each way that the stand-in is trusted to notice.

Some are toys, and the rest are the package's own with one line of their source changed. It prints a
JSON object of what was reported for each.
"""

import json
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import numpy as np
import torch
from torch.testing import assert_close

import rnnt_edu
from rnnt_edu.examples import random_batch
from tests import standin

WHOLE_WARP = "instructions", "((1 << size) - 1) << (cuda.laneid & -size)", "-1"
EDITS = {
    "no barrier in the sweep": (
        "sweep",
        "fronts",
        "cuda.syncthreads()\n        if",
        "\n        if",
    ),
    "no barrier in a team": ("gradient", "instructions", "cuda.syncwarp(_team_mask(size))", "pass"),
    "a row too many": ("gradient", "rows", "i >= len(logits)", "i > len(logits)"),
    "a chunk off its boundary": ("score", "softmax", "(first & -CHUNK) + lane", "first + lane"),
    "a team's mask too narrow": ("score", "instructions", "(1 << size)", "(1 << size // 2)"),
    # An idle team leaves, or shuffles again while a busy one waits at its barrier.
    "a team's mask too wide": ("gradient", *WHOLE_WARP),
    # This is no fault. The kernel has only shuffles, and a lane reads only from its own team, which
    # is at the same one. Another team is at some shuffle too, or leaves, and PTX accepts either.
    "the same in the score": ("score", *WHOLE_WARP),
}
"""The kernel to run, and in which of the CUDA rung's files to replace what with what."""
COPIED = "instructions", "primitives", "softmax", "rows", "fronts"


def fault_in(function, *args):
    try:
        function(*args)
    except RuntimeError as error:
        return str(error)


def toy_faults():
    from numba import cuda

    from rnnt_edu.lattice.cuda.kernels import Kernel
    from rnnt_edu.lattice.cuda.primitives import load_chunk, store_chunk

    @Kernel
    def shift(values, barrier, waiting, last, misalignment, mask):
        board, i = cuda.shared.array(64, np.float32), cuda.threadIdx.x
        board[i] = 0
        cuda.syncthreads()
        store_chunk(values, 4 * i, load_chunk(values, min(4 * i + misalignment, 252)))
        board[i] = cuda.shfl_xor_sync(mask, values[4 * i], 1)
        if barrier:
            cuda.syncthreads()
        values[4 * i + (last if i == 63 else 1)] = board[63 - i]
        if i < waiting:
            cuda.syncthreads()

    right = {"barrier": True, "waiting": 64, "last": 3, "misalignment": 0, "mask": -1}
    mistakes = {
        "right": {},
        "no barrier": {"barrier": False},
        "half a barrier": {"waiting": 32},
        "bound": {"last": 4},
        "alignment": {"misalignment": 1},
        "narrow mask": {"mask": 0xFFFF},
    }
    for name, mistake in mistakes.items():
        yield name, fault_in(shift, 1, 64, torch.arange(1.0, 257), *(right | mistake).values())

    LEAVE, SHUFFLE, OTHER_SHUFFLE, WARP_BARRIER, BARRIER = range(5)

    @Kernel
    def halves(values, lower, upper):
        """Each half of a warp does its own thing, with a mask that names them both."""
        i = cuda.threadIdx.x
        action = lower if i < 16 else upper
        if action == SHUFFLE:
            values[i] = cuda.shfl_xor_sync(-1, values[i], 1)
        elif action == OTHER_SHUFFLE:
            values[i] += cuda.shfl_xor_sync(-1, values[i], 2)
        elif action == WARP_BARRIER:
            cuda.syncwarp(-1)
        elif action == BARRIER:
            cuda.syncthreads()

    for name, actions in {
        "two shuffles": (SHUFFLE, OTHER_SHUFFLE),
        "a shuffle, and leaving": (SHUFFLE, LEAVE),
        "a shuffle, and a warp barrier": (SHUFFLE, WARP_BARRIER),
        "a shuffle, and a barrier": (SHUFFLE, BARRIER),
        "a warp barrier, and leaving": (WARP_BARRIER, LEAVE),
    }.items():
        yield name, fault_in(halves, 1, 32, torch.ones(32), *actions)


def edited_kernel(rung, name, edited, old, new):
    """From copies of the rung's modules. They have no files, so nothing is cached on disk."""
    names, before = {}, dict(sys.modules)
    for file in COPIED:
        source = Path(rung.__file__).with_name(f"{file}.py").read_text()
        if file == edited:
            assert old in source, f"{file}.py no longer has {old!r}"
            source = source.replace(old, new)
        module = sys.modules[f"{rung.__name__}.{file}"] = ModuleType(f"{rung.__name__}.{file}")
        module.__package__ = rung.__name__
        exec(compile(source, f"<edited {file}>", "exec"), vars(module))
        names |= vars(module)
    sys.modules.update(before)
    return names[name]


def own_faults():
    from rnnt_edu.lattice import cuda as rung

    # Four teams to a warp, some of them on padding; a last block half full; fronts of two warps.
    logits, *rest = random_batch(2, 35, 34, 29, ragged=True)

    def run(backend):
        loss = rnnt_edu.rnnt_loss(logits.requires_grad_(), *rest, blank=0, backend=backend)
        return loss, *torch.autograd.grad(loss, logits)

    def check():
        assert_close(run("cuda"), run("wavefront"), rtol=1e-4, atol=1e-4)

    yield "unchanged", fault_in(check)
    for name, (kernel, *edit) in EDITS.items():
        factory = f"{kernel}_kernel"
        with patch.object(rung, factory, edited_kernel(rung, factory, *edit)):
            yield name, fault_in(check)


if __name__ == "__main__":
    standin.install()
    print(json.dumps(dict([*toy_faults(), *own_faults()])))
