"""NumPy's `Generator` for a batch of runs, in which each row comes from its own run's stream."""

import math
import numbers
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats, Ints, Keys, as_numpy
from bandit_envs.engine.compiler import kernel, standalone
from bandit_envs.engine.randomness import derive, exponential, normals, try_gamma, uniform

Shape = tuple[int, ...]


class BatchGenerator:
    """The usual methods of a `Generator`. Every result has the runs on its first axis.

    As in NumPy, `size` is the whole shape, so it begins with `runs`, and parameters broadcast
    against it. With no `size`, the shape is that of the parameters, or (runs,) if they are numbers.

    Examples:
        >>> rng = BatchGenerator(np.arange(4, dtype=np.uint64))
        >>> rng.random().shape, rng.normal(size=(4, 3)).shape, rng.choice(2, p=[0, 1])
        ((4,), (4, 3), array([1, 1, 1, 1]))
    """

    def __init__(self, keys: Keys) -> None:
        self.runs = len(keys)
        self._keys = keys
        self._step = 0
        self._draws = 0

    def next_step(self) -> None:
        """Count draws afresh, so that one which a round skips does not shift all the later ones."""
        self._step += 1
        self._draws = 0

    def _fill(self, filler: Any, values: Floats) -> Floats:
        self._draws += 1
        filler(self._keys, self._step, self._draws, values.reshape(self.runs, -1))
        return values

    def _shape(self, size: Any, *parameters: Any) -> Shape:
        shapes = [np.shape(one) for one in parameters]
        if size is None:
            shape = np.broadcast_shapes(*shapes)
            if shape[:1] in ((), (1,)):
                shape = (self.runs, *shape[1:])
        else:
            shape = (int(size),) if isinstance(size, numbers.Integral) else tuple(size)
        if shape[:1] != (self.runs,):
            raise ValueError(
                f"self.rng draws a row for each of {self.runs} runs, but was asked for the shape "
                f"{shape}. Pass size=(self.runs, ...)."
            )
        if shapes and np.broadcast_shapes(shape, *shapes) != shape:
            raise ValueError(f"Parameters of the shapes {shapes} do not fit size={shape}.")
        return shape

    def _uniforms(self, size: Any, *parameters: Any) -> Floats:
        return self._fill(fill_uniforms, np.empty(self._shape(size, *parameters)))

    def random(self, size: Any = None) -> Floats:
        return self._uniforms(size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low = parameter("low", low)
        width = parameter("high - low", parameter("high", high) - low, least=0)
        return low + width * self._uniforms(size, width)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False
    ) -> Any:
        first = as_numpy(0 if high is None else low).astype(np.int64)
        count = parameter("high", low if high is None else high) // 1 - first + endpoint
        parameter("The number of integers to draw from", count, least=1)
        return first + (count * self._uniforms(size, count)).astype(np.int64)

    def standard_normal(self, size: Any = None) -> Floats:
        return self._fill(fill_normals, np.empty(self._shape(size)))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale, shape = self._placed(loc, scale, size)
        return loc + scale * self.standard_normal(shape)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return np.exp(self.normal(mean, sigma, size))

    def standard_exponential(self, size: Any = None) -> Any:
        return -np.log(self._uniforms(size))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        _, scale, shape = self._placed(0, scale, size)
        return scale * self.standard_exponential(shape)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale, shape = self._placed(loc, scale, size)
        return loc - scale * np.log(self.standard_exponential(shape))

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale, shape = self._placed(loc, scale, size)
        return loc + scale * (self.standard_exponential(shape) - self.standard_exponential(shape))

    def _placed(self, loc: Any, scale: Any, size: Any) -> tuple[Floats, Floats, Shape]:
        loc = parameter("loc", loc)
        scale = parameter("scale", scale, least=0)
        return loc, scale, self._shape(size, loc, scale)

    def _log_gammas(self, name: str, values: Any, shape: Shape) -> Floats:
        values = parameter(name, values, least=1e-300)
        return self._fill(fill_log_gammas, np.broadcast_to(values, shape).copy())

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        return np.exp(self._log_gammas("shape", shape, self._shape(size, shape)))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        scale = parameter("scale", scale, least=0)
        return scale * self.standard_gamma(shape, self._shape(size, shape, scale))

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        shape = self._shape(size, a, b)
        first = self._log_gammas("a", a, shape)
        return np.exp(first - np.logaddexp(first, self._log_gammas("b", b, shape)))

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        """`alpha` is one row for all the runs, or a row for each."""
        alpha = np.atleast_1d(parameter("alpha", alpha))
        shape = *self._shape(size, alpha[..., 0]), alpha.shape[-1]
        logs = self._log_gammas("alpha", alpha, shape)
        gammas = np.exp(logs - logs.max(-1, keepdims=True))
        return gammas / gammas.sum(-1, keepdims=True)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        n = parameter("n", n, least=0) // 1
        p = parameter("p", p, least=0)
        parameter("1 - p", 1 - p, least=0)
        u = self._uniforms(size, n, p)
        if (n == 1).all():  # what the general way gives, and far quicker
            return (u > 1 - p).astype(np.int64)
        from scipy.stats import binom  # SciPy is slow to import

        return binom.ppf(u, n, p).astype(np.int64)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        """From range(a), or from the list a. `p` is one row for all the runs, or a row for each."""
        counted = isinstance(a, numbers.Integral)
        if not replace or not (counted or np.ndim(a) == 1):
            raise ValueError(
                "self.rng.choice draws with replacement, from a number or from one list for all "
                "the runs. For m of n without replacement, use self.rng.permutation(n)[:, :m]."
            )
        n = int(a) if counted else len(a)
        chosen = self.integers(n, size=size) if p is None else self._weighted(n, size, as_numpy(p))
        return chosen if counted else as_numpy(a)[chosen]

    def _weighted(self, n: int, size: Any, p: Any) -> Ints:
        if p.shape not in ((n,), (self.runs, n)):
            raise ValueError(f"p must have shape ({self.runs}, {n}) or ({n},), but has {p.shape}.")
        rows = np.empty((self.runs, n))
        rows[:] = p
        u = self._uniforms(size)
        chosen = np.empty(u.shape, np.int64)
        bad = invert_rows(rows, u.reshape(self.runs, -1), chosen.reshape(self.runs, -1))
        if bad >= 0:
            raise ValueError(
                f"Each row of p must be non-negative and sum to 1, but one is {rows[bad]}. "
                "Normalise each run by itself: w / w.sum(axis=1, keepdims=True)."
            )
        return chosen

    def permutation(self, x: Any) -> Any:
        """Shuffle range(x), one list for all the runs, or each run's own row."""
        values = np.arange(int(x)) if isinstance(x, numbers.Integral) else as_numpy(x)
        if values.ndim not in (1, 2):
            raise ValueError(f"permutation takes a number, a list or rows, not {values.shape}.")
        order = self._uniforms(None, np.atleast_2d(values)).argsort(1)
        return np.take_along_axis(np.atleast_2d(values), order, 1)

    def __getattr__(self, name: str) -> Any:
        offered = [one for one in vars(BatchGenerator) if one[0] != "_" and one != "next_step"]
        raise AttributeError(f"A batch's rng has no {name}. It has: {', '.join(offered)}.")


def parameter(name: str, value: Any, least: float | None = None) -> Floats:
    values = checks.finite(name, as_numpy(value))
    if least is not None and values.min() < least:
        raise ValueError(f"{name} must be at least {least:g}, but got {values.min():g}.")
    return values


@kernel
def key_of_draw(key: Any, step: int, draw: int) -> Any:
    return derive(derive(key, step), draw)


@standalone
def fill_uniforms(keys: Keys, step: int, draw: int, out: Floats) -> None:
    """Strictly between 0 and 1, so that each has a logarithm."""
    for run in range(len(keys)):
        key = key_of_draw(keys[run], step, draw)
        for i in range(out.shape[1]):
            out[run, i] = uniform(key, i) + 2.0**-53


@standalone
def fill_normals(keys: Keys, step: int, draw: int, out: Floats) -> None:
    for run in range(len(keys)):
        key = key_of_draw(keys[run], step, draw)
        for i in range(out.shape[1]):
            out[run, i] = normals(key, i)[0]


@standalone
def fill_log_gammas(keys: Keys, step: int, draw: int, shapes: Floats) -> None:
    """Replace each shape by the log of a Gamma draw. At a small shape the draw would underflow."""
    for run in range(len(keys)):
        key = key_of_draw(keys[run], step, draw)
        for i in range(shapes.shape[1]):
            shapes[run, i] = log_gamma(derive(key, i), shapes[run, i])


@kernel
def log_gamma(key: Any, shape: float) -> float:
    """Below a shape of 1, Gamma(shape) is Gamma(shape + 1) U^(1 / shape)."""
    attempt = 0
    value = -1.0
    while value <= 0:
        attempt += 1
        own = derive(key, attempt)
        value = try_gamma(shape + (shape < 1), normals(own, 0)[0], exponential(own, 2))
    return math.log(value) - (exponential(key, 0) / shape if shape < 1 else 0.0)


@standalone
def invert_rows(p: Floats, uniforms: Floats, chosen: Ints) -> int:
    """Find where each row's partial sums pass its uniforms. Return an invalid row, or else -1."""
    runs, n = p.shape
    for run in range(runs):
        total = 0.0
        for i in range(n):
            if not p[run, i] >= 0:
                return run
            total += p[run, i]
        if abs(total - 1) > 1e-5:  # room for float32
            return run
        for draw in range(uniforms.shape[1]):
            target = uniforms[run, draw] * total
            p_so_far = 0.0
            passed = 0
            for i in range(n - 1):
                p_so_far += p[run, i]
                passed += p_so_far < target
            chosen[run, draw] = passed
    return -1
