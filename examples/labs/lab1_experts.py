# %% [markdown]
# # Lab 1. Why not just follow the best expert?
#
# **Aims.** In about 90 minutes you will
#
# - see why following the best expert so far can fail badly;
# - derive Exponentiated Gradient (EG), write all of it, and watch its weights move;
# - measure what its learning rate trades off.
#
# You need NumPy, and Lagrange multipliers. You finish with a file, `my_eg.py`, to hand in.
#
# **How a lab works.** Run the cells in order. Where it says *Predict*, write your answer in the
# next cell before you run on: a wrong guess teaches more than none. Open the *Explanation* only
# afterwards. Where code is missing, write it in place of the `raise`, and a check will try it.

# %%
import gymnasium as gym
import lab_checks
import numpy as np
from matplotlib import pyplot as plt
from scipy.optimize import minimize
from scipy.special import xlogy

from bandit_agents import EG, Agent, FixedShare, Uniform
from bandit_arena import check_agent, compare, replay, sweep

# %% [markdown]
# ## 1. The game (10 minutes)
#
# There are $d$ **experts**: forecasters, say, or routes to work. The game has $T$ rounds, and $T$
# is called the **horizon**. In round $t$:
#
# 1. an **adversary** gives each expert $i$ a **loss** $l_{t,i}$ between 0 and 1, and hides it;
# 2. you follow one expert $I_t$, and pay its loss;
# 3. you see every expert's loss.
#
# The adversary may know your algorithm, and nothing says that its losses follow a pattern. So a
# small total loss is too much to ask. We ask for small **regret**: what you paid, minus what the
# best single expert paid.
#
# $$\text{Regret} = \sum_{t=1}^T l_{t,I_t} - \min_i \sum_{t=1}^T l_{t,i}$$
#
# Figures call this **realised** regret, since it counts the losses that you really drew. It is
# negative if you beat every single expert.
#
# If regret grows more slowly than $T$ it is **sublinear**. Then, per round, you come to do as well
# as the best expert, though nobody told you which that was.
#
# | In the lecture | In the code | Meaning |
# | --- | --- | --- |
# | $d$ | `rules.n_arms` | the number of experts, which figures call K |
# | $T$ | `rules.horizon` | the number of rounds |
# | $l_t$ | `feedback.losses` | this round's losses |
# | $l_{1:(t-1)}$ | `totals` | each expert's total so far |
# | $p_t$ | `probabilities` | your distribution over the experts |
# | $I_t$ | what `choose` returns | the expert that you follow, counted from 0 |
# | $\eta$ | `eta` | the learning rate, in section 3 |
#
# Here are four rounds in which you always follow expert 0. The game pays a **reward**, which is
# minus the loss. A **seed** fixes all random numbers, so that a run can be repeated.

# %%
trap = gym.make("ExpertAdvice-v0", n_arms=2, horizon=1000, adversary="ftl-killer")
trap.reset(seed=0)
for t in range(1, 5):
    observation, reward, *_ = trap.step(0)
    print(f"round {t}: the losses are {observation[2:4]}, and you pay {abs(reward)}")

# %% [markdown]
# ## 2. Follow the leader (15 minutes)
#
# The **leader** is the expert with the least total loss so far. Return its index, and break ties
# towards the lowest index.


# %%
def leader(totals):
    # BEGIN SOLUTION
    return np.argmin(totals)
    # END SOLUTION


lab_checks.check_leader(leader)

# %% [markdown]
# An **agent** is an algorithm that plays the game. It has three methods: `start` runs before the
# first round, `choose` picks the action, and `learn` gets what the round revealed. Read this one
# closely, since you will write the next.


# %%
class MyLeader(Agent):
    needs = "full"  # it must see every expert's loss

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        return leader(self.totals)

    def learn(self, feedback):
        self.totals += feedback.losses


# %% [markdown]
# **Predict.** The losses of section 1 go on in the same way. After 1,000 rounds, is the leader's
# regret nearest to 0, 30 or 500? And that of `Uniform`, which tosses a coin?

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
compare([MyLeader(), Uniform()], trap, seeds=20).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The leader is always the next to lose. You pay in every round, while each expert pays in half of
# them, so regret is 500. Any rule with no randomness can be trapped like this, since the adversary
# can work out its choice. A coin cannot be foreseen. But it never learns, so it would fail if one
# expert were simply better. We need both: randomness, and a lean towards the leader.
#
# </details>

# %% [markdown]
# ## 3. Regularise the leader (20 minutes)
#
# Choose a distribution $p$ over the experts, and add a penalty for being too sure. Such a penalty
# is a **regulariser**. Ours is the negative entropy, which is least when $p$ is uniform:
#
# $$p_t = \arg\min_p \; p \cdot l_{1:(t-1)} + \frac1\eta \sum_i p_i \ln p_i$$
#
# The **learning rate** $\eta > 0$ says how much the losses count against the penalty.
#
# On paper, add $\lambda (1 - \sum_i p_i)$ for the constraint, set the derivative in each $p_i$ to
# 0, and solve for $p$. Then write your formula. It must still work when totals are in the
# thousands, where `np.exp(-5000)` is exactly 0. What can you subtract from every total without
# changing $p$?


# %%
def exponential_weights(totals, eta):
    # BEGIN SOLUTION
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()
    # END SOLUTION


lab_checks.check_exponential_weights(exponential_weights)

# %% [markdown]
# A numerical solver knows nothing of your formula. Does it agree?

# %%
totals = np.array([3.0, 1.0, 2.0, 6.0])
eta = 0.5
solved = minimize(
    lambda p: p @ totals + xlogy(p, p).sum() / eta,
    x0=np.full(4, 0.25),
    bounds=[(0, 1)] * 4,
    constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
    tol=1e-12,
)
print("solver: ", solved.x.round(4))
print("formula:", np.round(exponential_weights(totals, eta), 4))

# %% [markdown]
# ## 4. Write EG (25 minutes)
#
# This is the lecture's algorithm. For $t = 1, \dots, T$:
#
# 1. $w_{t,i} = e^{-\eta\, l_{1:(t-1),i}}$ for each expert $i$, and $p_t = w_t / \|w_t\|_1$;
# 2. draw $I_t \sim p_t$;
# 3. see $l_t$, and add it to the totals.
#
# Write all three methods.
#
# - `start` sets `self.eta` to $\sqrt{8 \ln d / T}$, and makes the totals.
# - `choose` keeps $p_t$ in `self.probabilities`, and returns the draw. Use `self.rng.choice`, and
#   not `np.random`, so that the seed fixes the run.
# - `learn` gets $l_t$ as `feedback.losses`.
#
# The cell's first line saves it as `my_eg.py`. That file must stand alone, so it cannot call the
# functions above: copy in what you need. After each change, run this cell and the next.

# %%
# %%writefile my_eg.py
import numpy as np

from bandit_agents import Agent


class MyEG(Agent):
    needs = "full"

    def start(self):
        # BEGIN SOLUTION
        d = self.rules.n_arms
        self.eta = np.sqrt(8 * np.log(d) / self.rules.horizon)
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
        self.totals += feedback.losses
        # END SOLUTION


# %%
# %run my_eg.py
lab_checks.check_eg(MyEG)

# %% [markdown]
# That check followed your arithmetic. `check_agent` is the one that marks your file: it tries long
# games, seeds, and adversaries that are built to trap a faulty agent. It takes some seconds. Its
# *pseudo-regret* is regret on the mean losses, with the luck of the adversary's coins taken out.

# %%
check_agent(MyEG())

# %% [markdown]
# **Predict.** Of three experts, expert 0 is best for the first 300 rounds, and expert 1 for the
# other 700, by the same margin. In about which round does expert 1 get the most weight?

# %% [markdown]
# *Your prediction:*

# %%
phases = {"name": "phases", "means": [[0.3, 0.5, 0.5], [0.5, 0.3, 0.5]], "lengths": [3, 7]}
rounds = replay(MyEG(), gym.make("ExpertAdvice-v0", adversary=phases))
weights = rounds[rounds.attrs["weights"]]
weights.plot.area(xlabel="round", ylabel="probability", ylim=(0, 1), linewidth=0)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Near round 600, give or take the noise, and not at 300. The weights depend on the totals alone,
# so expert 1 must first win back all that it lost. That is no fault: until then, expert 0 is still
# the best single expert, and that is whom regret compares you with.
#
# </details>

# %% [markdown]
# ## 5. The learning rate (10 minutes)
#
# Whatever the losses, EG's expected regret is at most $\ln d / \eta + \eta T / 8$. Check that your
# $\eta$ minimises this **bound**, and makes it $\sqrt{T \ln d / 2}$. The lecture's
# $2\sqrt{T \ln d}$ comes from a looser proof.
#
# Below, the package's own `EG` plays at nine rates. *Mixture regret* charges $p_t \cdot l_t$ in
# place of the loss drawn. It has the same mean, and less noise.
#
# **Predict.** On the trap, is a small or a large $\eta$ better? And where one expert is simply
# better than the other?

# %% [markdown]
# *Your prediction:*

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
steady = gym.make("ExpertAdvice-v0", n_arms=2, adversary={"name": "gap", "gap": 0.3})
for env, ax in zip((trap, steady), axes, strict=True):
    sweep([EG()], env, "eta", np.logspace(-3, 1, 9), seeds=50, kind="mixture").plot(ax)
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Each game tests one term of the bound. A large rate is follow-the-leader again, and falls into
# the trap. A small one is slow to notice the good expert. The tuned rate, 0.07 here, is best on
# neither game, and safe on both.
#
# </details>

# %% [markdown]
# ## 6. Break an assumption (10 minutes)
#
# Regret compares you with one expert for the whole game. Now the best expert changes three times,
# and you are compared with the best sequence of experts that switches three times.
#
# **Predict.** Does EG keep up? What would you change in its weights?

# %% [markdown]
# *Your prediction:*

# %%
changing = gym.make("ExpertAdvice-v0", adversary="switching", horizon=4000)
agents = [MyEG(), FixedShare(switches=3)]
compare(agents, changing, seeds=10, kind="switching", switches=3).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# As in section 4, a new best expert must first repay its whole past, so this kind of regret is
# linear for EG. Fixed-Share hands every expert a little weight in each round, so that none falls
# too far behind.
#
# </details>

# %% [markdown]
# ## Recap
#
# - Regret compares you with the best single expert in hindsight.
# - A rule with no randomness can be made to have linear regret.
# - The leader, regularised by entropy, is EG. Its regret is at most $\sqrt{T \ln d / 2}$.
# - The rate trades speed of learning against being led into a trap.
#
# **Hand in** `my_eg.py`, which is beside this notebook.
