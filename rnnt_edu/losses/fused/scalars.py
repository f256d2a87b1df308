"""The hash behind dropout's mask. It runs on tensors of int64, and in both kinds of kernel."""

from typing import Any

WORD, LARGEST_HASH = 2**32 - 1, 2**31 - 1
# Odd, with no pattern in their bits, and small enough that a product with a word fits in int64.
ROOT_2, ROOT_3, ROOT_5 = (int(n**0.5 % 1 * 2**31) | 1 for n in (2, 3, 5))


def scramble(key: Any, counter: Any) -> Any:
    """31 bits that look random. A product carries each bit upwards, and a shift brings it down."""
    word = (counter * ROOT_5 ^ key) & WORD
    word = (word ^ word >> 16) * ROOT_2 & WORD
    word = (word ^ word >> 15) * ROOT_3 & WORD
    return word >> 1
