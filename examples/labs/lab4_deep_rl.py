# %% [markdown]
# # Lab 4. Can deep RL learn a bandit algorithm?
#
# EXP3 was designed by hand. Here PPO plays thousands of short bandit games, and has to discover
# for itself when to explore. This lab needs the extra `sb3`.

# %%
import gymnasium as gym
import numpy as np
import torch
from lab_checks import check_arm_statistics
from matplotlib import pyplot as plt
from stable_baselines3 import PPO

from bandit_agents import EXP3, Uniform
from bandit_arena import compare, find_worst_case
from bandit_envs import ArmStatistics
from bandit_envs.sb3 import BanditVecEnv, RegretCallback

torch.set_num_threads(1)
ID, SIZE = "AdversarialBandit-v0", {"n_arms": 3, "horizon": 100}

# %% [markdown]
# ## 1. What should the network see?
#
# PPO's network has no memory, and the game's observation shows only the last round. So we sum up
# the past. From the arms pulled and the losses seen so far, return one array with
#
# 1. each arm's pulls, divided by the horizon;
# 2. each arm's mean loss, smoothed as (sum + 1/2) / (pulls + 1);
# 3. the share of the game that has been played.


# %%
def arm_statistics(arms, losses, n_arms, horizon):
    # BEGIN SOLUTION
    pulls = np.bincount(arms, minlength=n_arms)
    sums = np.bincount(arms, weights=losses, minlength=n_arms)
    return np.concatenate([pulls / horizon, (sums + 0.5) / (pulls + 1), [len(arms) / horizon]])
    # END SOLUTION


check_arm_statistics(arm_statistics)

# %% [markdown]
# The wrapper `ArmStatistics` does the same, for many games at once.

# %%
env = ArmStatistics(gym.make(ID, adversary="random-means", **SIZE))
env.reset(seed=0)
arms = np.array([0, 2, 2, 0, 2])
steps = [env.step(arm) for arm in arms]
print("yours:      ", arm_statistics(arms, np.array([-step[1] for step in steps]), 3, 100))
print("the wrapper:", steps[-1][0])

# %% [markdown]
# ## 2. Train, and play at home
#
# In each training game the three arms are coins with random biases.
#
# **Predict:** EXP3's regret there is about 12. Will PPO beat that?

# %%
games, log = (
    BanditVecEnv(ID, 64, wrapper=ArmStatistics, adversary="random-means", **SIZE),
    RegretCallback(),
)
settings = {"n_steps": 100, "batch_size": 800, "n_epochs": 4, "gamma": 0.9, "gae_lambda": 0.3}
model = PPO(
    "MlpPolicy", games, lambda remaining: 4e-3 * remaining, ent_coef=0.005, seed=0, **settings
)
model.learn(600_000, callback=log)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.plot(np.reshape(log.regrets, (-1, 64)).mean(1))
left.set(xlabel="batch of 64 training games", ylabel="mean realised regret")
home = gym.make(ID, adversary="random-means", **SIZE)
compare([model, EXP3(), Uniform()], home, seeds=range(1000, 1500)).plot(right)
plt.show()

# %% [markdown] tags=["solution"]
# It has about half of EXP3's regret. EXP3 insures against losses that never come in this family,
# and PPO has learnt not to pay for the insurance.

# %% [markdown]
# ## 3. Break an assumption
#
# PPO assumes that tomorrow's games are like those it trained on. `find_worst_case` searches for
# the losses that hurt an agent most, and scores them on fresh seeds.
#
# **Predict:** what kind of losses will it find against PPO? Whose worst case is worse?

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for name, agent, ax in zip(("PPO", "EXP3"), (model, EXP3()), axes, strict=True):
    worst = find_worst_case(agent, home, seed=0, candidates=200)
    print(f"{name}: regret {worst.regret:.1f} against {worst.adversary}")
    away = gym.make(ID, adversary=worst.adversary, **SIZE)
    compare([model, EXP3()], away, seeds=200).plot(ax).set_title(f"The worst case found for {name}")
plt.show()

# %% [markdown] tags=["solution"]
# The search lets one arm lead at first, and then hands the lead to another. PPO is slow to leave,
# because in training an arm never changed. EXP3 stays under its bound whatever the search tries:
# a theorem covers the games that nobody thought of.
