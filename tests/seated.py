"""One rule, Hedge on importance-weighted losses, in each form that a user's player can take."""

import numpy as np

from bandit_agents import Agent, BatchAgent, jit


class Plain(Agent):
    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        weights = np.exp(-0.2 * (self.totals - self.totals.min()))
        self.probabilities = weights / weights.sum()
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss / self.probabilities[feedback.action]


Jitted = jit(Plain)


class Global(Plain):
    """Draws from NumPy's global generator, and keeps its totals in the class."""

    shared = []  # noqa: RUF012

    def start(self):
        self.shared.append(np.zeros(self.rules.n_arms))
        self.totals = self.shared[0]

    def choose(self):
        super().choose()
        return np.random.choice(self.rules.n_arms, p=self.probabilities)  # noqa: NPY002


class Rows(BatchAgent):
    batch_size = 16

    def start(self):
        self.totals = np.zeros((self.runs, self.rules.n_arms))

    def choose(self):
        weights = np.exp(-0.2 * (self.totals - self.totals.min(1, keepdims=True)))
        self.probabilities = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        played = np.arange(self.runs), feedback.action
        self.totals[played] += feedback.loss / self.probabilities[played]


def by_means(observations):
    """A policy on `ArmStatistics`."""
    n_arms = observations.shape[1] // 2
    weights = np.exp(-5 * observations[:, n_arms:-1])
    return weights / weights.sum(1, keepdims=True)
