"""Single numbers. Where Python raises an error, or leaves 64 bits, these raise one."""

import math
from typing import Any

import numpy as np

from bandit_envs.translation.library.dialect import (
    as_numpy,
    as_python,
    dtype_of,
    in_numpy,
    native,
    natural_log,
    refuse,
    replaces,
    whole,
)

SPLITTER = 2.0**27 + 1
NEGATIVE_POWER = "An int to a negative power is a float. Make the base one too, as in 2.0 ** k."


def defined(result: float, x: float, y: float) -> float:
    """What a function of `math` gave for x, or for x and y, if Python would have given it too."""
    if not math.isfinite(result):
        if math.isnan(result) and not math.isnan(x) and not math.isnan(y):
            raise ValueError("math domain error")
        if math.isfinite(x) and math.isfinite(y):
            if abs(x) > 1:
                raise OverflowError("math range error")
            raise ValueError("math domain error")
    return result


@replaces(math.pow)
def real_power(base: float, exponent: float) -> float:
    result: float = as_python(np.power(float(base), float(exponent)))
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        if base == 0:
            raise ZeroDivisionError("0.0 cannot be raised to a negative power")
        if math.isnan(result):
            raise ValueError("A negative number to a fractional power is complex.")
        raise OverflowError("Numerical result out of range")
    return result


def square(base: float, exponent: float) -> float:
    if 1.3407807929942596e154 < abs(base) < math.inf:
        raise OverflowError("Numerical result out of range")
    return base * base


def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError(NEGATIVE_POWER)
    result = 1
    while exponent > 0:
        if exponent % 2:
            result *= base
        exponent //= 2
        if exponent > 0:
            base *= base
    return result


def numpys_whole_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        raise ValueError(NEGATIVE_POWER)
    return native("{} ** {}", base, exponent)


def numpys(name: str, x: Any) -> Any:
    """A ufunc of a float, or of a new array that it may overwrite."""
    if np.ndim(x) > 0:
        in_numpy(name, float, (x.size,), (8, 8), x, x)
        return x
    cell = native("on_stack({})", (x,))
    in_numpy(name, float, (1,), (8, 8), cell, cell)
    return as_numpy(native("float_at({})", cell))


def numpys_power(base: Any, exponent: Any) -> Any:
    result = np.where(True, base, np.multiply(exponent, 1.0))  # broadcast, as floats
    if np.ndim(exponent) > 0:
        exponents = np.where(False, result, exponent)
        in_numpy("power", float, (result.size,), (8, 8, 8), result, exponents, result)
    elif exponent == -1:
        return 1 / result
    else:
        cell = native("on_stack({})", (float(exponent),))
        in_numpy("power", float, (result.size,), (8, 0, 8), result, cell, result)
    return result


def shift_left(value: int, places: int) -> int:
    return value * whole_power(2, places)


def shift_right(value: int, places: int) -> Any:
    if places < 0:
        raise ValueError("negative shift count")
    return native("{} >> {}", value, min(places, 63))


def truncated(x: float) -> Any:
    if math.isnan(x):
        raise ValueError("cannot convert float NaN to integer")
    if abs(x) >= 2.0**63:
        raise OverflowError("This float is infinite, or too large for a 64-bit int.")
    return native("int({})", x)


@replaces(abs)
def absolute(x: Any) -> Any:
    if np.ndim(x) > 0 or isinstance(x, np.generic):
        return np.abs(x)
    return as_python(np.abs(x + 0))


@replaces(round)
def rounded(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return int(np.rint(float(number))) if dtype_of(number) == float else int(number)
    if isinstance(number, np.generic) or dtype_of(number) != float:
        return np.round(number, ndigits)
    if not 0 <= ndigits <= 22:  # where a power of 10 is exact
        raise ValueError("Compiled code rounds to between 0 and 22 digits.")
    scale = 10.0**ndigits
    scaled = number * scale
    if not abs(scaled) < 2.0**52:
        return number
    if scaled % 1 == 0.5:  # Python looks at the digits that the product lost
        scaled += 0.5 * as_python(np.sign(lost_in_product(number, scale)))
    return as_python(np.rint(scaled) / scale)


def lost_in_product(a: float, b: float) -> float:
    """The exact a b minus the rounded one, by Dekker's splitting."""
    a_high = a * SPLITTER - (a * SPLITTER - a)
    b_high = b * SPLITTER - (b * SPLITTER - b)
    a_low = a - a_high
    b_low = b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


@replaces(pow)
def power(base: Any, exp: Any) -> Any:
    return base**exp


@replaces(divmod)
def quotient_and_remainder(a: Any, b: Any) -> Any:
    return a // b, a % b


@replaces(math.log)
def logarithm(x: float, base: Any = None) -> Any:
    return natural_log(x) if base is None else natural_log(x) / natural_log(base)


@replaces(math.floor)
def floor(x: float) -> int:
    return int(np.floor(x)) if dtype_of(x) == float else int(x)


@replaces(math.ceil)
def ceil(x: float) -> int:
    return int(np.ceil(x)) if dtype_of(x) == float else int(x)


@replaces(math.trunc)
def trunc(x: float) -> int:
    return int(x)


@replaces(math.isfinite)
def is_finite(x: float) -> Any:
    return as_python(np.isfinite(float(x)))


@replaces(math.isnan)
def is_nan(x: float) -> Any:
    return as_python(np.isnan(float(x)))


@replaces(math.isinf)
def is_inf(x: float) -> Any:
    return as_python(np.isinf(float(x)))


@replaces(math.isclose)
def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    allowed = max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return bool(a == b or (math.isfinite(allowed) and abs(a - b) <= allowed))


@replaces(math.factorial)
def factorial(n: int) -> Any:
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    return math.prod(range(1, n + 1))


@replaces(math.comb)
def combinations(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    result = int(k <= n)
    for i in range(min(k, n - k)):
        result = result * (whole(n) - i) // (i + 1)
    return result


@replaces(int.bit_length)
def bit_length(n: int) -> int:
    length = 0
    while abs(n) >> length:
        length += 1
    return length


@replaces(float.is_integer)
def is_integer(x: float) -> bool:
    return math.isfinite(x) and bool(x == np.floor(x))


@replaces(np.float64)
def numpy_float(x: Any) -> Any:
    return np.asarray(x, float)


@replaces(np.int64)
def numpy_int(x: Any) -> Any:
    return as_numpy(int(x))


class Limits:
    """What `np.finfo(float)` gives."""

    eps = 2.0**-52
    tiny = smallest_normal = 2.0**-1022
    max = 1.7976931348623157e308
    min = -max


@replaces(np.finfo)
def limits(dtype: Any) -> Any:
    if np.dtype(dtype) != float:
        refuse("Only float has such limits.")
    return Limits


@replaces("scipy.brentq")
def brent(
    f: Any,
    a: float,
    b: float,
    args: Any = (),
    xtol: float = 2e-12,
    rtol: float = 2.0**-50,
    maxiter: int = 100,
) -> float:
    """Brent's method with hyperbolic extrapolation, so that its steps are those of SciPy.

    The root lies between `x`, the best guess, and `far`. `last` is the guess before `x`.
    """
    last = float(a)
    x = float(b)
    f_last = value_at(f, last, args)
    f_x = value_at(f, x, args)
    if f_last == 0 or f_x == 0:
        return last if f_last == 0 else x
    if (f_last < 0) == (f_x < 0):
        raise ValueError("f(a) and f(b) must have different signs")
    far = f_far = step = step_before = 0.0
    for _ in range(maxiter):
        if f_last != 0 and f_x != 0 and (f_last < 0) != (f_x < 0):
            far = last
            f_far = f_last
            step = step_before = x - last
        if abs(f_far) < abs(f_x):
            last, x, far = x, far, x
            f_last, f_x, f_far = f_x, f_far, f_x
        tolerance = (xtol + rtol * abs(x)) / 2
        half = (far - x) / 2
        if f_x == 0 or abs(half) < tolerance:
            return x
        proposal = math.inf
        if abs(step_before) > tolerance and abs(f_x) < abs(f_last):
            proposal = interpolated(last, f_last, x, f_x, far, f_far)
        if 2 * abs(proposal) < min(abs(step_before), 3 * abs(half) - tolerance):
            step_before = step
            step = proposal
        else:
            step = step_before = half
        last = x
        f_last = f_x
        x += step if abs(step) > tolerance else math.copysign(tolerance, half)
        f_x = value_at(f, x, args)
    raise RuntimeError("brentq failed to converge.")


def value_at(f: Any, x: float, args: Any) -> float:
    value = float(f(x, *args) if isinstance(args, tuple) else f(x, args))
    if math.isnan(value):
        raise ValueError("The function value is NaN; solver cannot continue.")
    return value


def interpolated(
    last: float, f_last: float, x: float, f_x: float, far: float, f_far: float
) -> float:
    """The step from x to the root of a line through two points, or of a curve through three."""
    if last == far:
        return float(np.divide(-f_x * (x - last), f_x - f_last))
    near_slope = np.divide(f_last - f_x, last - x)
    far_slope = np.divide(f_far - f_x, far - x)
    rise = -f_x * (f_far * far_slope - f_last * near_slope)
    return float(rise / (far_slope * near_slope * (f_far - f_last)))
