"""Every function that jit offers gives what Python, NumPy or SciPy gives."""

import re

import numpy as np
import pytest
from both import disagreements, pair

from bandit_envs.translation.library.dialect import REPLACEMENTS
from helpers import ROOT

GROUPS = {
    "numbers": """
        round(2.675 + zero, 2), round(0.125 + zero, 2), round(0.285 + zero, 2), round(x / n, 3)
        n / 2, n // 2, -n // 2, -n % 3, x // 1, -x % 2, n**2, 2**-n, 2 ** (1 - n), x**0.5, n**-1
        n << 3, n >> 1, -n >> 70, n & -n, n | 8, n ^ 1, ~n, +x, -x, True + True, (n > 1) * x
        k[0] / zero, a[0] // zero, k[0] % zero, a[1] ** 0.5, ~(a[0] > 0), (a[0] > 0) + (a[2] > 0)
        0 < x < n, 0 < n < x, x != n, not x, x and n, zero and x, zero or x, x if n else 0, int(x)
        int(-x), float(n), bool(zero), abs(-n), abs(-x), round(x), round(3.5), round(n)
        divmod(-n, 2), pow(2, n), n.bit_length(), x.is_integer(), float("inf"), -math.inf
        min(x, n), max(1, x, n), min(math.nan, x), min(x, math.nan), max(a[0], 0), round(a[0], 1)
        math.log(n), math.log(n, 2), math.log2(8), math.log1p(x), math.exp(-x), math.expm1(x)
        math.sqrt(n), math.floor(-x), math.ceil(x), math.trunc(-x), math.pow(x, n), math.erf(x)
        math.lgamma(x), math.gamma(x), math.sin(x), math.tanh(x), math.atan2(x, n)
        math.hypot(x, n), math.comb(n, 3), math.comb(2, n), math.factorial(n), math.prod(k)
        math.fsum([0.1] * 10), math.isclose(x, 2.5 + 1e-12), math.isnan(x), math.isinf(x)
        math.isfinite(x), math.pi, np.float64(n), np.int64(x), a[0].item(), np.finfo(float).eps
        np.isscalar(x), math.e, optimize.brentq(lambda z: z**3 - x, 0, n)
        optimize.brentq(math.cos, 0, 2, xtol=1e-2)
        optimize.brentq(lambda z, c: math.exp(z) - c, -n, n, args=(x,), xtol=1e-3)
    """,
    "ufuncs": """
        a + 1, k * 2, k / 2, k // 2, k % 2, a / p, a**2, k**2, 2.0**-k, p**0.5, 2**k, -a, abs(a)
        a > 0, (a > 0) & (k > 0), (a > 0) | (k > 2), ~(a > 0), (a > 0) + (k > 2), (a > 0) * 2
        a != 0, m + a[:3], m * m[:, :1], a[:, None] - p, a[:1] + p, a + items[:1], a[::2] * a[::-2]
        np.exp(a)
        np.exp(np.array([-750, -740, -708.5, 705, 709.7, 710, 800, np.inf, -np.inf, np.nan]))
        np.log(a), np.sqrt(a), np.log1p(p), np.expm1(a), np.tanh(a), np.sign(a), np.floor(a)
        np.ceil(k), np.maximum(a, 0), np.minimum(k, 1), np.maximum(np.log(a), 0)
        np.logaddexp(a, p), np.square(k), np.where(a > 0, a, 0), np.where(k, 1, 0)
        np.where(x > 0, 1, 2.0) + 0, np.where(k > 2), np.clip(a, 0, 1), np.clip(k, 1, None)
        a.clip(max=0.1), np.clip(x, 0, 1), np.round(a / 7, 2), np.isclose(a, 0.3)
        np.allclose(a, a), np.array_equal(a, p), np.nan_to_num(a / p), np.rint(a)
        np.isfinite(a / p), np.logical_and(a, k), np.logical_not(k), np.reciprocal(p)
        np.power(p, x), special.expit(a), special.xlogy(p, p), special.gammaln(k), special.erf(x)
        special.rel_entr(p, 0.2)
    """,
    "making": """
        np.zeros(n), np.ones((2, 3), dtype=int), np.full(3, n), np.full((2, 5), a)
        np.zeros(2, bool), np.zeros_like(k), np.ones_like(k, dtype=float), np.full_like(k, 2.7)
        np.eye(3), np.zeros(2, "int64"), np.arange(n), np.arange(1, x, 0.1), np.arange(n, 0, -2)
        np.linspace(0, x, 4), np.logspace(-2, 0, 3), np.array(items), np.array([n, x])
        np.array([a, k]), np.array([[1, 2], [3, n]]), np.array(range(3))
        np.asarray(k, dtype=float), a.astype(int), a.astype(bool), np.array([items, items])
        m.copy(), m.ravel(), m.T.flatten(), m.reshape(3, 2), m.reshape((-1,)), a.reshape(-1, 1)
        m.T, np.flip(a), m.shape, m.size, m.ndim, len(m), np.shape(items), np.size(x), a.tolist()
        m.tolist(), a[:1].item(), np.concatenate([[0], a]), np.concatenate((m, m), axis=1)
        np.hstack([a, 1]), np.vstack([a, p]), np.stack([a, p]), np.column_stack([a, p])
        np.append(k, 0.5), np.append(m, m, axis=0), np.insert(a, 1, 9), np.repeat(k, 2)
        np.repeat(a, k), np.tile(k, 2), np.tile(a, (2, 1)), np.roll(a, 2), np.roll(m, -1, axis=1)
        np.diff(a), np.diff(m), np.delete(a, 1), np.delete(m, [0], axis=0), np.expand_dims(a, 0)
    """,
    "indexing": """
        np.unique(np.log(a)), np.searchsorted(np.sort(np.log(a)), [np.nan, 9, -1])
        np.unique(k, return_counts=True), np.array_split(a, 3), np.r_[a, 1], np.nanmax(np.log(a))
        a[-1], a[1:3], a[::-1], a[n:], a[-n:2], m[1], m[1, -1], m[:, 1], m[:1, 1:], a[None, :]
        m[1][0], a[k], a[[0, -1]], a[a > 0], m[m > 0], m[[1, 1]], m[:, k[1:3]], m[1, k[1:3]]
        m[[0, 1], [2, 0]], m[k[:2] > 0], a[np.where(k > 2)], m[np.ix_([0, 1], [0, 2])]
        np.take(a, k), a[np.array([[0, 1]])], np.flatnonzero(a), np.nonzero(m), np.argwhere(k > 2)
        np.unravel_index(m.argmax(), m.shape), np.sort(a), np.sort(np.log(a)), np.argsort(p)
        np.argsort(a), np.argsort(-k), np.argsort(a, kind="stable"), np.argsort(np.zeros(40))
        np.argsort(np.arange(40) % 3), np.unique(k), np.isin(k, [0, 3])
        np.searchsorted(np.cumsum(p), 0.3), np.cumsum(k).searchsorted(k, side="right")
        np.bincount(k), np.bincount(k, weights=a, minlength=6), 3 in k
    """,
    "reductions": """
        special.logsumexp(m, b=a[:2, None] ** 2, axis=0), np.diff(m, axis=0), sum(map(abs, items))
        a.sum(), k.sum(), (a > 0).sum(), np.sum(items), m.sum(0), m.sum(axis=-1, keepdims=True)
        k.prod(), a.min(), a.max(), m.max(axis=1), a.argmax(), k.argmax(), k.argmin(), m.argmin(0)
        np.ptp(a), np.log(a).max(), np.log(a).argmin(), np.argmax(items), np.argmax(a > 0.5)
        a[:0].sum(), a[:0].mean(), k.mean(), m.mean(0), a.var(), a.std(ddof=1), np.median(items)
        np.median(a), np.average(a, weights=p), np.quantile(a, 0.3), np.percentile(k, 90), a.any()
        a.all(), np.all(m, axis=0), np.count_nonzero(a), a.cumsum(), np.cumsum(k > 0), m.cumsum(0)
        np.cumprod(k), np.ones((2, 3, 4)).sum(axis=1), np.linalg.norm(a), np.linalg.norm(a, 1)
        np.linalg.norm(k, np.inf), np.linalg.norm(m, axis=1), special.softmax(a)
        special.softmax(m, axis=1), special.log_softmax(a), special.logsumexp(1e3 * a)
        special.logsumexp(m, axis=0), np.logaddexp.reduce(a)
        special.logsumexp(np.full(2, -np.inf))
    """,
    "linear": """
        a @ p, k @ k, s @ m, m @ a[:3], a[:2] @ m, np.dot(x, a), a.dot(k), np.inner(a, p)
        np.outer(a, k), np.diag(a), np.diag(m), np.trace(s), np.linalg.solve(s, a[:2])
        np.linalg.inv(s), np.linalg.det(s)
    """,
    "factors": """
        np.linalg.lstsq(m.T, a[:3], rcond=None), np.nanmin(np.sqrt(a))
        np.linalg.cholesky(s), np.linalg.eigh(s), np.linalg.eigvalsh(s), np.linalg.slogdet(s)
        np.linalg.pinv(m), np.linalg.qr(s), np.linalg.svd(m), rng.multivariate_normal(a[:2], s)
    """,
    "domains": """
        self.ball.project(a), self.box.project(a, 0.5), self.simplex.project(k, alpha=0.1)
        self.ball.linear_min(a), self.simplex.linear_min(a), self.box.project(np.array([a, p]))
        self.ball.contains(a), self.ball.contains(p), self.simplex.along(a)
        self.box.distances(a) + 0, self.simplex.low, self.ball.diameter, self.box.name == "box"
        self.rules.known("n_arms"), self.rules.span
    """,
    "drawing": """
        rng.random(), rng.random(3), rng.random((2, 2)), rng.uniform(-1, x), rng.uniform(a, 3)
        rng.uniform(size=2), rng.integers(n), rng.integers(-2, n, size=3), rng.integers(2**40)
        rng.integers(1, k + 1, endpoint=True), rng.normal(), rng.normal(a, p)
        rng.normal(x, 2, size=(2, 2)), rng.standard_normal(3), rng.lognormal(), rng.gumbel(size=2)
        rng.laplace(0, x), rng.logistic(), rng.exponential(x, 2), rng.standard_exponential()
        rng.beta(k + 1, 0.5), rng.beta(0.1, 0.2), rng.gamma(k + 0.5, x), rng.standard_gamma(x)
        rng.pareto(x), rng.binomial(1, p), rng.binomial(1000, 0.7), rng.poisson(k * 9)
        rng.geometric(0.1), rng.weibull(x), rng.chisquare(n), rng.standard_t(n)
        rng.standard_cauchy(), rng.multinomial(50, p), rng.random()
    """,
    "choosing": """
        rng.choice(n), rng.choice(5, p=p), rng.choice(a), rng.choice(items)
        rng.choice([-1, 1], size=4), rng.choice(range(n)), rng.choice(k, 9, p=p), rng.choice(1)
        rng.choice(n, (2, 2)), rng.choice(m), rng.choice(n, 5, replace=False)
        rng.choice(5, 4, replace=False, p=p), rng.choice(20000, 900, False), rng.permutation(n)
        rng.permutation(a), rng.shuffle(items), items, rng.shuffle(m), m, rng.dirichlet(k + 1)
        rng.dirichlet(np.full(3, 0.05)), rng.random()
    """,
    "sequences": """
        items[-1], items[1:], items[::-2], items[-n:2], items + [n], [0] * 3, 2 * items, len(items)
        list(k), items.index(1.0), items.count(1), 2 in items, n not in (1, 2), items == [1.0]
        list(range(n, 0, -3)), sum(items), sum(k), sum(m), sum(i * i for i in range(n))
        sum(items, 1), min(items), max(k), range(n)[-1], max(range(4), key=lambda i: -items[i])
        min(zip(items, k)), max([], default=n), max(enumerate(items)), sorted(items)
        sorted(range(4), key=lambda i: items[i], reverse=True), sorted(zip(k, a)), (1, x) < (1, n)
        any(v > 2 for v in items), all(items), next(i for i in range(n) if a[i] < 0)
        next((v for v in k if v > n), -1), [(i, j) for i in range(3) for j in range(i) if j < 1]
        list(reversed(items)), list(enumerate(k, 1)), bisect.bisect(sorted(items), 1)
        bisect.bisect_left(sorted(items), 1), statistics.mean(items), copy.copy(items)
        copy.deepcopy([a, p]), (x, n)[n % 2], (x, n, 1)[1:], isinstance(a, np.ndarray)
    """,
    "containers": """
        {i: i * x for i in range(40)}[37], {"a": 1, "b": x}, dict(zip(k, a))
        dict.fromkeys(range(2), 0.0), {(i, i % 3): i for i in range(50)}.get((7, 1))
        {1: 2}.get(n, -1), 3 in {3: 1}, list({2: x}.items()), Counter(k), Counter(k)[9]
        Counter(k).most_common(2), len(set(k)), sorted({3, n}), max(set(items)), n in {1, 7}
        deque(items, maxlen=2), np.mean(deque(items)), sum(deque(k)), deque(k)[-1], {v for v in k}
    """,
}
DOMAINS = "self.ball, self.box, self.simplex = Ball(5), Box(dim=5), Simplex(5)"


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_compiled_functions_give_what_the_originals_do(group, tmp_path):
    assert disagreements(tmp_path, GROUPS[group], start=DOMAINS) == []


DIGITS = """
    np.exp(v), np.log(u), np.log1p(u), np.tanh(v), np.exp(v[3]), u**1.7, u**-1, u**v, u**0.5
    v.sum(), v[:9].sum(), v[::3].mean(), v.std(), w.sum(0), w.sum(1), w.T.sum(1), sum(v.tolist())
    v @ u, w @ v[:20], v[:15] @ w, w @ w.T, np.dot(w.T, w), np.linalg.norm(v)
    np.linalg.norm(w, axis=1), np.average(w, axis=0, weights=u[:15]), special.softmax(v)
    special.logsumexp(v), np.linalg.solve(w @ w.T, v[:15]), np.linalg.eigh(w @ w.T)
"""


@pytest.mark.slow
def test_the_common_functions_give_numpys_very_digits(tmp_path):
    body = "v = rng.normal(size=300); u = rng.random(300); w = v.reshape(15, 20)\n"
    body += f"self.out = ({', '.join(DIGITS.strip().splitlines())})"
    python, compiled = pair(tmp_path, body)
    python.act()
    compiled.act()
    for number, (expected, found) in enumerate(zip(python.out, compiled.out, strict=True)):
        np.testing.assert_equal(
            found, tuple(expected) if isinstance(found, tuple) else expected, str(number)
        )


@pytest.mark.parametrize(
    ("head", "owner"), [("np", np), ("np.linalg", np.linalg), ("rng", np.random.Generator)]
)
def test_the_manual_lists_just_the_functions_that_compile(head, owner):
    page = (ROOT / "docs" / "fast.md").read_text("utf-8")
    listed = re.search(rf"^{re.escape(head)}: (.*\n(?:    .*\n)*)", page, re.MULTILINE)[1].split()
    members = {name: getattr(owner, name) for name in dir(owner) if name[0] != "_"}
    functions = {name: one for name, one in members.items() if callable(one)}
    offered = [name for name, one in functions.items() if one in REPLACEMENTS]
    assert listed == [name for name in offered if not isinstance(members[name], type)]
