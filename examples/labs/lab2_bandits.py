# %% [markdown]
# # Lab 2. What does it cost to see only your own loss?
#
# In a bandit game you pull one of $K$ arms and learn that arm's loss alone. The plan is to guess
# the whole loss vector, and hand the guess to EG.

# %%
import gymnasium as gym
import numpy as np
from lab_checks import check_estimate
from matplotlib import pyplot as plt
from scipy.special import softmax

from bandit_agents import EG, EXP3, UCB1, Agent
from bandit_arena import check_agent, compare, sweep

# %% [markdown]
# ## 1. Guess what you did not see
#
# You drew `arm` from the distribution `p` and saw `loss`. Return a vector that is 0 on the other
# arms, and whose **mean over the draw** is the true loss vector.


# %%
def estimate(arm, loss, p):
    # BEGIN SOLUTION
    guess = np.zeros(len(p))
    guess[arm] = loss / p[arm]
    return guess
    # END SOLUTION


check_estimate(estimate)

# %% [markdown]
# **Predict:** three arms all have loss 0.5, and are pulled with probabilities 0.9, 0.09 and 0.01.
# Whose estimate is biased? Whose is the noisiest?

# %%
rng, p = np.random.default_rng(0), np.array([0.9, 0.09, 0.01])
guesses = np.array([estimate(arm, 0.5, p) for arm in rng.choice(3, size=20_000, p=p)])
print("mean:    ", guesses.mean(0).round(2))
print("variance:", guesses.var(0).round(2))

counts = np.arange(1, len(guesses) + 1)
plt.semilogx(counts, guesses.cumsum(0) / counts[:, None], label=[f"p = {one}" for one in p])
plt.axhline(0.5, color="black", linestyle="--", label="the true loss")
plt.gca().set(xlabel="draws", ylabel="mean of the estimates so far", ylim=(0, 2))
plt.legend()
plt.show()

# %% [markdown] tags=["solution"]
# None is biased. The variance is $\ell^2 (1/p - 1)$, so the rarest arm's is about 25.

# %% [markdown]
# ## 2. EXP3
#
# EXP3 is EG on your estimates. `check_agent` looks for the usual mistakes.


# %%
class MyEXP3(Agent):
    def start(self):
        k, horizon = self.rules.n_arms, self.rules.horizon
        self.eta = np.sqrt(2 * np.log(k) / (k * horizon))
        self.totals = np.zeros(k)
        self.probabilities = np.full(k, 1 / k)

    def choose(self):
        return self.probabilities.cumsum()[:-1].searchsorted(self.rng.random())

    def learn(self, feedback):
        self.totals += estimate(feedback.action, feedback.loss, self.probabilities)
        self.probabilities = softmax(-self.eta * self.totals)


print(check_agent(MyEXP3()))

# %% [markdown]
# ## 3. The price of bandit feedback
#
# `ExpertAdvice-v0` reveals every loss. EG uses them all, and EXP3 only its own. A seed deals both
# the same losses.
#
# **Predict:** with four times as many arms, by what factor does each one's regret grow?

# %%
compare([EG(), EXP3(), MyEXP3()], "ExpertAdvice-v0", seeds=30).plot()
plt.show()

hard = gym.make("ExpertAdvice-v0", horizon=20_000)
sweep([EG(), EXP3()], hard, "n_arms", [2, 4, 8, 16, 32, 64], seeds=32).plot()
plt.show()

# %% [markdown] tags=["solution"]
# The bounds are $\sqrt{T \ln K / 2}$ and $\sqrt{2 T K \ln K}$. EG's grows slowly, while EXP3's
# regret more than doubles. The extra $\sqrt K$ is the variance of the estimate.

# %% [markdown]
# ## 4. Break an assumption
#
# UCB1 assumes that each arm's losses are i.i.d., and it uses no randomness.
#
# **Predict:** who wins when the assumption holds? How would you build losses against UCB1, given
# that you can run it yourself in advance?

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for adversary, ax in zip(({"name": "gap", "gap": 0.3}, "ucb-killer"), axes, strict=True):
    env = gym.make("AdversarialBandit-v0", n_arms=4, horizon=50_000, adversary=adversary)
    compare([EXP3(), UCB1()], env, seeds=32).plot(ax)
plt.show()

# %% [markdown] tags=["solution"]
# UCB1 wins on i.i.d. losses. But an adversary can put a loss of 1 on whichever arm a deterministic
# agent will pull next, so only a random agent can have sublinear regret.
