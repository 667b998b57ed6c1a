"""Tsallis-INF against Thompson sampling, as in the experiments of Zimmert and Seldin (2021).

One arm is better by 1/8 throughout. On the left the means stay put. On the right they all move up
and down together, in ever longer phases, which misleads an agent that takes them to be fixed.
"""

import gymnasium as gym
from matplotlib import pyplot

from bandit_agents import EXP3, ThompsonSampling, TsallisINF
from bandit_arena import compare

agents = [TsallisINF(), ThompsonSampling(), EXP3(anytime=True)]
worlds = {"Stochastic": "gap", "Alternating": "alternating"}

figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.8), layout="constrained", sharey=True)
for (title, name), ax in zip(worlds.items(), axes, strict=True):
    adversary = {"name": name, "gap": 0.125}
    env = gym.make("AdversarialBandit-v0", n_arms=8, horizon=100_000, adversary=adversary)
    results = compare(agents, env, seeds=32, kind="pseudo", checkpoints="log")
    print(results)
    results.plot(ax, logx=True, logy=True, bounds=False, legend=ax is axes[0])
    ax.set_title(title)
    ax.label_outer()
figure.savefig("both-worlds.png")
