"""The maths of every agent, transcribed into plain NumPy with no thought for speed.

Each rule is a generator: it yields what it plays and is sent what it sees. It shares no code with
the package, but draws the same random numbers.
"""

import math
from itertools import count, product

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax


def bits(key, counter):
    z = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def agent_key(seed):
    return bits(int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]), 1)


def uniform(key, counter):
    return (bits(key, counter) >> 12) / 2**52


def exponential(key, counter):
    return -math.log(1 - uniform(key, counter))


def normals(key, pair):
    angle = 2 * math.pi * (uniform(key, 2 * pair + 1) - 0.5)
    return math.sqrt(2 * exponential(key, 2 * pair)) * np.array([math.cos(angle), math.sin(angle)])


def direction(key, t, domain):
    pairs = (domain.dim + 1) // 2
    u = np.concatenate([normals(key, t * pairs + j) for j in range(pairs)])[: domain.dim]
    u -= u.mean() * (domain.name == "simplex")
    return u / np.linalg.norm(u)


def project(domain, x, alpha=0.0):
    c = domain.centre
    if alpha:
        return (
            c if alpha == 1 else c + (1 - alpha) * (project(domain, c + (x - c) / (1 - alpha)) - c)
        )
    if domain.name == "ball":
        return c + (x - c) * min(1, domain.outer_radius / (np.linalg.norm(x - c) + 1e-300))
    if domain.name == "box":
        return np.clip(x, domain.low, domain.high)
    s = np.sort(x)[::-1]
    thetas = (s.cumsum() - 1) / np.arange(1, len(x) + 1)
    return np.maximum(x - thetas[np.flatnonzero(s > thetas)[-1]], 0)


# Rules on arms yield p_t, and are sent (the arm pulled, the loss vector).


def estimate(p, arm, losses, bias=0):
    return (np.arange(len(p)) == arm) * losses[arm] / (p[arm] + bias)


def eg(k, horizon, key, anytime=False):
    totals = np.zeros(k)
    for t in count(1):
        eta = 2 * math.sqrt(math.log(k) / t) if anytime else math.sqrt(8 * math.log(k) / horizon)
        totals += (yield softmax(-eta * totals))[1]


def optimistic_eg(k, horizon, key, eta=None):
    totals, last, variation = np.zeros(k), np.zeros(k), 0
    while True:
        rate = eta or min(0.5, math.sqrt(math.log(k) / (1 + variation)))
        _, losses = yield softmax(-rate * (totals + last))
        variation += (np.ptp(losses - last) / 2) ** 2
        totals, last = totals + losses, losses


def regret_matching(k, horizon, key, plus=True):
    regrets = np.zeros(k)
    while True:
        positive = np.maximum(regrets, 0)
        p = positive / positive.sum() if positive.any() else np.full(k, 1 / k)
        _, losses = yield p
        regrets = (positive if plus else regrets) + p @ losses - losses


def blum_mansour(k, horizon, key, anytime=False):
    totals = np.zeros((k, k))
    for t in count(1):
        q = softmax(-math.sqrt(k * math.log(k) / (t if anytime else horizon)) * totals, axis=1)
        p = np.linalg.lstsq(np.vstack([q.T - np.eye(k), np.ones(k)]), np.eye(k + 1)[k])[0]
        _, losses = yield p
        totals += np.outer(p, losses)


def ada_hedge(k, horizon, key):
    totals, delta = np.zeros(k), 0
    while True:
        eta = math.log(k) / delta if delta else math.inf

        def phi(x, eta=eta):
            return x.min() if eta == math.inf else -logsumexp(-eta * x) / eta

        p = (
            softmax(-eta * totals)
            if delta
            else (totals == totals.min()) / sum(totals == totals.min())
        )
        _, losses = yield p
        delta += max(0, p @ losses - phi(totals + losses) + phi(totals))
        totals += losses


def fixed_share(k, horizon, key, bandit=False, switches=3):
    alpha = switches / (horizon - 1)
    entropy = -alpha * math.log(alpha) - (1 - alpha) * math.log(1 - alpha)
    m = (switches + 1) * math.log(k) + (horizon - 1) * entropy
    eta, p = math.sqrt(2 * m / (k * horizon) if bandit else 8 * m / horizon), np.full(k, 1 / k)
    while True:
        arm, losses = yield p
        v = p * np.exp(-eta * (estimate(p, arm, losses) if bandit else losses))
        p = (1 - alpha) * v / v.sum() + alpha / k


def poly_weights(regrets, squares, largest):
    weights = np.maximum(regrets, 0) / (largest + squares) if largest else np.zeros(len(regrets))
    return weights / weights.sum() if weights.any() else np.full(len(regrets), 1 / len(regrets))


def ml_poly(k, horizon, key, largest=0.0, gamma=1.0):
    regrets, squares = np.zeros(k), np.zeros(k)
    while True:
        p = poly_weights(regrets, squares, largest)
        _, losses = yield p
        r = p @ (losses[:, None] - losses)
        regrets = gamma * regrets + r
        squares = gamma * squares + r**2
        largest = max(largest, max(r**2))


def tracking_square_loss(forecasts, outcomes, gammas=(1, 0.99, 0.95, 0.8, 0.5)):
    """The weights in each round, where each copy is given the gradient at its own point."""
    copies = [ml_poly(forecasts.shape[1], None, None, gamma=gamma) for gamma in gammas]
    points = np.array([next(copy) for copy in copies])
    regrets, squares, largest = np.zeros(len(gammas)), np.zeros(len(gammas)), 0.0
    for z, y in zip(forecasts, outcomes, strict=True):
        q = poly_weights(regrets + math.sqrt(largest) / 2, squares, largest)
        q = q / 2.0 ** np.arange(len(q))
        q /= q.sum()
        yield q @ points
        own = points @ z
        if np.ptp(own) > 1e-8 * np.ptp(z):
            r = 2 * (q @ own - y) * (q @ own - own)
            regrets += r
            squares += r**2
            largest = max(largest, max(r**2))
        gradients = 2 * (own - y)[:, None] * z
        points = np.array([copy.send((0, g)) for copy, g in zip(copies, gradients, strict=True)])


def tracking_ml_poly(k, horizon, key, gammas=(1, 0.99, 0.95, 0.8, 0.5)):
    copies = [ml_poly(k, horizon, key, gamma=gamma) for gamma in gammas]
    points = np.array([next(copy) for copy in copies])
    regrets, squares, largest = np.zeros(len(gammas)), np.zeros(len(gammas)), 0.0
    while True:
        q = poly_weights(regrets + math.sqrt(largest) / 2, squares, largest)
        q = q / 2.0 ** np.arange(len(q))
        q /= q.sum()
        arm, losses = yield q @ points
        if np.ptp(points @ losses) > 1e-8 * np.ptp(losses):
            r = (q @ points - points) @ losses
            regrets += r
            squares += r**2
            largest = max(largest, max(r**2))
        points = np.array([copy.send((arm, losses)) for copy in copies])


def leader(k, horizon, key, perturbed=False):
    totals, eta = np.zeros(k), math.sqrt(sum(1 / np.arange(1, k + 1)) / horizon)
    for t in count():
        noise = np.array([exponential(key, t * k + i) for i in range(k)]) * perturbed
        totals += (yield np.eye(k)[np.argmin(totals - noise / eta)])[1]


def exp3(k, horizon, key, anytime=False, gamma=0.0, implicit=False):
    totals = np.zeros(k)
    for t in count(1):
        fixed = math.sqrt(2 * math.log(k + implicit) / (k * horizon))
        eta = math.sqrt(math.log(k) / (k * t)) if anytime else fixed
        p = (1 - gamma) * softmax(-eta * totals) + gamma / k
        totals += estimate(p, *(yield p), bias=implicit * eta / 2)


def exp3_p(k, horizon, key):
    beta, eta = (
        math.sqrt(math.log(k / 0.05) / (k * horizon)),
        0.95 * math.sqrt(math.log(k) / (k * horizon)),
    )
    gains, gamma = np.zeros(k), min(1, 1.05 * math.sqrt(k * math.log(k) / horizon))
    while True:
        p = (1 - gamma) * softmax(eta * gains) + gamma / k
        arm, losses = yield p
        gains += estimate(p, arm, 1 - losses) + beta / p


def tsallis(k, horizon, key, reduced=True):
    totals = np.zeros(k)
    for t in count(1):
        eta = (4 if reduced else 2) / math.sqrt(t)

        def weights(x, eta=eta, totals=totals):
            return 4 / (eta * (totals - totals.min() - x)) ** 2

        p = weights(brentq(lambda x: weights(x).sum() - 1, -1e4, -1e-3, xtol=1e-14))
        arm, losses = yield p
        centre = 0.5 * (p >= eta**2) * reduced
        totals += centre + estimate(p, arm, losses - centre)


def stochastic(k, horizon, key, greedy=False):
    pulls, sums = np.zeros(k), np.zeros(k)
    for t in count(1):
        if t <= k:
            p = np.eye(k)[t - 1]
        elif greedy:
            epsilon = min(1, (k * math.log(t) / t) ** (1 / 3))
            p = epsilon / k + (1 - epsilon) * np.eye(k)[np.argmin(sums / pulls)]
        else:
            p = np.eye(k)[np.argmin(sums / pulls - np.sqrt(2 * math.log(t - 1) / pulls))]
        arm, losses = yield p
        pulls[arm] += 1
        sums[arm] += losses[arm]


def beta_draw(key, a, b):
    while True:
        d, x = np.array([a, b]) - 1 / 3, normals(key, 0)
        v, u = (1 + x / np.sqrt(9 * d)) ** 3, 1 - np.array([uniform(key, 2), uniform(key, 3)])
        if (v > 0).all() and (np.log(u) < x**2 / 2 + d - d * v + d * np.log(v)).all():
            return d[0] * v[0] / (d @ v)
        key = bits(key, 4)


def thompson(k, horizon, key):
    pulls, ones = np.zeros(k), np.zeros(k)
    for t in count():
        draws = [
            beta_draw(bits(key, t * (k + 1) + i + 1), 1 + ones[i], 1 + pulls[i] - ones[i])
            for i in range(k)
        ]
        arm, losses = yield np.eye(k)[np.argmin(draws)]
        pulls[arm] += 1
        ones[arm] += uniform(key, t * (k + 1)) < losses[arm]


def delayed_exp3(losses, delays, eta, key):
    """The arms that EXP3 plays when round s's loss arrives after round s + delays[s]."""
    totals, drawn = np.zeros(losses.shape[1]), []
    for t in range(len(losses)):
        p = softmax(-eta * totals)
        arm = np.searchsorted(p.cumsum(), uniform(key, t), side="right")
        drawn.append((arm, p[arm]))
        for s, (played, probability) in enumerate(drawn):
            if s + delays[s] == t:
                totals[played] += losses[s, played] / probability
    return [arm for arm, _ in drawn]


def osmd(losses, m, eta, key):
    """Each round's x and mask."""
    x = np.full(losses.shape[1], m / losses.shape[1])
    for t, row in enumerate(losses):
        arms = np.searchsorted(x.cumsum(), uniform(key, t) + np.arange(m), side="right")
        mask = np.isin(range(len(x)), arms)
        yield x, mask
        y = x * np.exp(-eta * mask * row / x)
        c = brentq(lambda c, y=y: np.minimum(1, c * y).sum() - m, 0.5, 1e12, xtol=1e-14)
        x = np.minimum(1, c * y)


def exp4(losses, advice, eta, key):
    """Each round's P and arm."""
    totals = np.zeros(advice.shape[1])
    for t, row in enumerate(losses):
        p = softmax(-eta * totals) @ advice[t]
        arm = np.searchsorted(p.cumsum(), uniform(key, t), side="right")
        yield p, arm
        totals += advice[t] @ estimate(p, arm, row)


# Convex rules yield the action, and are sent the feedback part of the observation.


def sizes(rules):
    w = rules.domain
    return w, w.degrees, w.inner_radius, w.outer_radius, rules.lipschitz, rules.horizon


def ogd(rules, key, anytime=False):
    domain, _, _, big_r, g, horizon = sizes(rules)
    w = domain.centre
    for t in count(1):
        eta = (
            domain.diameter / (g * math.sqrt(2 * t))
            if anytime
            else big_r / (g * math.sqrt(horizon))
        )
        w = project(domain, w - eta * (yield w)[1:])


def eg_on_simplex(rules, key):
    w, (low, high) = rules.domain.centre, rules.gradient_bounds
    eta = math.sqrt(8 * math.log(len(w)) / rules.horizon) / (rules.gradient_spread or high - low)
    while True:
        w = w * np.exp(-eta * (yield w)[1:])
        w /= w.sum()


def on_simplex(rules, key, rule):
    """A rule for experts, fed with gradients that are rescaled to a range of 1."""
    low, high = rules.gradient_bounds
    experts = rule(rules.size, rules.horizon, key)
    w = next(experts)
    while True:
        gradient = (yield w)[1:]
        w = experts.send((None, gradient / (rules.gradient_spread or high - low)))


def project_in_norm(domain, a, z):
    """The point with the least (w - z)' A (w - z). On a box or the simplex, try every face."""
    n, c = domain.dim, domain.centre
    if domain.name == "ball":

        def point(theta):
            return c + np.linalg.solve(a + theta * np.eye(n), a @ (z - c))

        def excess(theta):
            return np.linalg.norm(point(theta) - c) - domain.outer_radius

        most = 2 * np.linalg.norm(a @ (z - c)) / domain.outer_radius
        return z if excess(0) <= 0 else point(brentq(excess, 0, most, xtol=1e-300))
    simplex = domain.name == "simplex"
    choices = [(np.nan, 0.0)] * n if simplex else np.c_[[np.nan] * n, domain.low, domain.high]
    feasible = []
    for face in map(np.array, product(*choices)):
        fixed = ~np.isnan(face)
        if simplex and fixed.all():
            continue
        rows = np.vstack([np.eye(n)[fixed], np.ones((int(simplex), n))])
        system = np.block([[a / a.max(), rows.T], [rows, np.zeros((len(rows), len(rows)))]])
        w = np.linalg.solve(system, np.r_[a @ z / a.max(), face[fixed], [1.0] * simplex])[:n]
        if (w >= domain.low - 1e-12).all() and (w <= domain.high + 1e-12).all():
            feasible.append(w)
    return min(feasible, key=lambda w: (w - z) @ a @ (w - z))


def ada_grad(rules, key):
    domain = rules.domain
    w, squares, eta = domain.centre, 0, (domain.high - domain.low) / math.sqrt(2)
    while True:
        g = (yield w)[1:]
        g = g - g.mean() * (domain.name == "simplex")
        squares += g**2
        w = project_in_norm(domain, np.diag(np.sqrt(squares) / eta), w - eta * g / np.sqrt(squares))


def newton(rules, key):
    domain, lipschitz = rules.domain, rules.lipschitz
    curvature = rules.exp_concavity or rules.strong_convexity / lipschitz**2
    beta = min(1 / (4 * lipschitz * domain.diameter), curvature) / 2
    w, a = domain.centre, np.eye(domain.dim) / (beta * domain.diameter) ** 2
    while True:
        g = (yield w)[1:]
        g = g - g.mean() * (domain.name == "simplex")
        a += np.outer(g, g)
        w = project_in_norm(domain, a, w - np.linalg.solve(a, g) / beta)


def portfolio_newton(rules, key):
    w, a, b = rules.domain.centre, np.eye(rules.size), 0
    while True:
        g = -(yield w)[1:]
        a += np.outer(g, g)
        b += 2 * g
        w = project_in_norm(rules.domain, a, np.linalg.solve(a, b) / 8)


def bgd(rules, key, tuning="direct", baseline=0.0):
    domain, d, r, big_r, lipschitz, horizon = sizes(rules)
    c, b, v = (
        0.5 if baseline == 0.5 else 1,
        0.5 if baseline == "running" else baseline,
        domain.centre,
    )
    delta = {
        "direct": min(r, horizon**-0.25 * math.sqrt(big_r * d * c / (lipschitz * (1 + big_r / r)))),
        "fkm1": (r * big_r**2 * d**2 / (12 * horizon)) ** (1 / 3),
        "fkm2": horizon**-0.25 * math.sqrt(big_r * d * c * r / (3 * (lipschitz * r + c))),
    }[tuning]
    alpha = (
        (3 * big_r * d / (2 * r * math.sqrt(horizon))) ** (1 / 3) if tuning == "fkm1" else delta / r
    )
    eta = big_r * delta / (d * c * math.sqrt(horizon))
    for t in count(1):
        u = direction(key, t - 1, domain)
        (y,) = yield v + delta * u
        v = project(domain, v - eta * d / delta * (y - b) * u, alpha)
        b += max(0.1, 1 / t) * (y - b) * (baseline == "running")


def adaptive_bgd(rules, key, kappa=0.5):
    domain, d, r, big_r, lipschitz, _ = sizes(rules)
    x, c, v, q, b = domain.centre, domain.centre, 1, 0, 0.5
    for t in count(1):
        delta = min(r, math.sqrt(big_r * d * math.sqrt(v) / (2 * lipschitz * (1 + big_r / r) * t)))
        u = direction(key, t - 1, domain)
        (y,) = yield c + (1 - delta / r) * (x - c) + delta * u
        g = (1 - delta / r) * d / delta * (y - b) * u
        q, v, b = q + g @ g, v + (y - b) ** 2, b + max(0.1, 1 / t) * (y - b)
        x = project(domain, x - kappa * big_r * g / math.sqrt(q)) if q else x


def two_point_bgd(rules, key):
    domain, d, r, big_r, lipschitz, horizon = sizes(rules)
    eta = big_r * math.sqrt(max(d - 1, 1) / horizon) / (lipschitz * d)
    v, delta = domain.centre, r * big_r / ((r + big_r) * math.sqrt(horizon))
    for t in count():
        u = direction(key, t, domain)
        plus, minus = yield np.concatenate([v + delta * u, v - delta * u])
        v = project(domain, v - eta * d / (2 * delta) * (plus - minus) * u, delta / r)


def barrier(rules, key, curved=False):
    domain, d, *_, horizon = sizes(rules)
    half, ball = (domain.high - domain.low) / 2, domain.name == "ball"
    sigma = rules.strong_convexity * half.min() ** 2 * curved
    k = (1 if ball else d) + (2 * rules.smoothness * half.max() ** 2 / sigma if curved else 0)
    eta, x, theta = (
        min(math.sqrt(2 * k * math.log(horizon) / horizon), 0.5) / d,
        np.zeros(d),
        np.zeros(d),
    )

    def radius(size, c):
        return brentq(lambda p: 2 * p / (1 - p * p) + c * p - size, 0, 1 - 1e-12, xtol=1e-15)

    for t in count(1):
        if ball:
            hessian = 2 * np.eye(d) / (1 - x @ x) + 4 * np.outer(x, x) / (1 - x @ x) ** 2
        else:
            hessian = np.diag(2 * (1 + x**2) / (1 - x**2) ** 2)
        values, vectors = np.linalg.eigh(hessian + eta * sigma * t * np.eye(d))
        root, u = vectors * np.sqrt(values) @ vectors.T, direction(key, t - 1, domain)
        (y,) = yield domain.centre + half * (x + np.linalg.solve(root, u))
        theta += eta * (sigma * x - d * (y - 0.5) * root @ u)
        norms = np.full(d, np.linalg.norm(theta)) if ball else np.abs(theta)
        x = np.array([radius(size, eta * sigma * t) for size in norms]) * theta / norms
