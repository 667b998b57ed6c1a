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
        self.probabilities = np.ones(K) / K

    def choose(self):
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        w = self.probabilities * np.exp(-self.eta * feedback.losses)
        self.probabilities = w / w.sum()


if __name__ == "__main__":
    print(compare([jit(PlainEG)()], "ExpertAdvice-v0", seeds=100, kind="mixture"))
