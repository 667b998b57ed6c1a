"""Exponentiated Gradient in plain NumPy. `@jit` compiles it as it stands."""

import numpy as np

from bandit_agents import Agent, jit
from bandit_arena import compare


class PlainEG(Agent):
    """For losses in [0, 1]."""

    needs = "full"

    def start(self):
        K = self.rules.n_arms
        self.eta = np.sqrt(8 * np.log(K) / self.rules.horizon)
        self.totals = np.zeros(K)  # the losses so far

    def choose(self):
        w = np.exp(-self.eta * (self.totals - self.totals.min()))  # the largest weight is 1
        self.probabilities = w / w.sum()
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        self.totals += feedback.losses


if __name__ == "__main__":
    print(compare([jit(PlainEG)()], "ExpertAdvice-v0", seeds=100, kind="mixture"))
