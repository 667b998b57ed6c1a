"""Kernels on the columns of an array, each of which belongs to one run."""

import math

from bandit_envs.arrays import Floats
from bandit_envs.engine.compiler import kernel


@kernel
def fill(values: Floats, value: float) -> None:
    for run in range(len(values)):
        values[run] = value


@kernel
def copy_into(source: Floats, out: Floats) -> None:
    for i in range(out.shape[0]):
        for run in range(out.shape[1]):
            out[i, run] = source[i, run]


@kernel
def column_sums(x: Floats, out: Floats) -> None:
    fill(out, 0.0)
    for i in range(x.shape[0]):
        for run in range(x.shape[1]):
            out[run] += x[i, run]


@kernel
def column_minima(x: Floats, out: Floats) -> None:
    fill(out, math.inf)
    for i in range(x.shape[0]):
        for run in range(x.shape[1]):
            out[run] = min(out[run], x[i, run])


@kernel
def inner_products(x: Floats, y: Floats, out: Floats) -> None:
    fill(out, 0.0)
    for i in range(x.shape[0]):
        for run in range(x.shape[1]):
            out[run] += x[i, run] * y[i, run]


@kernel
def add_outer_products(x: Floats, y: Floats, out: Floats) -> None:
    for i in range(x.shape[0]):
        for j in range(y.shape[0]):
            for run in range(x.shape[1]):
                out[i, j, run] += x[i, run] * y[j, run]


@kernel
def uniform_on_minima(x: Floats, out: Floats, scratch: Floats) -> None:
    """Spread a weight of 1 evenly over the smallest entries of each column."""
    dim, runs = x.shape
    least = scratch[0]
    ties = scratch[1]
    column_minima(x, least)
    for i in range(dim):
        for run in range(runs):
            out[i, run] = x[i, run] == least[run]
    column_sums(out, ties)
    for i in range(dim):
        for run in range(runs):
            out[i, run] /= ties[run]


@kernel
def normalise(x: Floats, scale: Floats) -> None:
    """Scale each column to length 1, or leave it at 0."""
    dim, runs = x.shape
    inner_products(x, x, scale)
    for run in range(runs):
        scale[run] = 1 / math.sqrt(scale[run]) if scale[run] > 0 else 0.0
    for i in range(dim):
        for run in range(runs):
            x[i, run] *= scale[run]
