"""Five adversaries, written for clarity. The constructions and the citations are from memory."""

import math
from collections import Counter

import numpy as np

N_ARMS = 10


def stochastically_constrained(t, rng):
    """Zimmert and Seldin (2021), Tsallis-INF: a fixed gap, with means that swing in phases."""
    gap = 0.125
    phase = int(math.log(t + 1, 1.6))
    best_mean = 0.0 if phase % 2 == 0 else 1 - gap
    means = np.full(N_ARMS, best_mean + gap)
    means[0] = best_mean
    return rng.binomial(1, means)


class MultiScaleRandomWalk:
    """Dekel, Ding, Koren and Peres (2014), Bandits with switching costs: T^(2/3) regret."""

    def __init__(self, horizon=2000):
        self.epsilon = (N_ARMS / horizon) ** (1 / 3) / (9 * math.log2(horizon))
        self.sigma = 1 / (9 * math.log2(horizon))
        self.best_arm = None
        self.walk = [0.0]

    @staticmethod
    def parent(t):
        return t - (t & -t)

    def __call__(self, t, rng):
        if t == 0:
            self.best_arm = rng.integers(N_ARMS)
            self.walk = [0.0]
        self.walk.append(self.walk[self.parent(t + 1)] + rng.normal(0, self.sigma))
        losses = np.ones(N_ARMS) * (self.walk[-1] + 0.5)
        losses[self.best_arm] -= self.epsilon
        return np.clip(losses, 0, 1)


def bounded_memory(t, actions, rng):
    """Arora, Dekel and Tewari (2012), policy regret: losses rise with the last few pulls."""
    memory = 5
    recent = Counter(actions[-memory:])
    return [
        0.1 + 0.03 * arm + 0.5 * recent[arm] / memory + rng.uniform(0, 0.1) for arm in range(N_ARMS)
    ]


class BudgetedCorruption:
    """Lykouris, Mirrokni and Paes Leme (2018), corruptions: hide the best arm while it is liked."""

    def __init__(self, budget=100.0):
        self.means = np.linspace(0.2, 0.8, N_ARMS)
        self.budget = budget
        self.spent = 0.0

    def __call__(self, t, actions, rng):
        losses = (rng.random(N_ARMS) < self.means).astype(float)
        best = np.argmin(self.means)
        liked = t > 0 and np.mean(np.asarray(actions[-20:]) == best) > 1 / N_ARMS
        if liked and self.spent + 1 <= self.budget:
            self.spent += 1 - losses[best]
            losses[best] = 1.0
        return losses


def drifting_quadratic(t, rng):
    """Besbes, Gur and Zeevi (2015), Non-stationary stochastic optimization: a drifting minimum."""
    angle = 0.5 * math.pi * (1 - math.exp(-t / 1000))
    target = 0.6 * np.array([math.cos(angle), math.sin(angle)]) + rng.uniform(-0.1, 0.1, size=2)

    def loss(w):
        return np.sum((w - target) ** 2) / 4

    return loss


GAMES = {
    stochastically_constrained: "AdversarialBandit-v0",
    MultiScaleRandomWalk: "AdversarialBandit-v0",
    bounded_memory: "AdversarialBandit-v0",
    BudgetedCorruption: "AdversarialBandit-v0",
    drifting_quadratic: "ConvexBandit-v0",
}
