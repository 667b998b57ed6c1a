# %% [markdown]
# # Lab 1. Why not just follow the best expert?
#
# In each round you follow one of $K$ experts, pay its loss, and then see every expert's loss.
# Your **regret** is what you paid, minus the total loss of the best single expert.

# %%
import gymnasium as gym
import numpy as np
from lab_checks import check_exponential_weights, check_leader
from matplotlib import pyplot as plt
from scipy.optimize import minimize
from scipy.special import xlogy

from bandit_agents import EG, Agent, FixedShare, Uniform
from bandit_arena import compare, sweep

# %% [markdown]
# ## 1. Follow the leader
#
# The obvious rule follows the expert with the least total loss so far.
#
# **Predict:** two experts have the losses $(\frac12, 0)$, and then $(0, 1), (1, 0), (0, 1), \dots$
# After 1,000 rounds, is the rule's regret nearest to 0, 30 or 500? And a coin's?
#
# Write the rule. Break ties towards the lowest number.


# %%
def leader(totals):
    # BEGIN SOLUTION
    return np.argmin(totals)
    # END SOLUTION


check_leader(leader)


# %%
class MyLeader(Agent):
    needs = "full"

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        return leader(self.totals)

    def learn(self, feedback):
        self.totals += feedback.losses


trap = gym.make("ExpertAdvice-v0", n_arms=2, adversary="ftl-killer")
compare([MyLeader(), Uniform()], trap, seeds=20).plot()
plt.show()

# %% [markdown] tags=["solution"]
# The leader is always the next to lose, so it pays in every round while each expert pays in half
# of them: regret 500. A coin cannot be predicted, and has regret near 0.

# %% [markdown]
# ## 2. Regularise the leader
#
# The leader jumps too eagerly. Choose a distribution instead, and charge for being sure:
#
# $$p = \arg\min_p \; p \cdot L + \frac1\eta \sum_i p_i \ln p_i,$$
#
# where $L$ holds the totals. Use a Lagrange multiplier to find $p$ in closed form, and write it.
# This is Exponentiated Gradient (EG). It must still work when the totals are in the thousands.


# %%
def exponential_weights(totals, eta):
    # BEGIN SOLUTION
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()
    # END SOLUTION


check_exponential_weights(exponential_weights)

# %% [markdown]
# A numerical solver knows nothing of your formula. Does it agree?

# %%
totals, eta = np.array([3.0, 1.0, 2.0, 6.0]), 0.5
solved = minimize(
    lambda p: p @ totals + xlogy(p, p).sum() / eta,
    x0=np.full(4, 0.25),
    bounds=[(0, 1)] * 4,
    constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
    tol=1e-12,
)
print("solver: ", solved.x.round(4))
print("formula:", exponential_weights(totals, eta).round(4))


# %%
class MyEG(MyLeader):
    def choose(self):
        eta = np.sqrt(8 * np.log(self.rules.n_arms) / self.rules.horizon)
        return self.rng.choice(self.rules.n_arms, p=exponential_weights(self.totals, eta))


compare([MyLeader(), MyEG(), EG()], trap, seeds=20).plot()
plt.show()

# %% [markdown]
# ## 3. The learning rate
#
# EG's regret is at most $\ln K / \eta + \eta T / 8$.
#
# **Predict:** on the trap, is a small or a large $\eta$ better? And where one expert is simply
# better than the rest?

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
steady = gym.make("ExpertAdvice-v0", n_arms=2, adversary={"name": "gap", "gap": 0.3})
for env, ax in zip((trap, steady), axes, strict=True):
    sweep([EG()], env, "eta", np.logspace(-3, 1, 9), seeds=50, kind="mixture").plot(ax)
plt.show()

# %% [markdown] tags=["solution"]
# Each game tests one term of the bound. A large rate is follow-the-leader again and falls into the
# trap; a small one is slow to notice the good expert. The tuned rate balances the two.

# %% [markdown]
# ## 4. Break an assumption
#
# Regret compares you with one expert for the whole game. Now the best expert changes three times,
# and you are compared with the best sequence that switches three times.
#
# **Predict:** does EG still keep up? What would you change in its weights?

# %%
changing = gym.make("ExpertAdvice-v0", adversary="switching", horizon=4000)
compare([EG(), FixedShare(switches=3)], changing, seeds=50, kind="switching", switches=3).plot()
plt.show()

# %% [markdown] tags=["solution"]
# A new best expert must first repay its whole past, so EG's regret is linear. Fixed-Share hands
# every expert a little weight each round, so none falls too far behind.
