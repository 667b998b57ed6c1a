# %% [markdown]
# # Lab 2. What does it cost to see only your own loss?
#
# **Aims.** In about 90 minutes you will
#
# - estimate losses that you never saw, and measure the noise of that estimate;
# - write all of EXP3, and watch its weights move;
# - measure the price of seeing less, and trap an agent that assumes too much.
#
# You need lab 1, and the mean and variance of a random variable. You finish with a file,
# `my_exp3.py`, to hand in.

# %%
import gymnasium as gym
import lab_checks
import numpy as np
from matplotlib import pyplot as plt

from bandit_agents import EG, EXP3, UCB1, Agent
from bandit_arena import check_agent, compare, replay, sweep

# %% [markdown]
# ## 1. The game (15 minutes)
#
# A site can show one of $d$ adverts, and learns only whether that one was clicked. This is a
# **multi-armed bandit**, named after a row of slot machines, and each choice is an **arm**. It is
# the game of lab 1, with the same regret, but you see only the loss $l_{t,I_t}$ of the arm that you
# pull. That is **bandit feedback**. So you must both **explore**, to learn about arms that look
# worse, and **exploit** the one that looks best.
#
# | In the lecture | In the code | Meaning |
# | --- | --- | --- |
# | $d$, $T$ | `rules.n_arms`, `rules.horizon` | arms (K in figures) and rounds |
# | $p_t$ | `probabilities` | your distribution over the arms |
# | $I_t$ | `feedback.action` | the arm that you pulled |
# | $l_{t,I_t}$ | `feedback.loss` | its loss: all that you see |
# | $\hat l_t$ | `estimate(...)` | your guess at the whole vector $l_t$ |
# | $\hat l_{1:(t-1)}$ | `totals` | the sum of those guesses |
#
# The obvious plan is to run EG on what you see, and count each unseen loss as 0.


# %%
class Naive(Agent):
    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        w = np.exp(-0.05 * (self.totals - self.totals.min()))
        self.probabilities = w / w.sum()
        return self.rng.choice(len(w), p=self.probabilities)

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss


# %% [markdown]
# **Predict.** Two arms lose 0.3 and 0.6 on average. Where does the probability of the better arm
# settle: at 1/2, 2/3 or 1?

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
coins = {"name": "phases", "means": [[0.3, 0.6]]}
two_arms = gym.make("AdversarialBandit-v0", adversary=coins, horizon=3000)


def show_weights(agent, env, ax=None):
    rounds = replay(agent, env)
    weights = rounds[rounds.attrs["weights"]]
    labels = {"xlabel": "round", "ylabel": "probability", "title": str(agent)}
    weights.plot.area(ax=ax, ylim=(0, 1), linewidth=0, **labels)


show_weights(Naive(), two_arms)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# At 2/3. An arm is charged only when it is pulled, so its total grows by $p_i l_i$ a round. The
# weights stop moving when $0.3\, p_0 = 0.6\, p_1$. The worse arm keeps a third of the pulls for
# ever, and regret is linear.
#
# </details>

# %% [markdown]
# ## 2. Guess what you did not see (20 minutes)
#
# A random guess is **unbiased** if its mean is the true value. The naive guess has the mean
# $p_i l_i$, which is too small by the factor $p_i$. Undoing such a factor is called **importance
# weighting**.
#
# You drew `arm` from the distribution `p`, and saw `loss`. Return a vector $\hat l$ that is 0 on
# the other arms, and whose mean over the draw is the true loss vector. Prove that on paper first.


# %%
def estimate(arm, loss, p):
    # BEGIN SOLUTION
    guess = np.zeros(len(p))
    guess[arm] = loss / p[arm]
    return guess
    # END SOLUTION


lab_checks.check_estimate(estimate)

# %% [markdown]
# **Predict.** Three arms all have the loss 0.5, and are pulled with the probabilities 0.9, 0.09 and
# 0.01. Work out the variance of each arm's estimate.

# %% [markdown]
# *Your prediction:*

# %%
rng = np.random.default_rng(0)
p = np.array([0.9, 0.09, 0.01])
guesses = np.array([estimate(arm, 0.5, p) for arm in rng.choice(3, size=20_000, p=p)])
print("mean:    ", guesses.mean(0).round(2))
print("variance:", guesses.var(0).round(2))

counts = np.arange(1, len(guesses) + 1)
plt.semilogx(counts, guesses.cumsum(0) / counts[:, None], label=[f"p = {one}" for one in p])
plt.axhline(0.5, color="black", linestyle="--", label="the true loss")
plt.gca().set(xlabel="draws", ylabel="mean of the estimates so far", ylim=(0, 2))
plt.legend()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The variance is $l^2 (1/p - 1)$: 0.03, 2.5 and 25. No estimate is biased, but that of a rare arm
# is nearly always 0, and now and then huge.
#
# </details>

# %% [markdown]
# ## 3. Write EXP3 (25 minutes)
#
# **EXP3** is EG on your estimates. For $t = 1, \dots, T$:
#
# 1. $p_{t,i} \propto e^{-\eta\, \hat l_{1:(t-1),i}}$;
# 2. draw $I_t \sim p_t$, and see $l_{t,I_t}$;
# 3. add $\hat l_t$ to the totals.
#
# Set `self.eta` to $\sqrt{2 \ln d / (d T)}$. That is smaller than EG's, because the estimates are
# noisy. Keep $p_t$ in `self.probabilities`, and draw with `self.rng`. In this game
# `feedback.losses` is `None`.
#
# The cell saves itself as `my_exp3.py`, which must stand alone: copy in what you need. After each
# change, run this cell and the next.

# %%
# %%writefile my_exp3.py
import numpy as np

from bandit_agents import Agent


class MyEXP3(Agent):
    def start(self):
        # BEGIN SOLUTION
        d = self.rules.n_arms
        self.eta = np.sqrt(2 * np.log(d) / (d * self.rules.horizon))
        self.totals = np.zeros(d)
        # END SOLUTION

    def choose(self):
        # BEGIN SOLUTION
        w = np.exp(-self.eta * (self.totals - self.totals.min()))
        self.probabilities = w / w.sum()
        return self.rng.choice(len(w), p=self.probabilities)
        # END SOLUTION

    def learn(self, feedback):
        # BEGIN SOLUTION
        arm = feedback.action
        self.totals[arm] += feedback.loss / self.probabilities[arm]
        # END SOLUTION


# %%
# %run my_exp3.py
lab_checks.check_exp3(MyEXP3)

# %% [markdown]
# Now the check that marks your file. It takes some seconds.

# %%
check_agent(MyEXP3())

# %% [markdown]
# **Predict.** EXP3 plays the two arms of section 1, beside EG, which sees both losses. How will
# the two pictures differ?

# %% [markdown]
# *Your prediction:*

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
both_seen = gym.make("ExpertAdvice-v0", adversary=coins, horizon=3000)
show_weights(EG(), both_seen, left)
show_weights(MyEXP3(), two_arms, right)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Both find the better arm. EXP3 takes longer, and moves in a saw-tooth. While the worse arm is not
# pulled, only the better one is charged, so the worse one creeps back. Then one pull charges it
# $1/p$. That creeping is how EXP3 explores, with no rule for exploring.
#
# </details>

# %% [markdown]
# ## 4. The price of bandit feedback (15 minutes)
#
# Expected regret is at most $\sqrt{T \ln d / 2}$ for EG, and $\sqrt{2 T d \ln d}$ for EXP3. Below,
# a seed deals both agents the same losses. On log-log axes, regret that grows like $d^a$ is a line
# of slope $a$.
#
# **Predict.** From 4 arms to 64, by what factor does each bound grow?

# %% [markdown]
# *Your prediction:*

# %%
hard = gym.make("ExpertAdvice-v0", horizon=20_000)
sweep([EG(), EXP3()], hard, "n_arms", [2, 4, 8, 16, 32, 64], seeds=32).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# EG's grows by $\sqrt3 \approx 1.7$, and EXP3's by $4\sqrt3 \approx 7$. The extra $\sqrt d$ is the
# noise of section 2: the proof pays for $\sum_i p_i \hat l_i^2$, whose mean can be $d$. No
# algorithm avoids it, since each round tells you about one arm in $d$.
#
# </details>

# %% [markdown]
# ## 5. Break an assumption (15 minutes)
#
# **UCB1** is the best-known bandit algorithm. It assumes that each arm's losses are **i.i.d.**:
# drawn independently, from a distribution that never changes. It pulls the arm whose mean could
# plausibly be the lowest, and uses no randomness.
#
# **Predict.** Who wins when that assumption holds? And how would you build losses against UCB1,
# given that you can run it yourself in advance?

# %% [markdown]
# *Your prediction:*

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for adversary, ax in zip(({"name": "gap", "gap": 0.3}, "ucb-killer"), axes, strict=True):
    env = gym.make("AdversarialBandit-v0", n_arms=4, horizon=50_000, adversary=adversary)
    compare([EXP3(), UCB1()], env, seeds=32).plot(ax)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# UCB1 wins on i.i.d. losses. But an adversary can put a loss of 1 on whichever arm it will pull
# next, and 0 on the others. UCB1 then pays $T$, and some arm at most $T/d$. What EXP3 loses on the
# left is the price of its insurance on the right.
#
# </details>

# %% [markdown]
# ## Recap
#
# - Dividing the loss by its arm's probability gives an unbiased estimate of every arm's loss.
# - EXP3 is EG on those estimates. Its regret is at most $\sqrt{2 T d \ln d}$, in the mean.
# - The factor $\sqrt d$ over EG is the variance of the estimate.
# - An agent that assumes i.i.d. losses does better on them, and can be ruined on others.
#
# **Hand in** `my_exp3.py`, which is beside this notebook.
