"""EXP3 with no env: choose an ad for each visitor, whose click comes later if it comes at all."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from bandit_agents import EXP3, Rules, load_agent

ADS = ["shoes", "books", "travel", "coffee"]
CLICK_RATES = {"morning": [0.05, 0.10, 0.05, 0.30], "evening": [0.15, 0.25, 0.10, 0.05]}
VISITORS = 20_000

# A click is a reward of 1, which is a loss of -1. With no horizon, EXP3 tunes itself as it goes.
agent = EXP3()
agent.reset(Rules(n_arms=len(ADS), loss_bounds=(-1, 0)), seed=0)

world = np.random.default_rng(0)
due = defaultdict(list)  # for each visitor, the earlier decisions whose outcome is known by then
clicks = 0
for visitor in range(VISITORS):
    on_offer = [0, 1, 3] if visitor < 1000 else None  # the travel campaign starts late
    decision = agent.decide(available=on_offer)  # a service would log its action and probability
    rates = CLICK_RATES["morning" if visitor % 300 < 200 else "evening"]
    clicked = world.random() < rates[decision.action]
    due[visitor + world.integers(100)].append((decision, clicked))
    clicks += clicked

    for earlier, was_clicked in due.pop(visitor, []):
        agent.update(earlier, reward=was_clicked)

    if visitor == VISITORS // 2:  # a restart, with some 50 decisions open
        with tempfile.TemporaryDirectory() as folder:
            agent.save(Path(folder) / "ads.npz")
            agent = load_agent(Path(folder) / "ads.npz")

average_rates = np.average(list(CLICK_RATES.values()), axis=0, weights=[2, 1])
print(f"EXP3 earned {clicks} clicks.")
for name, rate, probability in zip(ADS, average_rates, agent.probabilities, strict=True):
    print(f"{name:7} alone would expect {rate * VISITORS:5.0f}; now shown {probability:.0%}")
