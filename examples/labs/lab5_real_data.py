# %% [markdown]
# # Lab 5. Does any of this matter on real data?
#
# **Aims.** In about 90 minutes you will
#
# - turn a real series into a game of experts, without letting the future leak in;
# - see how agents that are tuned for the worst case fare on ordinary data;
# - mix the experts into a forecast that beats them all, and forecast a month to come.
#
# You need lab 1, and the gradient of a function. The lab needs the extra `labs`.

# %%
import gymnasium as gym
import lab_checks
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from statsmodels.datasets import elnino

from bandit_agents import EG, AdaHedge, FollowTheLeader, MLPoly, Uniform
from bandit_arena import compare, replay
from bandit_envs import Forecasts, Table

# %% [markdown]
# ## 1. From a series to experts (20 minutes)
#
# This is the monthly temperature of the Pacific off Peru from 1950 to 2010, from the US National
# Weather Service (NOAA), by way of statsmodels. It follows the seasons, except in the warm years
# called El Niño.

# %%
temperature = elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel()
months = pd.date_range("1950-01", periods=len(temperature) + 1, freq="MS")  # and the one to come
pd.Series(temperature, months[:-1]).plot(figsize=(10, 3), ylabel="degrees Celsius")
plt.show()

# %% [markdown]
# Each expert is a rule that forecasts the next month from the months before it. A forecast that
# used a later month would be a **leak**: it looks brilliant, and cannot be made in real life. So a
# rule is handed the `past` alone, oldest first.
#
# | In the lecture | Here | Meaning |
# | --- | --- | --- |
# | round $t$ | a row | a month |
# | expert $i$ | a column | a rule, whose forecast is $x_{t,i}$ |
# | | `outcome` | the temperature $y_t$ that then came |
# | $l_{t,i}$ | `losses` | the **square loss** $(x_{t,i} - y_t)^2$ |
# | $p_t$ | the weights | your trust in each rule |
#
# Write one rule: last month's temperature, plus the change that the same two months showed a year
# ago. To forecast March, add last year's rise from February to March to this February.


# %%
def last_years_change(past):
    # BEGIN SOLUTION
    return past[-1] + past[-12] - past[-13]
    # END SOLUTION


lab_checks.check_forecast(last_years_change)

# %% [markdown]
# **Predict.** Which of these four rules is best? Which suffers most in an El Niño year?

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
rules = {
    "last month": lambda past: past[-1],
    "last year's change": last_years_change,
    "usual for the month": lambda past: past[-12::-12].mean(),
    "straight line": lambda past: 2 * past[-1] - past[-2],
}
rows = [[rule(temperature[:t]) for rule in rules.values()] for t in range(24, len(months))]
forecasts = pd.DataFrame(rows, months[24:], list(rules))
outcome = pd.Series(temperature, months[:-1]).reindex(forecasts.index)  # the last is still blank
losses = forecasts.sub(outcome, axis=0).dropna() ** 2
pd.DataFrame({"all years": losses.mean(), "1997": losses.loc["1997"].mean()}).round(2)

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Over all the years, the rules that know both the last month and which way it is heading do best.
# The usual value for the month knows nothing of this year, so El Niño in 1997 ruins it. Nobody
# could have told you that in 1952, which is why we learn the weights as we go.
#
# </details>

# %% [markdown]
# ## 2. Regret, from a table (10 minutes)
#
# `table[t, i]` is expert $i$'s loss in round $t$, and `arms[t]` is the expert that you followed.
# Return the regret against the best single expert.


# %%
def regret(table, arms):
    # BEGIN SOLUTION
    return table[np.arange(len(arms)), arms].sum() - table.sum(axis=0).min()
    # END SOLUTION


lab_checks.check_regret(regret)

# %% [markdown]
# `Table` makes a game of your losses, and `replay` gives one run of it, round by round.

# %%
experts = gym.make("ExpertAdvice-v0", adversary=Table(losses))
arms = losses.columns.get_indexer(replay(EG(), experts, seed=0)["action"])
print(f"yours:         {regret(losses.to_numpy(), arms):.2f}")
print(f"the package's: {compare([EG()], experts, seeds=[0]).regret['EG'][0]:.2f}")

# %% [markdown]
# ## 3. Worst-case tuning meets ordinary data (15 minutes)
#
# Lab 1 had losses between 0 and 1. Here EG divides them by their **range**, up to the largest loss
# in the table. **AdaHedge** is EG with a rate that starts high, and falls only as far as the losses
# so far demand.
#
# **Predict.** Rank follow-the-leader, EG, AdaHedge and uniform play.

# %% [markdown]
# *Your prediction:*

# %%
compare([FollowTheLeader(), AdaHedge(), EG(), Uniform()], experts, seeds=100).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# The sea is no adversary, so the leader seldom changes, and the bold agents win. EG is tuned to the
# largest loss, which is rare, and so it learns slowly. AdaHedge is nearly as bold as the leader,
# and still has a guarantee like EG's.
#
# </details>

# %% [markdown]
# ## 4. Mix, and forecast (25 minutes)
#
# You need not follow one expert. You can forecast the weighted mean $p \cdot x_t$, and pay
# $f_t(p) = (p \cdot x_t - y_t)^2$. The weights live on the **simplex**: they are not negative, and
# sum to 1.
#
# $f_t$ is convex, so it lies above its tangent: $f_t(p) - f_t(q) \le \nabla f_t(p) \cdot (p - q)$.
# So give an agent for experts the **gradient** in place of the losses, and it competes with the
# best fixed mixture $q$. That is why EG is called Exponentiated *Gradient*. Write the gradient of
# $f_t$ with respect to $p$.


# %%
def gradient(p, x, y):
    # BEGIN SOLUTION
    return 2 * (p @ x - y) * x
    # END SOLUTION


lab_checks.check_gradient(gradient)

# %% [markdown]
# Here is EG on your gradients, in six lines. The **RMSE** is the root of the mean square loss, in
# degrees.
#
# **Predict.** Can a mixture beat the best expert? Can a bad expert help?

# %% [markdown]
# *Your prediction:*

# %%
totals = np.zeros(len(rules))
mine = []
for x, y in zip(forecasts.to_numpy()[:-1], outcome[:-1], strict=True):
    w = np.exp(-0.05 * (totals - totals.min()))
    mine.append(w @ x / w.sum())
    totals += gradient(w / w.sum(), x, y)

mixing = gym.make("OnlineConvex-v0", adversary=Forecasts(forecasts, outcome))
rounds = replay(MLPoly(), mixing)  # an agent of the same kind, with no rate to choose
rounds[list(rules)].plot.area(figsize=(10, 3.5), ylim=(0, 1), ylabel="weight", linewidth=0)
plt.show()

mean_losses = losses.mean()
mean_losses["your EG"] = np.mean((mine - outcome[:-1]) ** 2)
mean_losses["MLPoly"] = rounds["loss"].mean()
np.sqrt(mean_losses).sort_values().round(3).to_frame("RMSE")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Yes, twice. The experts err in different directions, and in a mean their errors partly cancel. So
# the usual value for the month, a poor forecast alone, keeps much weight. Each forecast used only
# the weights learnt before it, so these figures are honest.
#
# </details>

# %% [markdown]
# The last row has no outcome yet, so it is a true forecast, by the final weights.

# %%
rounds[["forecast", "outcome"]].tail(4).round(2)

# %% [markdown]
# **Your turn.** Add a rule of your own to `rules`, and run the cells again from there. Can you get
# the RMSE under 0.5? For a file of your own, with a column for each forecaster and one for what
# happened, use `Forecasts.read("sales.csv", outcome="sold")`.

# %% [markdown]
# ## 5. Break an assumption (20 minutes)
#
# EG's bound assumes losses in a known range. Section 3 took it from the whole table, which is a
# small leak. In real life you must guess it in advance.
#
# **Predict.** To be safe, you declare a range that is a hundred times too wide. Who suffers?

# %% [markdown]
# *Your prediction:*

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharey=True)
for factor, ax in zip((1, 100), axes, strict=True):
    table = Table(losses, loss_bounds=(0, factor * losses.to_numpy().max()))
    env = gym.make("ExpertAdvice-v0", adversary=table)
    results = compare([EG(), AdaHedge(), Uniform()], env, seeds=100)
    results.plot(ax, bounds=False).set_title(f"The true range times {factor}")
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# EG's rate becomes a hundred times smaller, and it hardly learns. One mistyped cell would do the
# same. AdaHedge never looks at the range.
#
# </details>

# %% [markdown]
# ## Recap
#
# - Any set of forecasting rules is a game of experts. Hand each rule the past alone.
# - Ordinary data is kinder than the worst case, and a rate that follows the data gains from that.
# - On gradients, an agent for experts competes with the best mixture, which can beat every expert.
