"""exp and log on vectors. Each splits off a power of two, and sums a short series for the rest."""

import math
from typing import Any

from .jit import helper
from .simd import by_precision, exponent_field, full, low_bits_to_exponent, where

LN2 = math.log(2)

# Highest power first, and as many terms as float32 and float64 can tell apart.
# EXP_32 is a minimax fit, within 1.1e-7 of e^r. Taylor's series would need another term.
EXP_32 = (0.00831252523, 0.0418901145, 0.166671142, 0.499992311, 1.0, 1.0)
EXP_64 = tuple(1 / math.factorial(i) for i in range(12, -1, -1))
ATANH_32, ATANH_64 = (tuple(2 / i for i in range(n, 0, -2)) for n in (9, 19))


@helper
def maximum(a: Any, b: Any) -> Any:
    """The larger in each lane. A NaN in `b` is passed over."""
    return where(a < b, b, a)


@helper
def polynomial(x: Any, coefficients: tuple[float, ...], scale: Any) -> Any:
    """The polynomial times a constant vector, which the compiler folds into the coefficients."""
    result = scale * coefficients[0]
    for i in range(1, len(coefficients)):
        result = result * x + scale * coefficients[i]
    return result


@helper
def power_of_two(field: Any) -> Any:
    """The float with this whole number in its exponent field. A field of 0 gives 0."""
    return low_bits_to_exponent(field + by_precision(field, 2.0**23, 2.0**52))


@helper
def exp_above(x: Any, bits: int) -> Any:
    """e^x for x <= 0, as 2^n e^r with |r| <= ln(2) / 2. It is 0 if n <= -bits. NaN stays NaN."""
    x = where(x < -bits * LN2, -bits * LN2, x)
    # Adding this rounds to a whole number, and leaves n + bits in the lowest bits of the sum.
    rounder = by_precision(x, 1.5 * 2**23, 1.5 * 2**52) + bits
    rounded = x * (1 / LN2) + rounder
    r = x - (rounded - rounder) * LN2
    # As an exponent field, n + bits gives 0 at the floor and 2^n over a constant above it.
    constant = power_of_two(full(x, by_precision(x, 2 * 127, 2 * 1023) - bits))
    return polynomial(r, by_precision(x, EXP_32, EXP_64), constant) * low_bits_to_exponent(rounded)


@helper
def exp(x: Any) -> Any:
    """e^x for x <= 0.

    Results below about e^-40 (float32) become 0: they cannot change a sum that includes e^0, and
    their products would be denormal numbers, on which some processors are a hundred times slower.
    """
    return exp_above(x, by_precision(x, 58, 866))


@helper
def log1p(x: Any) -> Any:
    """log(1 + x) for x >= 0, as n ln 2 + 2 atanh(z), where 1 + x = 2^n (1 + z) / (1 - z)."""
    field = exponent_field((1.0 + x) * math.sqrt(2))
    power = power_of_two(field)
    z = (x + (1.0 - power)) / (x + (1.0 + power))
    n = field - by_precision(x, 127.0, 1023.0)
    return n * LN2 + z * polynomial(z * z, by_precision(x, ATANH_32, ATANH_64), full(x, 1.0))
