# %% [markdown]
# # Lab 4. Can deep RL learn a bandit algorithm?
#
# **Aims.** In about 90 minutes you will
#
# - train a neural network that beats EXP3 on the games that it knows;
# - break it, first by search and then by training an adversary;
# - harden it, and judge honestly how far that got.
#
# You need lab 2, and no reinforcement learning. The lab needs the extra `sb3`. Cells that train
# take up to a minute or two.

# %%
import gymnasium as gym
import lab_checks
import numpy as np
import pandas as pd
import torch
from matplotlib import pyplot as plt
from stable_baselines3 import PPO

from bandit_agents import EXP3, Uniform
from bandit_arena import AdversaryEnv, as_adversary, compare, find_worst_case, replay
from bandit_arena.sb3 import AdversaryVecEnv
from bandit_envs import ArmStatistics, Mixture
from bandit_envs.sb3 import BanditVecEnv, RegretCallback

torch.set_num_threads(1)  # a network this small gains nothing from more
ID = "AdversarialBandit-v0"
SIZE = {"n_arms": 3, "horizon": 100}
STEPS = 300_000  # rounds in each spell of training
UNSEEN = range(10**6, 10**6 + 500)  # seeds on which nothing is trained

# %% [markdown]
# ## 1. What should the network see? (20 minutes)
#
# EXP3 was designed by people. **Reinforcement learning** (RL) looks for a rule by trial and error.
# The rule is a **policy**: a network that maps an **observation**, which is what it knows, to a
# distribution over the arms. **PPO** is a standard way to train one. It plays many games, called
# **episodes**, and makes the actions that turned out well more likely.
#
# | In the lecture | In RL | Here |
# | --- | --- | --- |
# | the player | the policy | `model` |
# | $p_t$, $I_t$ | its distribution, and its action | one of $d = 3$ arms |
# | $l_{t,I_t}$ | minus the reward | between 0 and 1 |
# | a game of $T$ rounds | an episode of $T$ steps | $T = 100$ |
#
# The network has no memory, so the observation must sum up the past. From the `arms` pulled and
# the `losses` seen so far, return one array with
#
# 1. each arm's pulls, divided by the horizon;
# 2. each arm's mean loss, smoothed as (sum + 1/2) / (pulls + 1);
# 3. the share of the game that has been played.
#
# `np.bincount` will help.


# %%
def arm_statistics(arms, losses, n_arms, horizon):
    # BEGIN SOLUTION
    pulls = np.bincount(arms, minlength=n_arms)
    sums = np.bincount(arms, weights=losses, minlength=n_arms)
    return np.concatenate([pulls / horizon, (sums + 0.5) / (pulls + 1), [len(arms) / horizon]])
    # END SOLUTION


lab_checks.check_arm_statistics(arm_statistics)

# %% [markdown]
# A **wrapper** changes what a game shows. `ArmStatistics` makes it show what you just wrote.

# %%
home = gym.make(ID, adversary="random-means", **SIZE)
env = ArmStatistics(home)
env.reset(seed=0)
arms = np.array([0, 2, 2, 0, 2])
steps = [env.step(arm) for arm in arms]
print("yours:        ", arm_statistics(arms, np.array([-step[1] for step in steps]), 3, 100))
print("the wrapper's:", steps[-1][0])

# %% [markdown]
# ## 2. Train, and play at home (15 minutes)
#
# In each training game the three arms are coins, with biases drawn anew. We call these games
# *home*. The test uses other seeds, so the policy cannot have memorised it.
#
# **Predict.** EXP3's regret at home is about 12. Will PPO beat that? What could it know that EXP3
# does not?

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
games = BanditVecEnv(ID, 64, wrapper=ArmStatistics, adversary="random-means", **SIZE)
SETTINGS = {"n_steps": 100, "batch_size": 1600, "n_epochs": 4}
model = PPO("MlpPolicy", games, 3e-3, gamma=0.9, gae_lambda=0.3, seed=0, **SETTINGS)
log = RegretCallback()
model.learn(STEPS, callback=log)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.plot(np.reshape(log.regrets, (-1, 64)).mean(1))
left.set(xlabel="batch of 64 training games", ylabel="mean regret")
compare([model, EXP3(), Uniform()], home, seeds=UNSEEN).plot(right)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# It has about half of EXP3's regret. It has learnt that an arm never changes, so it can settle
# early. EXP3 insures against losses that never come at home.
#
# </details>

# %% [markdown]
# ## 3. Break an assumption (15 minutes)
#
# PPO assumes that tomorrow's games are like those that it trained on. `find_worst_case` tries many
# adversaries, and keeps the one that causes the most regret.
#
# **Predict.** What losses would you deal to this policy? Whose worst case is worse?

# %% [markdown]
# *Your prediction:*

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharey=True)
for name, agent, ax in zip(("PPO", "EXP3"), (model, EXP3()), axes, strict=True):
    worst = find_worst_case(agent, home, seed=0, candidates=60)
    print(f"{name}: regret {worst.regret:.1f} against {worst.adversary}")
    away = gym.make(ID, adversary=worst.adversary, **SIZE)
    compare([model, EXP3()], away, seeds=UNSEEN).plot(ax).set_title(f"The worst found for {name}")
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Let one arm lead at first, and then hand the lead to another. PPO is slow to leave, because in
# training an arm never changed. EXP3 stays under its bound, whatever the search tries: a theorem
# covers the games that nobody thought of.
#
# </details>

# %% [markdown]
# ## 4. Train an adversary (20 minutes)
#
# RL can take the other seat too. There an action is the vector of losses, and the adversary sees
# all of the past, though never the arm that is about to be drawn. An adversary that reacts to your
# play is called **adaptive**.
#
# Its rewards should add up to the player's regret. So each reward is the rise in regret in that
# round. `totals` holds each arm's total loss before the round, `losses` is what the adversary
# deals, and `arm` is what the player pulls. Return the reward.


# %%
def adversarys_reward(totals, losses, arm):
    # BEGIN SOLUTION
    return losses[arm] - (np.min(totals + losses) - np.min(totals))
    # END SOLUTION


lab_checks.check_adversarys_reward(adversarys_reward)

# %% [markdown]
# `AdversaryEnv` is that seat. Here it plays five rounds against EXP3, beside your formula.

# %%
seat = AdversaryEnv(EXP3(), home)
seat.reset(seed=0)
totals = np.zeros(3)
for losses in np.random.default_rng(0).random((5, 3)):
    observation, reward, *_ = seat.step(losses)
    yours = adversarys_reward(totals, losses, observation[:3].argmax())
    print(f"yours: {yours:6.3f}, the game's: {reward:6.3f}")
    totals += losses

# %% [markdown]
# **Predict.** Regret cannot pass 100 here. How much will a trained adversary take from the policy?

# %% [markdown]
# *Your prediction:*


# %%
def attack(player, seed, steps=STEPS):
    """Train a new adversary against the player as it now stands."""
    seats = AdversaryVecEnv(player, home, n_envs=64)
    attacker = PPO("MlpPolicy", seats, 0.01, gamma=1.0, clip_range=0.4, seed=seed, **SETTINGS)
    return as_adversary(attacker.learn(steps))


def regret(player, adversary):
    env = gym.make(ID, adversary=adversary, **SIZE)
    return compare({"it": player}, env, seeds=UNSEEN).regret["it"].mean()


first = attack(model, seed=1000)
before = {"at home": regret(model, "random-means"), "new attacker": regret(model, first)}
print(f"It takes {before['new attacker']:.1f}.")

rounds = replay(model, gym.make(ID, adversary=first, **SIZE))
figure, ax = plt.subplots(figsize=(8, 2.5), layout="constrained")
dots = ax.scatter(rounds.index, rounds["action"], c=rounds["loss"], vmin=0, vmax=1, cmap="coolwarm")
ax.set(xlabel="round", ylabel="arm pulled", yticks=range(3), ylim=(-0.5, 2.5))
figure.colorbar(dots, label="loss paid")
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Far more than EXP3's bound of 26. The policy is nearly deterministic, so the adversary can foresee
# its arm and put the loss there, as in lab 1. An arm that the policy has written off is left free,
# which makes the comparator's total small.
#
# </details>

# %% [markdown]
# ## 5. Harden it (20 minutes)
#
# To **harden** a policy, train it on what hurts it, find what hurts it now, and repeat. A `Mixture`
# draws one of several adversaries for each episode. Home stays in it, so that the policy does not
# forget. A **bonus for entropy** pays the policy to stay random, as EG's regulariser did.
#
# **Predict.** After two turns, what happens to regret at home, against the first attacker, and
# against a new one?

# %% [markdown]
# *Your prediction:*

# %%
model.ent_coef = 0.2  # the bonus for entropy
attackers = [first]
for turn in (2, 3):
    games.set_attr("adversary", Mixture(["random-means", *attackers]))
    model.learn(STEPS)
    attackers.append(attack(model, seed=1000 * turn))

after = {"at home": regret(model, "random-means"), "new attacker": regret(model, attackers[-1])}
exp3 = {
    "at home": regret(EXP3(), "random-means"),
    "new attacker": regret(EXP3(), attack(EXP3(), 0)),
}
print(f"The first attacker now takes {regret(model, first):.1f}.")
pd.DataFrame({"plain": before, "hardened": after, "EXP3": exp3}).round(1)

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The old attacker is beaten, which proves little, since the policy trained on it. The honest figure
# is that of the new one, which played no part in training. Even that is only a lower bound on the
# worst case: try `attack(model, seed=5, steps=3 * STEPS)`. Two turns are not enough: the new
# attacker still takes far more than it takes from EXP3, and safety has cost a little at home. The
# package's `examples/harden_ppo.py` goes on for ten minutes, and ends near EXP3's worst case.
#
# </details>

# %% [markdown]
# ## Recap
#
# - A trained policy can beat EXP3 on the games that it knows, by assuming that they go on.
# - A search, or an adversary that is trained against it, turns that assumption into large regret.
# - Hardening closes the holes that were found. Judge it with new and stronger attackers.
# - An attack gives a lower bound on the worst case. Only a proof gives an upper bound.
