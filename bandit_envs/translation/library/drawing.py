"""The methods of NumPy's Generator. They call its C functions, so they draw the same numbers."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_envs.translation.library.dialect import (
    as_numpy,
    as_python,
    each,
    mapped,
    native,
    refuse,
    replaces,
    sampler,
    whole,
)

TOLERANCE = 2.0**-26  # by which probabilities may miss a sum of 1


def require(condition: Any) -> None:
    if not (condition if np.ndim(condition) == 0 else condition.all()):
        raise ValueError("A parameter of this distribution is NaN or out of its range.")


def drawn(name: str, sort: Any, rng: Any, size: Any, *parameters: Any) -> Any:
    """Draw for each element of the parameters, or of an array of this size."""
    given = mapped(np.asarray, parameters)
    blank = False if size is None else np.zeros(size, bool)
    result = each(draw_one, blank, name, sort, rng, *given)
    if size is not None and result.shape != np.shape(blank):
        raise ValueError("The size does not suit the shape of the parameters.")
    return as_python(result) if np.ndim(result) == 0 else result


def draw_one(blank: bool, name: str, sort: Any, rng: Any, *parameters: Any) -> Any:
    if name == "random_bounded_uint64":
        low, high = parameters
        return sampler(name, int, rng, whole(low), whole(high - low), 0, 0)
    if name == "random_binomial":
        n, p = parameters
        return sampler(name, int, rng, float(p), whole(n), native("on_stack({})", (0,) * 32))
    return sampler(name, sort, rng, *mapped(float, parameters))


@replaces(Generator.random)
def random(rng: Any, size: Any = None) -> Any:
    return drawn("random_standard_uniform", float, rng, size)


@replaces(Generator.uniform)
def uniform(rng: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    width = np.subtract(high, np.asarray(low, float))
    require(np.isfinite(width) & (width >= 0))
    return drawn("random_uniform", float, rng, size, low, width)


@replaces(Generator.integers)
def integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False
) -> Any:
    least = np.asarray(0 if high is None else low, int)
    most = np.asarray(low if high is None else high, int) - int(not endpoint)
    require(least <= most)
    return as_numpy(drawn("random_bounded_uint64", int, rng, size, least, most))


def standard(method: Any) -> None:
    name = f"random_{method.__name__}"

    @replaces(method)
    def draw(rng: Any, size: Any = None) -> Any:
        return drawn(name, float, rng, size)


def located(method: Any) -> None:
    name = f"random_{method.__name__}"

    @replaces(method)
    def draw(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        require(~np.less(scale, 0))
        return drawn(name, float, rng, size, loc, scale)


def shaped(method: Any) -> None:
    name = f"random_{method.__name__}"

    @replaces(method)
    def draw(rng: Any, a: Any, size: Any = None) -> Any:
        require(~np.less_equal(a, 0))
        return drawn(name, float, rng, size, a)


method: Any
for method in (
    Generator.standard_normal,
    Generator.standard_exponential,
    Generator.standard_cauchy,
):
    standard(method)
for method in (Generator.normal, Generator.gumbel, Generator.laplace, Generator.logistic):
    located(method)
for method in (Generator.pareto, Generator.weibull, Generator.chisquare, Generator.standard_t):
    shaped(method)


@replaces(Generator.lognormal)
def lognormal(rng: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    require(~np.less(sigma, 0))
    return drawn("random_lognormal", float, rng, size, mean, sigma)


@replaces(Generator.exponential)
def exponential(rng: Any, scale: Any = 1.0, size: Any = None) -> Any:
    require(~np.less(scale, 0))
    return drawn("random_exponential", float, rng, size, scale)


@replaces(Generator.gamma)
def gamma(rng: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    require(np.greater_equal(shape, 0) & np.greater_equal(scale, 0))
    return drawn("random_gamma", float, rng, size, shape, scale)


@replaces(Generator.standard_gamma)
def standard_gamma(rng: Any, shape: Any, size: Any = None) -> Any:
    return gamma(rng, shape, 1.0, size)


@replaces(Generator.beta)
def beta(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    require(np.greater(a, 0) & np.greater(b, 0))
    return drawn("random_beta", float, rng, size, a, b)


@replaces(Generator.binomial)
def binomial(rng: Any, n: Any, p: Any, size: Any = None) -> Any:
    require(np.greater_equal(n, 0) & np.greater_equal(p, 0) & np.less_equal(p, 1))
    return drawn("random_binomial", int, rng, size, np.asarray(n, int), p)


@replaces(Generator.poisson)
def poisson(rng: Any, lam: Any = 1.0, size: Any = None) -> Any:
    require(np.greater_equal(lam, 0) & np.less(lam, 9e18))
    return drawn("random_poisson", int, rng, size, lam)


@replaces(Generator.geometric)
def geometric(rng: Any, p: Any, size: Any = None) -> Any:
    require(np.greater(p, 0) & np.less_equal(p, 1))
    return drawn("random_geometric", int, rng, size, p)


@replaces(Generator.dirichlet)
def dirichlet(rng: Any, alpha: Any) -> Any:
    shapes = np.asarray(alpha, float)
    require(shapes > 0)
    if shapes.max() >= 0.1:
        parts = standard_gamma(rng, shapes)
        return parts * (1 / parts.sum())
    later = np.cumsum(shapes[::-1])[::-1]  # the gammas could all vanish, so NumPy breaks a stick
    parts = np.zeros(len(shapes))
    left = 1.0
    for i in range(len(shapes) - 1):
        share = beta(rng, shapes[i], later[i + 1])
        parts[i] = left * share
        left *= 1 - share
    parts[-1] = left
    return parts


@replaces(Generator.multinomial)
def multinomial(rng: Any, n: int, pvals: Any) -> Any:
    p = np.asarray(pvals, float)
    require((p >= 0) & (p <= 1) & (p[:-1].sum() <= 1 + 1e-12) & (n >= 0))
    counts = np.zeros(len(p), int)
    left = whole(n)
    mass = 1.0
    for i in range(len(p) - 1):
        if left > 0:
            counts[i] = draw_one(False, "random_binomial", int, rng, left, p[i] / mass)
            left -= counts[i]
            mass -= p[i]
    counts[-1] = left
    return counts


@replaces(Generator.multivariate_normal)
def multivariate_normal(rng: Any, mean: Any, cov: Any) -> Any:
    noise = rng.standard_normal(len(mean))
    u, s, _ = np.linalg.svd(cov)
    return mean + (u * np.sqrt(s)) @ noise


@replaces(Generator.shuffle)
def shuffle(rng: Any, x: Any) -> None:
    if isinstance(x, np.ndarray) and x.ndim > 1:
        x[:] = permutation(rng, x)
        return
    for i in range(len(x) - 1, 0, -1):
        j = sampler("random_interval", int, rng, i)
        x[i], x[j] = x[j], x[i]


@replaces(Generator.permutation)
def permutation(rng: Any, x: Any) -> Any:
    order = np.arange(whole(x) if np.ndim(x) == 0 else len(x))
    shuffle(rng, order)
    return order if np.ndim(x) == 0 else np.asarray(x)[order]


@replaces(Generator.choice)
def choice(rng: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    n = whole(a) if np.ndim(a) == 0 else len(a)
    if n <= 0:
        raise ValueError("There is nothing to choose from.")
    weights = None if p is None else np.asarray(p, float)
    total = 1.0 if weights is None else checked_total(weights, n)
    if size is None:
        place = up_to(rng, n - 1) if weights is None else in_proportion(rng, weights, total)
        return place if np.ndim(a) == 0 else np.asarray(a)[place].copy()
    places = np.zeros(size, int)
    flat = places.ravel()
    if replace:
        for i in range(len(flat)):
            flat[i] = up_to(rng, n - 1) if weights is None else in_proportion(rng, weights, total)
    elif len(flat) > (n if weights is None else np.count_nonzero(weights)):
        raise ValueError("Cannot take a larger sample than there is, when replace is False.")
    elif weights is None:
        fill_distinct(rng, n, flat)
    else:
        fill_distinct_in_proportion(rng, weights.copy(), flat)
    return places if np.ndim(a) == 0 else np.asarray(a)[places]


def checked_total(weights: Any, n: int) -> float:
    if weights.ndim != 1:
        refuse("p must be 1-dimensional.")
    if len(weights) != n:
        raise ValueError("a and p must have same size")
    total = 0.0
    for i in range(n):
        if weights[i] < 0:
            raise ValueError("Probabilities are not non-negative")
        total += weights[i]
    if math.isnan(total):
        raise ValueError("Probabilities contain NaN")
    if abs(total - 1) > TOLERANCE:
        raise ValueError("Probabilities do not sum to 1.")
    return total


def up_to(rng: Any, most: int) -> Any:
    return draw_one(False, "random_bounded_uint64", int, rng, 0, most)


def in_proportion(rng: Any, weights: Any, total: float) -> int:
    """The first place at which the running sum passes a draw. That sum must end at `total`."""
    target = total * sampler("random_standard_uniform", float, rng)
    running = 0.0
    place = 0
    for i in range(len(weights)):
        running += weights[i]
        place += int(running <= target)  # no branch, which the CPU could not predict
    return place


def fill_distinct(rng: Any, n: int, places: Any) -> None:
    count = len(places)
    if n > 10_000 and count > n // 50:
        everyone = np.arange(n)
        shuffle_from(rng, everyone, max(n - count, 1))
        places[:] = everyone[n - count :]
        return
    for i in range(count):  # Floyd's algorithm
        place = up_to(rng, n - count + i)
        places[i] = n - count + i if place in places[:i] else place
    shuffle_from(rng, places, 1)


def shuffle_from(rng: Any, places: Any, first: int) -> None:
    for i in range(len(places) - 1, first - 1, -1):
        j = up_to(rng, i)
        places[i], places[j] = places[j], places[i]


def fill_distinct_in_proportion(rng: Any, weights: Any, places: Any) -> None:
    """Draw as many as are missing, keep the new ones, and take those out of the next draws."""
    found = 0
    while found < len(places):
        total = sum(weights)
        for place in [in_proportion(rng, weights, total) for _ in range(len(places) - found)]:
            if weights[place] > 0:
                weights[place] = 0
                places[found] = place
                found += 1
