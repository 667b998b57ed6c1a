# %% [markdown]
# # Lab 5. Does any of this matter on real data?
#
# scikit-learn ships a table of 442 diabetes patients. Each of its ten measurements becomes an
# expert, who predicts the progress of the disease from that measurement alone. The patients arrive
# one by one. This lab needs the extra `labs`.

# %%
import gymnasium as gym
import numpy as np
from lab_checks import check_regret
from matplotlib import pyplot as plt
from sklearn.datasets import load_diabetes

from bandit_agents import EG, EXP3, AdaHedge, FollowTheLeader, Uniform
from bandit_arena import compare
from bandit_envs import Forecasts, RegretWrapper, Table

features, outcome = load_diabetes(return_X_y=True, as_frame=True)
# Each expert fits a line to the first 100 patients, and the game is played on the others.
lines = {name: np.polyfit(features[name][:100], outcome[:100], 1) for name in features}
forecasts = features[100:].apply(lambda column: np.polyval(lines[column.name], column))
outcome = outcome[100:]
losses = forecasts.sub(outcome, axis=0) ** 2
print(losses.mean().sort_values().round())

# %% [markdown]
# ## 1. Regret, from a table
#
# `table[t, i]` is expert $i$'s loss in round $t$, and `arms[t]` is the expert followed. Return the
# regret against the best single expert.


# %%
def regret(table, arms):
    # BEGIN SOLUTION
    return table[np.arange(len(arms)), arms].sum() - table.sum(axis=0).min()
    # END SOLUTION


check_regret(regret)

# %%
env, agent, arms = RegretWrapper(gym.make("ExpertAdvice-v0", adversary=Table(losses))), EG(), []
observation, _ = env.reset(seed=0)
agent.reset(env, seed=0)
for _ in range(len(losses)):
    arms.append(agent.act(observation))
    observation, reward, *_ = env.step(arms[-1])
    agent.update(arms[-1], reward, observation)
print(f"yours: {regret(losses.to_numpy(), np.array(arms)):.0f}, the wrapper's: {env.regret:.0f}")
print("The best expert is", env.comparator.label)

# %% [markdown]
# ## 2. Worst-case tuning meets ordinary data
#
# **Predict:** rank follow-the-leader, EG, AdaHedge (EG with a rate that follows the data) and
# EXP3. And can a weighted mean of the forecasts beat the best expert?

# %%
data = Forecasts(forecasts, outcome)
experts = gym.make("ExpertAdvice-v0", adversary=data)
compare([FollowTheLeader(), AdaHedge(), EG(), EXP3(), Uniform()], experts, seeds=100).plot()
plt.show()

mixtures = compare([EG()], gym.make("OnlineConvex-v0", adversary=data), seeds=1)
best = mixtures.runs["EG"]
print(f"Best expert:  total loss {losses.sum().min():.0f}")
print(f"Best mixture: total loss {(best.total_loss - mixtures.regret['EG']).item():.0f}")
print("Its weights: ", best.comparator)

# %% [markdown] tags=["solution"]
# Patients are no adversary, so the leader settles early and the bold agents win. EG is tuned to the
# largest loss in the table, which is rare. Square loss is convex, so a mixture can beat every
# expert, and here it does.

# %% [markdown]
# ## 3. Your own table
#
# Set `path` to a CSV or Excel file of your own, with a row for each round and a column for each
# choice: delivery times by route, errors by model. If more is better, add `values="rewards"`.
# Until you do, the cell plays the table above.

# %%
path = None  # such as "my_losses.csv"
mine = Table(losses) if path is None else Table.read(path)
print(
    compare(
        [FollowTheLeader(), AdaHedge(), EXP3()],
        gym.make("ExpertAdvice-v0", adversary=mine),
        seeds=100,
    )
)

# %% [markdown]
# ## 4. Break an assumption
#
# Every bound assumes losses in a known range, and the agents tune themselves to it. With real data
# you must guess that range in advance.
#
# **Predict:** to be safe, you declare a range a hundred times too wide. Who suffers?

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for factor, ax in zip((1, 100), axes, strict=True):
    table = Table(losses, loss_bounds=(0, factor * losses.to_numpy().max()))
    results = compare(
        [EG(), AdaHedge(), Uniform()], gym.make("ExpertAdvice-v0", adversary=table), seeds=100
    )
    results.plot(ax).set_title(f"The true range times {factor}")
plt.show()

# %% [markdown] tags=["solution"]
# EG's rate becomes a hundred times smaller, and it hardly learns. One mistyped cell would do the
# same, since a table's own range is the default. AdaHedge never looks at the range.
