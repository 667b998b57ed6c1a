# %% [markdown]
# # Lab 6. What happens when two learners meet?
#
# **Aims.** In about 90 minutes you will
#
# - measure how far two strategies are from an equilibrium;
# - write regret matching, the rule behind the strongest poker programs, and solve a game with it;
# - see that it is the mean of the play that converges, and where even that fails.
#
# You need lab 1, and matrix products. You finish with a file, `my_matcher.py`, to hand in.

# %%
import lab_checks
import numpy as np
from matplotlib import pyplot as plt

from bandit_agents import EG, BestResponse, OptimisticEG
from bandit_arena import check_agent, self_play

# %% [markdown]
# ## 1. Matrix games (20 minutes)
#
# The row player picks $i$, and at the same time the column player picks $j$. The row player pays
# $A_{ij}$ to the other, so the game is **zero-sum**. A **strategy** is a distribution over one's
# actions: $x$ for the rows and $y$ for the columns. The mean payment is $x^\top A y$.
#
# A **best reply** is an action that does best against the other's strategy. In a **Nash
# equilibrium** neither player gains by one, and the mean payment is then the game's **value**.
#
# To each player, a repeated game is just lab 1, with the other player as the adversary.
#
# | In the lecture | For the row player | For the column player |
# | --- | --- | --- |
# | an expert | a row | a column |
# | $p_t$ | $x_t$ | $y_t$ |
# | $l_t$ | $A y_t$ | $-A^\top x_t$ |
#
# Our game is rock-paper-scissors, but rock wins 3 from scissors.

# %%
A = np.array([[0, 1, -3], [-1, 0, 1], [3, -1, 0]])  # rock, paper, scissors

# %% [markdown]
# The **gap** is what the row player would gain by a best reply to $y$, plus what the column player
# would gain by one to $x$. It is 0 just at an equilibrium. Write it. Does $x^\top A y$ cancel?


# %%
def gap(A, x, y):
    # BEGIN SOLUTION
    return (x @ A).max() - (A @ y).min()
    # END SOLUTION


lab_checks.check_gap(gap)

# %% [markdown]
# **Predict.** In equilibrium, which action is played most? Put your guess into the cell below, and
# try to bring its gap to 0.

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
guess = np.array([1 / 3, 1 / 3, 1 / 3])
print(f"gap: {gap(A, guess, guess):.3f}")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Paper. Rock is the threat, so its cure is played most. The equilibrium is (0.2, 0.6, 0.2), against
# which every action has the mean loss 0.
#
# </details>

# %% [markdown]
# ## 2. Write regret matching (25 minutes)
#
# Keep, for each action $i$, your regret for not having always played it:
#
# $$R_{t,i} = \sum_{s \le t} (p_s \cdot l_s - l_{s,i}).$$
#
# **Regret matching** plays each action in proportion to $\max(R_{t,i}, 0)$. If none is positive, it
# plays uniformly. It has no rate to tune. For losses between 0 and 1, every $R_{T,i}$ is at most
# $\sqrt{d T}$.
#
# Keep $p_t$ in `self.probabilities`, and draw with `self.rng`. $l_t$ is `feedback.losses`. The cell
# saves itself as `my_matcher.py`. After each change, run this cell and the next.

# %%
# %%writefile my_matcher.py
import numpy as np

from bandit_agents import Agent


class MyMatcher(Agent):
    needs = "full"

    def start(self):
        # BEGIN SOLUTION
        self.regrets = np.zeros(self.rules.n_arms)
        # END SOLUTION

    def choose(self):
        # BEGIN SOLUTION
        w = np.maximum(self.regrets, 0)
        if not w.any():
            w = np.ones(len(w))
        self.probabilities = w / w.sum()
        return self.rng.choice(len(w), p=self.probabilities)
        # END SOLUTION

    def learn(self, feedback):
        # BEGIN SOLUTION
        self.regrets += self.probabilities @ feedback.losses - feedback.losses
        # END SOLUTION


# %%
# %run my_matcher.py
lab_checks.check_regret_matching(MyMatcher)

# %%
check_agent(MyMatcher())

# %% [markdown]
# ## 3. Self-play (20 minutes)
#
# In **self-play**, two copies of an agent play each other. A strategy over three actions is a point
# of a triangle, whose corners are the actions. With `feedback="expected"`, each player sees the
# loss vector of the table in section 1, with no noise from the other's draw.
#
# **Predict.** Does the strategy $x_t$ settle at the equilibrium? Does the mean of $x_1, \dots,
# x_t$?

# %% [markdown]
# *Your prediction:*

# %%
played = self_play(MyMatcher(), MyMatcher(), A, horizon=3000, seeds=1, feedback="expected")
played.plot()
plt.show()

x = played.strategies["row"][0]
y = played.strategies["column"][0]
regrets = played.regret["row"][0] + played.regret["column"][0]
print("mean strategy:     ", x.round(3))
print(f"its gap:            {gap(A, x, y):.6f}")
print(f"both regrets over T: {regrets / 3000:.6f}")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The strategy circles for ever: each player chases what beat the other. But the mean converges, and
# the last two numbers are equal. Add the two regrets, and the payments cancel, which leaves $T$
# times the gap of the means. So any two agents with sublinear regret solve a zero-sum game. That
# also proves that an equilibrium exists, which is von Neumann's minimax theorem.
#
# </details>

# %% [markdown]
# **Predict.** `BestResponse` sees your strategy in each round, and plays a best reply. The value of
# the game is 0. How much does it win from you per round, in the long run?

# %% [markdown]
# *Your prediction:*

# %%
for horizon in (100, 1000, 10_000):
    played = self_play(
        MyMatcher(), BestResponse(), A, horizon=horizon, seeds=1, feedback="expected"
    )
    print(f"T = {horizon:6}: you pay {played.mean_loss['row'][0]:.3f} a round")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Less and less. Against any sequence of columns, some fixed row pays at most the value, and you
# come within your regret of that row.
#
# </details>

# %% [markdown]
# ## 4. Optimism (10 minutes)
#
# Another learner is no adversary: it moves slowly. An **optimistic** agent guesses that the next
# losses will be like the last, and so counts the last ones twice.
#
# **Predict.** EG's regret grows like $\sqrt T$, so its gap falls like $1 / \sqrt T$. What if both
# regrets stopped growing?

# %% [markdown]
# *Your prediction:*

# %%
horizons = [100, 1000, 10_000, 100_000]
for agent in (EG(), OptimisticEG()):
    games = [self_play(agent, agent, A, horizon=T, seeds=1, feedback="expected") for T in horizons]
    plt.loglog(horizons, [one.gap[0] for one in games], "o-", label=str(agent))
plt.gca().set(xlabel="horizon", ylabel="gap of the mean strategies")
plt.legend()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The gap then falls like $1 / T$, a slope of $-1$. Looking one step ahead turns the circles into a
# spiral that closes in.
#
# </details>

# %% [markdown]
# ## 5. Break an assumption (15 minutes)
#
# The payments cancelled because the game was zero-sum. In Shapley's game they do not: it is like
# rock-paper-scissors, but a draw is as bad as a defeat for both players.
#
# **Predict.** Both regrets are still sublinear. Does the gap still go to 0?

# %% [markdown]
# *Your prediction:*

# %%
row_losses = 1 - np.roll(np.eye(3), 1, axis=0)
row_losses[0, 0] = 0.9  # a small nudge, or both would stay at the uniform strategy
shapley = row_losses, row_losses.T + 0.05 * np.eye(3)[1]
played = self_play(EG(), EG(), shapley, horizon=100_000, seeds=1, feedback="expected")
played.plot()
plt.show()
print("regret per round:", [float(one[0]) / 100_000 for one in played.regret.values()])
print(f"gap of the mean strategies: {played.gap[0]:.3f}")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# No. The players cycle ever more slowly, so even their means keep moving. Small regret still says
# something: neither would gain by leaving the *joint* play for one fixed action. That is called a
# **coarse correlated equilibrium**, and it is weaker than Nash's.
#
# </details>

# %% [markdown]
# ## Recap
#
# - In a zero-sum game, the gap of the mean strategies is the sum of the regrets over $T$.
# - So two learners find an equilibrium on average, though their play may circle for ever.
# - Optimism speeds that up from $1 / \sqrt T$ to $1 / T$.
# - In other games, small regret does not lead to a Nash equilibrium.
#
# **Hand in** `my_matcher.py`, which is beside this notebook.
