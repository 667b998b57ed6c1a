"""Convex losses. Each is  scale * link(s) + offset,  where s measures the point against a row:

s = values . (w - origin)        for the linear family and the losses made from data,
s = |w - origin - values|^2      for the two distances.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, zeros
from bandit_envs.core.view import Losses, PlayerView
from bandit_envs.engine import Stage, fill, kernel

EPSILON = sys.float_info.epsilon
QUADRATIC, CONE, LINEAR, LOG, SQUARE, ABSOLUTE, LOGISTIC, HINGE = range(8)


class LossFamily(NamedTuple):
    """What the losses of a game share. Like `LossFunctions`, it evaluates them at an action."""

    shape: int
    scale: float
    origin: Floats

    def paying(self, dealt: Losses, view: PlayerView) -> Stage:
        return Stage(pay_points, self, dealt, view)

    def differentiating(self, dealt: Losses, view: PlayerView) -> Stage:
        if len(view.revealed) < len(dealt.values):
            raise ValueError("A gradient needs room: list GRADIENT after LOSS in the fields.")
        return Stage(differentiate, self, dealt, view, zeros(view.runs))


@kernel
def link(shape: int, s: Any, y: Any) -> Any:
    """The loss before scaling. From Python, s and the label y may be arrays."""
    if shape == CONE:
        return np.sqrt(s)
    if shape == LOG:
        return -np.log(s)
    if shape == SQUARE:
        return (s - y) * (s - y)
    if shape == ABSOLUTE:
        return np.abs(s - y)
    if shape == LOGISTIC:
        return np.logaddexp(0.0, -y * s)
    if shape == HINGE:
        return np.maximum(0.0, 1 - y * s)
    return s


@kernel
def slope(shape: int, s: Any, y: Any) -> Any:
    """A derivative of `link` in s; 0 at a kink."""
    if shape == CONE:
        return (s > 0) * 0.5 / np.sqrt(s + (s == 0))
    if shape == LOG:
        return -1 / s
    if shape == SQUARE:
        return 2 * (s - y)
    if shape == ABSOLUTE:
        return np.sign(s - y)
    if shape == LOGISTIC:
        return -y * np.exp(-np.logaddexp(0.0, y * s))
    if shape == HINGE:
        return -y * (y * s < 1)
    return 1.0 + 0 * s


@kernel
def measure(family: LossFamily, row: Losses, w: Floats, s: Floats) -> None:
    dim, runs = w.shape
    fill(s, 0.0)
    for i in range(dim):
        origin = family.origin[i]
        if family.shape <= CONE:
            for run in range(runs):
                s[run] += (w[i, run] - origin - row.values[i, run]) ** 2
        else:
            for run in range(runs):
                s[run] += (w[i, run] - origin) * row.values[i, run]


@kernel
def evaluate(family: LossFamily, row: Losses, w: Floats, out: Floats) -> None:
    """out = f(w), for w of shape (dim, runs)."""
    measure(family, row, w, out)
    if family.shape != QUADRATIC and family.shape != LINEAR:
        for run in range(len(out)):
            out[run] = link(family.shape, out[run], row.label[run])
    for run in range(len(out)):
        out[run] = family.scale * out[run] + row.offset[run]


@kernel
def pay_points(t: int, family: LossFamily, dealt: Losses, view: PlayerView) -> None:
    points = view.action.points
    for which in range(len(points)):
        evaluate(family, dealt, points[which], dealt.at_points[which])
    for run in range(len(view.loss)):
        view.loss[run] = (dealt.at_points[0, run] + dealt.at_points[len(points) - 1, run]) / 2


@kernel
def settle_hits(row: Losses, w: Floats, s: Floats) -> None:
    """A forecast that is right but for rounding is right. A rule with no scale would chase that."""
    dim, runs = w.shape
    for run in range(runs):
        miss = abs(s[run] - row.label[run])
        if miss < 1e-9 * abs(row.label[run]) or row.label[run] == 0:
            size = 0.0
            for i in range(dim):
                size += abs(w[i, run] * row.values[i, run])
            if miss <= (dim + 8) * EPSILON * size:
                s[run] = row.label[run]


@kernel
def differentiate(
    t: int, family: LossFamily, row: Losses, view: PlayerView, slopes: Floats
) -> None:
    """Reveal a subgradient of f at the point played, by the chain rule."""
    w = view.action.points[0]
    dim, runs = w.shape
    measure(family, row, w, slopes)
    if family.shape == SQUARE or family.shape == ABSOLUTE:
        settle_hits(row, w, slopes)
    for run in range(runs):
        slopes[run] = family.scale * slope(family.shape, slopes[run], row.label[run])
    for i in range(dim):
        origin = family.origin[i]
        for run in range(runs):
            value = row.values[i, run]
            inner = 2 * (w[i, run] - origin - value) if family.shape <= CONE else value
            view.revealed[i, run] = slopes[run] * inner
