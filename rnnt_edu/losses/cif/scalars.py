"""The work for one token and for one frame, which the CPU and CUDA kernels share.

Each handles the channels first, first + step, ...: all of them on a CPU, a thread's own on a GPU.
"""

from typing import Any

Array = Any


def fill_token(
    hidden: Array, position: Array, T: int, i: int, out: Array, first: int, step: int
) -> None:
    """out (D,) += token i, from the first T frames of one utterance's hidden and position."""
    t, high = 0, T
    while t < high:  # bisect for the first frame that ends after the token begins
        middle = (t + high) // 2
        t, high = (t, middle) if position[middle] > i else (middle + 1, high)
    reached = float(i)
    while t < T and reached < i + 1:
        end = min(position[t], i + 1.0)
        share, frame = out.dtype.type(end - reached), hidden[t]
        for d in range(first, len(out), step):
            out[d] += share * frame[d]
        t, reached = t + 1, end


def frame_gradient(
    hidden: Array,
    position: Array,
    T: int,
    upstream: Array,
    t: int,
    out: Array,
    first: int,
    step: int,
) -> float:
    """out (D,) += the gradient for frame t. Returns these channels' gradient for position[t].

    Moving position[t] on gives more of its token to frame t, and less to frame t + 1.
    """
    reached, end = position[t - 1] if t else 0.0, position[t]
    for i in range(int(reached), min(int(end) + 1, len(upstream))):
        share, token = out.dtype.type(min(end, i + 1.0) - max(reached, float(i))), upstream[i]
        for d in range(first, len(out), step):
            out[d] += share * token[d]
    total = out.dtype.type(0)
    if int(end) < len(upstream):
        token, frame = upstream[int(end)], hidden[t]
        if t + 1 < T:
            following = hidden[t + 1]
            for d in range(first, len(out), step):
                total += token[d] * (frame[d] - following[d])
        else:
            for d in range(first, len(out), step):
                total += token[d] * frame[d]
    return total
