"""Means over seeds, with their intervals."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from bandit_envs.arrays import Floats


def mean_interval(values: Floats) -> tuple[Any, Any, Any]:
    """The mean along the first axis, and its 95% Student's t interval: NaN for a single seed."""
    n = len(values)
    mean = values.mean(0)
    half = stdtrit(n - 1, 0.975) * values.std(0, ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return mean, mean - half, mean + half


def is_lower(first: Floats, second: Floats) -> bool:
    """Whether, seed by seed, the interval of first - second is below 0 by more than rounding."""
    *_, high = mean_interval(first - second)
    return bool(high < -1e-9 * max(np.abs(first).max(), np.abs(second).max()))
