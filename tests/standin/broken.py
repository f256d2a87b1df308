"""A small kernel, right and then broken in each way that the stand-in is trusted to notice.

It prints a JSON object of what was reported for each.
"""

import json

import numpy as np
import torch

from tests import standin


def main():
    standin.install()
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
        "mask": {"mask": 0xFFFF},
    }
    reported = dict.fromkeys(mistakes)
    for name, mistake in mistakes.items():
        try:
            shift(1, 64, torch.arange(1.0, 257), *(right | mistake).values())
        except RuntimeError as error:
            reported[name] = str(error)
    print(json.dumps(reported))


if __name__ == "__main__":
    main()
