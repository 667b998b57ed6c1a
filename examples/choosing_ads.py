"""EXP3 with no env: choose one ad for each visitor, and learn only whether it was clicked."""

import numpy as np

from bandit_agents import EXP3, Rules

ADS = ["shoes", "books", "travel", "coffee"]
CLICK_RATES = {"morning": [0.05, 0.10, 0.05, 0.30], "evening": [0.15, 0.25, 0.10, 0.05]}
VISITORS = 20_000

# A click is a reward of 1, which is a loss of -1. With no horizon, EXP3 tunes itself as it goes.
agent = EXP3()
agent.reset(Rules(n_arms=len(ADS), loss_bounds=(-1, 0)), seed=0)

world, clicks = np.random.default_rng(0), 0
for visitor in range(VISITORS):
    rates = CLICK_RATES["morning" if visitor % 300 < 200 else "evening"]
    ad = agent.act()
    clicked = world.random() < rates[ad]
    agent.update(ad, reward=clicked)
    clicks += clicked

average_rates = np.average(list(CLICK_RATES.values()), axis=0, weights=[2, 1])
print(f"EXP3 earned {clicks} clicks.")
for name, rate, probability in zip(ADS, average_rates, agent.probabilities, strict=True):
    print(f"{name:7} alone would expect {rate * VISITORS:5.0f}; now shown {probability:.0%}")
