"""exp, log, sine and cosine as polynomials, which vectorise where calls to libm do not.

They use only IEEE arithmetic, so a seed gives the same digits on every machine.
"""

import math

import numpy as np

from bandit_envs.engine.compiler import kernel

# Taylor coefficients, highest power first; an even number of each.
EXP = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
ARTANH = tuple(1 / (2 * k + 1) for k in range(9, -1, -1))
SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))

LN2 = math.log(2)
LN2_HIGH = 6.93147180369123816490e-01
LN2_LOW = 1.90821492927058770002e-10
ROUNDER = 1.5 * 2.0**52  # adding it rounds to an integer, which lands in the lowest bits
ROUNDER_BITS = int(np.float64(ROUNDER).view(np.int64))
SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    """Horner's rule on the odd and the even terms apart: two short chains outrun a long one."""
    square = x * x
    odd = coefficients[0]
    even = coefficients[1]
    for i in range(2, len(coefficients), 2):
        odd = odd * square + coefficients[i]
        even = even * square + coefficients[i + 1]
    return odd * x + even


@kernel
def exp(x: float) -> float:
    """e^x for x < 709, as 2^k e^r with a small r. Below e^-708 it is exactly 0."""
    rounded = x * (1 / LN2) + ROUNDER
    k = rounded - ROUNDER
    r = x - k * LN2_HIGH - k * LN2_LOW
    two_to_k = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    value = polynomial(r, EXP) * two_to_k
    return value if x > -708 else 0.0


@kernel
def log(x: float) -> float:
    """ln x for x > 1e-307, as k ln 2 + ln m with m near 1."""
    bits = np.float64(x).view(np.int64)
    k = (bits - SQRT_HALF_BITS) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    exponent = np.int64(k + ROUNDER_BITS).view(np.float64) - ROUNDER
    return float(exponent * LN2 + 2 * s * polynomial(s * s, ARTANH))


@kernel
def circle(turn: float) -> tuple[float, float]:
    """(cos, sin) of 2 pi (turn - 1/2) for turn in [0, 1], from a quarter of that angle."""
    angle = (turn - 0.5) * (math.pi / 2)
    sine = angle * polynomial(angle * angle, SINE)
    cosine = 1 - 2 * sine * sine
    sine = 2 * sine * math.sqrt(1 - sine * sine)
    return 1 - 2 * sine * sine, 2 * sine * cosine
