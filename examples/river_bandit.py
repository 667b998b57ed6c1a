"""EXP3 on another library's Gymnasium bandit: river's candy cane contest (pip install river)."""

import numpy as np
from river.bandit.envs import CandyCaneContest

from bandit_agents import EXP3, Rules, Uniform

ROUNDS, SEEDS = 2000, 10

# Each pull wears a machine out a little, so the rewards are not i.i.d.
env = CandyCaneContest(n_machines=10, reward_decay=0.0003)
rules = Rules(n_arms=int(env.action_space.n), horizon=ROUNDS, loss_bounds=(-1, 0))

for agent in (EXP3(), Uniform()):
    totals = np.zeros(SEEDS)
    for seed in range(SEEDS):
        env.reset(seed=seed)
        agent.reset(rules, seed=seed)
        for _ in range(ROUNDS):
            arm = agent.act()
            _, reward, *_ = env.step(arm)
            agent.update(arm, reward)
            totals[seed] += reward
    print(f"{agent} won {totals.mean():.0f} candy canes, on average over {SEEDS} seeds")
