"""Regret against a multiplier of the rate, as in the experiment of Neu (2015).

Eight arms lose with probability 0.5, and one with 0.4. The last loses with 0.6 for half of the
game, and then with 0.1, which makes it the best. Look at how widely the runs of EXP3 spread.
"""

import gymnasium as gym
import numpy as np

from bandit_agents import EXP3, EXP3IX, EXP3P
from bandit_arena import sweep

before = [0.5] * 8 + [0.4, 0.6]
after = [0.5] * 8 + [0.4, 0.1]
switch = {"name": "phases", "means": [before, after]}
env = gym.make("AdversarialBandit-v0", adversary=switch, horizon=100_000)

agents = {"EXP3": EXP3(anytime=True), "EXP3.P": EXP3P(), "EXP3-IX": EXP3IX(anytime=True)}
swept = sweep(agents, env, "eta_scale", np.logspace(-2, 2, 9), seeds=50)
print(swept.to_latex())

ax = swept.plot(logy=False, band=(0.1, 0.9))
ax.set(title="The best arm changes half-way", xlabel="multiplier of the tuned rate")
ax.figure.savefig("rates.png")
