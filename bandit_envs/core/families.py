"""Convex losses. Each is  scale * link(s) + offset,  where s measures the point against a row:

s = values . (w - origin)        for the linear family and the losses made from data,
s = |w - origin - values|^2      for the two distances.
"""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats
from bandit_envs.core.projections import fill
from bandit_envs.core.view import Losses
from bandit_envs.engine import kernel

QUADRATIC, CONE, LINEAR, LOG, SQUARE, ABSOLUTE, LOGISTIC, HINGE = range(8)


class LossFamily(NamedTuple):
    """What all the losses of one game have in common."""

    family: int
    scale: float
    origin: Floats


@kernel
def link(family: int, s: Any, y: Any) -> Any:
    """The loss before scaling. From Python, s and the label y may be arrays."""
    if family == CONE:
        return np.sqrt(s)
    if family == LOG:
        return -np.log(s)
    if family == SQUARE:
        return (s - y) * (s - y)
    if family == ABSOLUTE:
        return np.abs(s - y)
    if family == LOGISTIC:
        return np.logaddexp(0.0, -y * s)
    if family == HINGE:
        return np.maximum(0.0, 1 - y * s)
    return s


@kernel
def slope(family: int, s: Any, y: Any) -> Any:
    """A derivative of `link` in s; 0 at a kink."""
    if family == CONE:
        return (s > 0) * 0.5 / np.sqrt(s + (s == 0))
    if family == LOG:
        return -1 / s
    if family == SQUARE:
        return 2 * (s - y)
    if family == ABSOLUTE:
        return np.sign(s - y)
    if family == LOGISTIC:
        return -y * np.exp(-np.logaddexp(0.0, y * s))
    if family == HINGE:
        return -y * (y * s < 1)
    return 1.0 + 0 * s


@kernel
def measure(form: LossFamily, row: Losses, w: Floats, s: Floats) -> None:
    dim, runs = w.shape
    fill(s, 0.0)
    for i in range(dim):
        origin = form.origin[i]
        if form.family <= CONE:
            for run in range(runs):
                s[run] += (w[i, run] - origin - row.values[i, run]) ** 2
        else:
            for run in range(runs):
                s[run] += (w[i, run] - origin) * row.values[i, run]


@kernel
def evaluate(form: LossFamily, row: Losses, w: Floats, out: Floats) -> None:
    """out = f(w), for w of shape (dim, runs)."""
    measure(form, row, w, out)
    if form.family != QUADRATIC and form.family != LINEAR:
        for run in range(len(out)):
            out[run] = link(form.family, out[run], row.label[run])
    for run in range(len(out)):
        out[run] = form.scale * out[run] + row.offset[run]


@kernel
def differentiate(form: LossFamily, row: Losses, w: Floats, out: Floats, slopes: Floats) -> None:
    """out = a subgradient of f at w, by the chain rule."""
    dim, runs = w.shape
    measure(form, row, w, slopes)
    for run in range(runs):
        slopes[run] = form.scale * slope(form.family, slopes[run], row.label[run])
    for i in range(dim):
        origin = form.origin[i]
        for run in range(runs):
            value = row.values[i, run]
            inner = 2 * (w[i, run] - origin - value) if form.family <= CONE else value
            out[i, run] = slopes[run] * inner
