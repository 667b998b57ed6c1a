"""Bandit Gradient Descent in plain NumPy. `@jit` compiles it as it stands."""

import numpy as np

from bandit_agents import Agent, jit
from bandit_arena import compare


class PlainBGD(Agent):
    """For losses in [0, 1], on a ball or a box."""

    def start(self):
        self.domain = self.rules.domain
        if self.domain.name == "simplex":
            raise ValueError("On the simplex, u would have to stay in its plane.")
        d = self.domain.dim
        r = self.domain.inner_radius
        R = self.domain.outer_radius
        T = self.rules.horizon
        self.delta = min(r, T**-0.25 * np.sqrt(R * d / (self.rules.lipschitz * (1 + R / r))))
        self.alpha = self.delta / r
        self.eta = R * self.delta / (d * np.sqrt(T))
        self.v = self.domain.centre

    def choose(self):
        u = self.rng.standard_normal(len(self.v))
        self.u = u / np.linalg.norm(u)
        return self.v + self.delta * self.u

    def learn(self, feedback):
        g = len(self.v) / self.delta * feedback.loss * self.u
        self.v = self.domain.project(self.v - self.eta * g, self.alpha)


if __name__ == "__main__":
    print(compare([jit(PlainBGD)()], "ConvexBandit-v0", seeds=100))
