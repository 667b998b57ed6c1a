"""Fifteen agents, written for clarity. The pseudocode and the citations are from memory.

The agents on arms assume losses in [0, 1]. FlaxmanDescent and Shamir's method assume a ball.
"""

import math
from collections import deque

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from bandit_agents import Agent

# Bandit feedback on arms


class Exp3(Agent):
    """Auer, Cesa-Bianchi, Freund and Schapire (2002), The nonstochastic multiarmed bandit."""

    needs = "bandit"

    def start(self):
        K, T = self.rules.n_arms, self.rules.horizon
        self.K = K
        self.gamma = min(1.0, math.sqrt(K * math.log(K) / ((math.e - 1) * T)))
        self.weights = np.ones(K)
        self.probabilities = np.ones(K) / K

    def choose(self):
        return self.rng.choice(self.K, p=self.probabilities)

    def learn(self, feedback):
        arm = feedback.action
        estimated_reward = (1 - feedback.loss) / self.probabilities[arm]
        self.weights[arm] *= math.exp(self.gamma * estimated_reward / self.K)
        self.weights /= self.weights.sum()
        self.probabilities = (1 - self.gamma) * self.weights + self.gamma / self.K


class Exp3PlusPlus(Agent):
    """Seldin and Slivkins (2014), EXP3++ for both stochastic and adversarial bandits."""

    needs = "bandit"

    def __init__(self, c=18.0):
        super().__init__()
        self.c = c

    def start(self):
        self.round = 1
        self.estimates = np.zeros(self.rules.n_arms)
        self.probabilities = self._distribution()

    def _exploration(self, gap, beta):
        cap = min(0.5 / self.rules.n_arms, beta)
        if gap == 0:
            return cap
        return min(cap, self.c * math.log(self.round) ** 2 / (self.round * gap**2))

    def _distribution(self):
        K, t = self.rules.n_arms, self.round
        beta = 0.5 * np.sqrt(np.log(K) / (t * K))
        gaps = np.minimum(1, (self.estimates - self.estimates.min()) / t)
        epsilon = np.array([self._exploration(gap, beta) for gap in gaps])
        return (1 - epsilon.sum()) * softmax(-beta * self.estimates) + epsilon

    def choose(self):
        return int(self.rng.choice(len(self.probabilities), p=self.probabilities))

    def learn(self, feedback):
        self.estimates[feedback.action] += feedback.loss / self.probabilities[feedback.action]
        self.round += 1
        self.probabilities = self._distribution()


class IndexPolicy(Agent):
    """Pull each arm once, and then the arm whose `index` is largest."""

    needs = "bandit"

    def start(self):
        self.t = 0
        self.pulls = [0] * self.rules.n_arms
        self.rewards = [0.0] * self.rules.n_arms

    def mean(self, arm):
        return self.rewards[arm] / self.pulls[arm]

    def index(self, arm):
        raise NotImplementedError

    def choose(self):
        if 0 in self.pulls:
            return self.pulls.index(0)
        return max(range(self.rules.n_arms), key=self.index)

    def learn(self, feedback):
        self.t += 1
        self.pulls[feedback.action] += 1
        self.rewards[feedback.action] += 1 - feedback.loss


def bernoulli_kl(p, q, eps=1e-12):
    p = min(max(p, eps), 1 - eps)
    q = min(max(q, eps), 1 - eps)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


class KLUCB(IndexPolicy):
    """Garivier and Cappe (2011), The KL-UCB algorithm for bounded stochastic bandits and beyond."""

    precision = 1e-5

    def index(self, arm):
        mean = self.mean(arm)
        level = math.log(self.t) / self.pulls[arm]
        low, high = mean, 1.0
        while high - low > self.precision:
            middle = (low + high) / 2
            if bernoulli_kl(mean, middle) > level:
                high = middle
            else:
                low = middle
        return low


class MOSS(IndexPolicy):
    """Audibert and Bubeck (2009), Minimax policies for adversarial and stochastic bandits."""

    def index(self, arm):
        n = self.pulls[arm]
        log_plus = max(0, math.log(self.rules.horizon / (self.rules.n_arms * n)))
        return self.mean(arm) + math.sqrt(log_plus / n)


class SlidingWindowUCB(Agent):
    """Garivier and Moulines (2011), On upper-confidence bound policies for switching bandits."""

    needs = "bandit"

    def __init__(self, window=500, xi=0.6):
        super().__init__()
        self.window = window
        self.xi = xi

    def start(self):
        self.history = deque()
        self.counts = np.zeros(self.rules.n_arms, dtype=int)
        self.sums = np.zeros(self.rules.n_arms)

    def choose(self):
        unseen = np.flatnonzero(self.counts == 0)
        if unseen.size > 0:
            return unseen[0]
        padding = np.sqrt(self.xi * np.log(len(self.history)) / self.counts)
        return np.argmax(self.sums / self.counts + padding)

    def learn(self, feedback):
        arm, reward = feedback.action, 1.0 - feedback.loss
        self.history.append((arm, reward))
        self.counts[arm] += 1
        self.sums[arm] += reward
        if len(self.history) > self.window:
            old_arm, old_reward = self.history.popleft()
            self.counts[old_arm] -= 1
            self.sums[old_arm] -= old_reward


class ThompsonSampling(Agent):
    """Agrawal and Goyal (2012), Analysis of Thompson sampling for the multi-armed bandit."""

    needs = "bandit"

    def start(self):
        self.successes = np.zeros(self.rules.n_arms)
        self.failures = np.zeros_like(self.successes)

    def choose(self):
        theta = self.rng.beta(self.successes + 1, self.failures + 1)
        return int(np.argmax(theta))

    def learn(self, feedback):
        if self.rng.binomial(1, 1 - feedback.loss):
            self.successes[feedback.action] += 1
        else:
            self.failures[feedback.action] += 1


class LogBarrierOMD(Agent):
    """Foster, Li, Lykouris, Sridharan and Tardos (2016), Learning in games."""

    needs = "bandit"

    def start(self):
        K, T = self.rules.n_arms, self.rules.horizon
        self.eta = min(0.5, np.sqrt(K * np.log(T) / T))
        self.probabilities = np.full(K, 1 / K)

    def choose(self):
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        p = self.probabilities
        estimate = np.zeros(len(p))
        estimate[feedback.action] = feedback.loss / p[feedback.action]
        inverse = 1 / p + self.eta * estimate

        def excess_mass(shift):
            return np.sum(1 / (inverse - shift)) - 1

        # The mass is below 1 at the left end and above 1 at the right end.
        shift = brentq(excess_mass, -1.0, inverse.min() - 0.5)
        p = 1 / (inverse - shift)
        self.probabilities = p / p.sum()


class SuccessiveElimination(Agent):
    """Even-Dar, Mannor and Mansour (2006), Action elimination and stopping conditions."""

    needs = "bandit"
    delta = 0.05

    def start(self):
        self.active = list(range(self.rules.n_arms))
        self.queue = list(self.active)
        self.total_loss = dict.fromkeys(self.active, 0.0)
        self.sweeps = 0

    @property
    def radius(self):
        n = self.sweeps
        return math.sqrt(math.log(4 * self.rules.n_arms * n**2 / self.delta) / (2 * n))

    def choose(self):
        return self.queue[0]

    def learn(self, feedback):
        arm = self.queue.pop(0)
        self.total_loss[arm] += feedback.loss
        if not self.queue:
            self.sweeps += 1
            means = {a: self.total_loss[a] / self.sweeps for a in self.active}
            best = min(means.values())
            self.active = [a for a in self.active if means[a] - best < 2 * self.radius]
            self.queue = self.active.copy()


# Full information


class ExpertsAlgorithm(Agent):
    """Follow an expert drawn in proportion to `weights`, and pass the regrets to `observe`."""

    needs = "full"

    def start(self):
        self.n = self.rules.n_arms
        self.probabilities = np.ones(self.n) / self.n

    def choose(self):
        return self.rng.choice(self.n, p=self.probabilities)

    def learn(self, feedback):
        self.observe(self.probabilities @ feedback.losses - feedback.losses)
        weights = self.weights()
        self.probabilities = weights / np.sum(weights)


class NormalHedge(ExpertsAlgorithm):
    """Chaudhuri, Freund and Hsu (2009), A parameter-free hedging algorithm."""

    def start(self):
        super().start()
        self.regrets = np.zeros(self.n)

    def observe(self, regrets):
        self.regrets += regrets

    def weights(self):
        positive = np.clip(self.regrets, 0, None)
        if not positive.any():
            return np.ones(self.n)
        r = positive / positive.max()  # the scale c absorbs this factor, and gets a fixed bracket
        c = brentq(lambda c: np.mean(np.exp(r**2 / (2 * c))) - np.e, 0.01, 1.0)
        return r / c * np.exp(r**2 / (2 * c))


class Squint(ExpertsAlgorithm):
    """Koolen and van Erven (2015), Second-order quantile methods, on a grid of learning rates."""

    def start(self):
        super().start()
        n_rates = math.ceil(math.log2(self.rules.horizon) / 2) + 1
        self.etas = np.array([2.0**-i for i in range(1, n_rates + 1)])
        self.R = np.zeros(self.n)
        self.V = np.zeros(self.n)

    def observe(self, regrets):
        self.R += regrets
        self.V += regrets**2

    def weights(self):
        exponents = np.outer(self.R, self.etas) - np.outer(self.V, self.etas**2)
        log_evidence = logsumexp(exponents + np.log(self.etas)[None, :], axis=1)
        return np.exp(log_evidence - log_evidence.max())


class Prod(Agent):
    """Cesa-Bianchi, Mansour and Stoltz (2007), Improved second-order bounds for prediction."""

    needs = "full"

    def start(self):
        n = self.rules.n_arms
        self.eta = min(0.5, math.sqrt(math.log(n) / self.rules.horizon))
        self.w = [1 / n for _ in range(n)]

    def choose(self):
        u = self.rng.random()
        for expert, weight in enumerate(self.w):
            u -= weight
            if u < 0:
                return expert
        return len(self.w) - 1

    def learn(self, feedback):
        updated = [
            w * (1 - self.eta * loss) for w, loss in zip(self.w, feedback.losses, strict=True)
        ]
        total = sum(updated)
        self.w = [w / total for w in updated]


# Convex games


def random_unit_vector(rng, dim):
    v = rng.standard_normal(dim)
    return v / np.linalg.norm(v)


class FlaxmanDescent(Agent):
    """Flaxman, Kalai and McMahan (2005), Online convex optimization in the bandit setting."""

    needs = "bandit"

    def start(self):
        self.domain = self.rules.domain
        self.d = self.rules.size
        T, radius = self.rules.horizon, self.domain.diameter / 2
        largest_loss = max(abs(bound) for bound in self.rules.loss_bounds)
        self.alpha = min(0.5, T**-0.25)
        self.delta = self.alpha * radius
        self.eta = radius * self.delta / (self.d * largest_loss * np.sqrt(T))
        self.y = np.array(self.domain.centre)

    def choose(self):
        self.u = random_unit_vector(self.rng, self.d)
        return self.y + self.delta * self.u

    def learn(self, feedback):
        g = self.d / self.delta * feedback.loss * self.u
        self.y = self.domain.project(self.y - self.eta * g, alpha=self.alpha)


class ShamirTwoPoint(Agent):
    """Shamir (2017), dual averaging with a symmetric two-point estimate of the gradient."""

    needs = "two-point"

    def start(self):
        rules = self.rules
        radius = rules.domain.diameter / 2
        self.eta = radius / (rules.lipschitz * math.sqrt(rules.size * rules.horizon))
        self.shrink = min(0.5, math.sqrt(rules.size / rules.horizon))
        self.delta = self.shrink * radius
        self.theta = np.zeros(rules.size)
        self.direction = None

    def choose(self):
        domain = self.rules.domain
        w = domain.project(domain.centre + self.theta, self.shrink)
        self.direction = random_unit_vector(self.rng, len(w))
        return np.concatenate([w + self.delta * self.direction, w - self.delta * self.direction])

    def learn(self, feedback):
        plus, minus = feedback.values
        gradient = self.rules.size / (2 * self.delta) * (plus - minus) * self.direction
        self.theta -= self.eta * gradient


class CoinBetting(Agent):
    """Orabona and Pal (2016), Coin betting, constrained as in Cutkosky and Orabona (2018)."""

    needs = "gradient"

    def __init__(self, initial_wealth: float = 1.0):
        super().__init__()
        self.initial_wealth = initial_wealth

    def start(self) -> None:
        self.wealth = self.initial_wealth
        self.coins = np.zeros(self.rules.size)
        self.t = 1

    def bet(self) -> np.ndarray:
        return self.coins / self.t * self.wealth

    def choose(self) -> np.ndarray:
        return self.rules.domain.project(self.bet())

    def learn(self, feedback) -> None:
        bet = self.bet()
        g = feedback.gradient / self.rules.lipschitz
        overshoot = bet - feedback.action
        if (distance := np.linalg.norm(overshoot)) > 1e-12:
            g = g + np.linalg.norm(g) * overshoot / distance
        coin = -g / 2
        self.wealth += float(np.dot(coin, bet))
        self.coins += coin
        self.t += 1


class OnlineFrankWolfe(Agent):
    """Hazan and Kale (2012), Projection-free online learning, in the form of Hazan's textbook."""

    needs = "gradient"

    def start(self):
        D, G, T = self.rules.domain.diameter, self.rules.lipschitz, self.rules.horizon
        self.eta = D / (2 * G * T ** (3 / 4))
        self.x1 = self.rules.domain.centre.copy()
        self.x = self.x1.copy()
        self.gradient_sum = np.zeros_like(self.x)
        self.t = 0

    def choose(self):
        return self.x

    def learn(self, feedback):
        self.t += 1
        self.gradient_sum += feedback.gradient
        v = self.rules.domain.linear_min(self.eta * self.gradient_sum + 2 * (self.x - self.x1))
        sigma = min(1, 2 / self.t**0.5)
        self.x = (1 - sigma) * self.x + sigma * v


GAMES = {
    Exp3: "AdversarialBandit-v0",
    Exp3PlusPlus: "AdversarialBandit-v0",
    KLUCB: "AdversarialBandit-v0",
    MOSS: "AdversarialBandit-v0",
    SlidingWindowUCB: "AdversarialBandit-v0",
    ThompsonSampling: "AdversarialBandit-v0",
    LogBarrierOMD: "AdversarialBandit-v0",
    SuccessiveElimination: "AdversarialBandit-v0",
    NormalHedge: "ExpertAdvice-v0",
    Squint: "ExpertAdvice-v0",
    Prod: "ExpertAdvice-v0",
    FlaxmanDescent: "ConvexBandit-v0",
    ShamirTwoPoint: "TwoPointConvexBandit-v0",
    CoinBetting: "OnlineConvex-v0",
    OnlineFrankWolfe: "OnlineConvex-v0",
}
