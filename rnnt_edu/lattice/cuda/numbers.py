"""The number formats of logits, and what a kernel computes each in."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from .primitives import device_function, from_float16, quick_exp, quick_log2, to_float16
from .target import CHUNK_BYTES


class Format(NamedTuple):
    stored: Any
    """The dtype of the array that a kernel sees. It gets 16-bit numbers as their bits."""
    real: Any
    """The dtype that it computes in."""
    decode: Callable[[Any], Any]
    encode: Callable[[float], Any]
    exp: Callable[[float], float]

    @property
    def chunk(self) -> int:
        """How many numbers one load fetches."""
        return CHUNK_BYTES // np.dtype(self.stored).itemsize

    @property
    def log1p(self) -> Callable[[float], float]:
        """log(1 + x) for x >= 0, where every instruction counts."""
        return math.log1p if self.real is np.float64 else _quick_log1p


_ONE, _HALF, _THIRD, _QUARTER = (np.float32(1 / n) for n in range(1, 5))
_SMALL, _LN2 = np.float32(1 / 32), np.float32(math.log(2))


@device_function
def _quick_log1p(x: Any) -> Any:
    """A quarter of `math.log1p`'s instructions. The series keeps a small result accurate."""
    series = x * (_ONE - x * (_HALF - x * (_THIRD - x * _QUARTER)))
    return series if x < _SMALL else quick_log2(_ONE + x) * _LN2


@device_function
def _same(value: float) -> float:
    return value


@device_function
def _from_bfloat16(bits: int) -> np.float32:
    """A bfloat16 is the upper half of a float32."""
    return np.int32(np.int32(bits) << 16).view(np.float32)


@device_function
def _to_bfloat16(value: float) -> np.int16:
    bits = np.float32(value).view(np.int32)
    rounded = np.int32(0x7FC00000 if math.isnan(value) else bits + 0x7FFF + ((bits >> 16) & 1))
    return np.int16(rounded >> 16)


FORMATS = {
    torch.float64: Format(np.float64, np.float64, _same, _same, math.exp),
    torch.float32: Format(np.float32, np.float32, _same, _same, quick_exp),
    torch.float16: Format(np.int16, np.float32, from_float16, to_float16, quick_exp),
    torch.bfloat16: Format(np.int16, np.float32, _from_bfloat16, _to_bfloat16, quick_exp),
}
