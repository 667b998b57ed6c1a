"""EXP3 in plain NumPy. `@jit` compiles it as it stands."""

import numpy as np

from bandit_agents import Agent, jit
from bandit_arena import compare


class PlainEXP3(Agent):
    """For losses in [0, 1]."""

    def start(self):
        K = self.rules.n_arms
        self.eta = np.sqrt(2 * np.log(K) / (K * self.rules.horizon))
        self.totals = np.zeros(K)  # the estimated losses so far

    def choose(self):
        w = np.exp(-self.eta * (self.totals - self.totals.min()))  # the largest weight is 1
        self.probabilities = w / w.sum()
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        arm = feedback.action
        self.totals[arm] += feedback.loss / self.probabilities[arm]


if __name__ == "__main__":
    print(compare([jit(PlainEXP3)()], "AdversarialBandit-v0", seeds=100))
