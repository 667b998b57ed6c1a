# %% [markdown]
# # Lab 3. Can you descend a gradient that you never see?
#
# **Aims.** In about 90 minutes you will
#
# - estimate a gradient from one value of a function;
# - write all of Bandit Gradient Descent (BGD), and watch its point descend;
# - measure its rate of $T^{3/4}$, and see what a second value buys.
#
# You need lab 2, and gradient descent. You finish with a file, `my_bgd.py`, to hand in.

# %%
import gymnasium as gym
import lab_checks
import numpy as np
from matplotlib import pyplot as plt

from bandit_agents import BGD, TwoPointBGD
from bandit_arena import check_agent, compare, replay, sweep

rng = np.random.default_rng(0)

# %% [markdown]
# ## 1. The game (10 minutes)
#
# You tune $d$ dials, and each day you learn only what that day's setting cost. In round $t$ you
# play a point $w_t$ of the **domain** $\mathcal W$, and see one number, $f_t(w_t)$. Regret compares
# you with the best fixed point. In this lab:
#
# - $\mathcal W$ is the **unit ball**: the points of length at most 1. Its surface is the **unit
#   sphere**.
# - Each $f_t$ is **convex**, or bowl-shaped, with values between 0 and 1.
# - Each $f_t$ is **$L$-Lipschitz**: its slope is never steeper than $L$.
#
# | In the lecture | In the code | Meaning |
# | --- | --- | --- |
# | $d$, $T$ | `rules.domain.dim`, `rules.horizon` | dimensions and rounds |
# | $v_t$ | `v` | your best guess at a good point |
# | $u_t$, $\delta$ | `u`, `delta` | a random direction, and how far you go along it |
# | $w_t = v_t + \delta u_t$ | what `choose` returns | the point that you play |
# | $f_t(w_t)$ | `feedback.loss` | all that you see |
# | $\hat g_t$, $\eta$ | `g`, `eta` | your estimate of the gradient, and the size of a step |
# | $(1 - \alpha) \mathcal W$ | `alpha` | the smaller ball in which $v_t$ stays |
#
# Let $\hat f(v)$ be the mean of $f$ over the ball of radius $\delta$ around $v$. It is called the
# **smoothed** loss.
#
# **Predict.** Sketch $\hat f$ for $f(w) = |w|$. Where is it furthest from $f$, and by how much?

# %% [markdown]
# *Your prediction (double-click to write):*

# %%
w = np.linspace(-1, 1, 201)
plt.plot(w, np.abs(w), color="black", label="f")
for delta in (0.2, 0.6):
    smoothed = np.abs(w[:, None] + np.linspace(-delta, delta, 201)).mean(1)
    plt.plot(w, smoothed, label=f"smoothed, delta = {delta}")
plt.gca().set(xlabel="w", ylabel="loss")
plt.legend()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# At the kink, by $\delta / 2$. In general $\hat f$ is within $L \delta$ of $f$, so to descend
# $\hat f$ in place of $f$ costs about $L \delta$ a round.
#
# </details>

# %% [markdown]
# ## 2. A gradient from one value (20 minutes)
#
# In one dimension, let $u$ be $-1$ or $+1$ by the toss of a coin. Then the mean of
# $f(v + \delta u)\, u / \delta$ is $(f(v + \delta) - f(v - \delta)) / 2\delta$. Check on paper that
# this is exactly the slope of $\hat f$. In $d$ dimensions, with $u$ uniform on the unit sphere,
#
# $$\nabla \hat f(v) = \mathbb E \left[ \frac d\delta f(v + \delta u)\, u \right].$$
#
# So what stands in the brackets is an unbiased estimate, as in lab 2. Write it, given the `loss`
# that you saw at $v + \delta u$.


# %%
def one_point_estimate(loss, u, delta):
    # BEGIN SOLUTION
    return len(u) / delta * loss * u
    # END SOLUTION


lab_checks.check_one_point_estimate(one_point_estimate)

# %% [markdown]
# Normal numbers favour no direction, so to draw $u$, draw $d$ of them and divide by their length.
#
# **Predict.** The true gradient below has a length of 0.3. With $\delta = 0.05$, is one estimate
# nearest in length to 0.3, 2 or 20?

# %% [markdown]
# *Your prediction:*

# %%
gradient = np.array([0.3, 0.0])
for delta in (0.5, 0.05):
    guesses = []
    for _ in range(20_000):
        u = rng.normal(size=2)
        u /= np.linalg.norm(u)
        guesses.append(one_point_estimate(0.5 + gradient @ (delta * u), u, delta))
    length = np.linalg.norm(guesses, axis=1).mean()
    print(f"delta = {delta}: mean {np.mean(guesses, 0).round(2)}, typical length {length:.1f}")

# %% [markdown]
# <details><summary>Explanation</summary>
#
# About $d \times 0.5 / \delta = 20$. One estimate is nearly all noise, and even the mean of 20,000
# is rough. A small $\delta$ smooths less, but is noisier. That trade is the whole analysis.
#
# </details>

# %% [markdown]
# ## 3. Why the set shrinks (10 minutes)
#
# $v + \delta u$ must lie in the unit ball, so $v$ keeps to the ball of radius $1 - \alpha$, with
# $\alpha = \delta$. When a step takes it outside, it is **projected**: moved to the nearest point
# of that ball. Write the projection. Return a new array, and leave `v` as it is.


# %%
def project(v, alpha):
    # BEGIN SOLUTION
    length = np.linalg.norm(v)
    return v if length <= 1 - alpha else v * (1 - alpha) / length
    # END SOLUTION


lab_checks.check_projection(project)

# %% [markdown]
# ## 4. Write BGD (30 minutes)
#
# This is the lecture's algorithm. Start at $v_1 = 0$. For $t = 1, \dots, T$:
#
# 1. draw $u_t$ on the unit sphere, and play $w_t = v_t + \delta u_t$;
# 2. see $f_t(w_t)$, and form $\hat g_t = (d / \delta) f_t(w_t)\, u_t$;
# 3. let $v_{t+1}$ be the projection of $v_t - \eta \hat g_t$ onto $(1 - \alpha) \mathcal W$.
#
# Use $\delta = \min(1,\; T^{-1/4} \sqrt{d / (2L)})$, $\alpha = \delta$ and
# $\eta = \delta / (d \sqrt T)$. That is gradient descent's usual step $B / (G \sqrt T)$, for a
# domain of radius $B = 1$ and gradients no longer than $G = d / \delta$.
#
# $L$ is `self.rules.lipschitz`. Call your attributes `self.delta`, `self.eta` and `self.v`, and
# draw with `self.rng`. The cell saves itself as `my_bgd.py`, which must stand alone: copy in what
# you need. After each change, run this cell and the next.

# %%
# %%writefile my_bgd.py
import numpy as np

from bandit_agents import Agent


class MyBGD(Agent):
    def start(self):
        # BEGIN SOLUTION
        d = self.rules.domain.dim
        T = self.rules.horizon
        self.delta = min(1, T**-0.25 * np.sqrt(d / (2 * self.rules.lipschitz)))
        self.eta = self.delta / (d * np.sqrt(T))
        self.v = np.zeros(d)
        # END SOLUTION

    def choose(self):
        # BEGIN SOLUTION
        u = self.rng.normal(size=len(self.v))
        self.u = u / np.linalg.norm(u)
        return self.v + self.delta * self.u
        # END SOLUTION

    def learn(self, feedback):
        # BEGIN SOLUTION
        g = len(self.v) / self.delta * feedback.loss * self.u
        self.v = self.v - self.eta * g
        length = np.linalg.norm(self.v)
        if length > 1 - self.delta:
            self.v *= (1 - self.delta) / length
        # END SOLUTION


# %%
# %run my_bgd.py
lab_checks.check_bgd(MyBGD)

# %% [markdown]
# Now the check that marks your file. It takes some seconds.

# %%
check_agent(MyBGD())

# %% [markdown]
# **Predict.** The loss is a bowl whose bottom is at (0.5, 0.4). Sketch the path of $v_t$ from the
# centre, and the points $w_t$ that are played. Do they reach the bottom?

# %% [markdown]
# *Your prediction:*

# %%
bottom = [0.5, 0.4]
bowl = {"name": "quadratic", "optimum": [bottom]}
rounds = replay(MyBGD(), gym.make("ConvexBandit-v0", adversary=bowl, horizon=20_000), record=["v"])
played = rounds[rounds.attrs["weights"]].to_numpy()
path = np.stack(rounds["v"])

figure, ax = plt.subplots(figsize=(6, 5), layout="constrained")
ax.add_patch(plt.Circle((0, 0), 1, fill=False))
dots = ax.scatter(*played[::10].T, c=rounds.index[::10], s=4, label="w, the points played")
ax.plot(*path.T, color="black", linewidth=0.6, label="v")
ax.plot(*bottom, "r*", markersize=14, label="the bottom")
ax.set(aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
ax.legend(loc="lower center")
figure.colorbar(dots, label="round")
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# Each step is almost random, but the steps lean downhill, so $v_t$ drifts towards the bottom, ever
# more slowly as the bowl flattens. The points played stay $\delta$ away from $v_t$ for ever. That
# is the cost of exploring.
#
# </details>

# %% [markdown]
# ## 5. Measure the rate (10 minutes)
#
# Regret is at most about $d \sqrt T / \delta$ from the noise, plus $L \delta T$ from the smoothing.
#
# **Predict.** Find the best $\delta$, and so the slope of log regret against $\log T$. Then suppose
# that you may play both $v + \delta u$ and $v - \delta u$ on the same loss, and use the difference
# of the two values, as `TwoPointBGD` does. Which term changes?

# %% [markdown]
# *Your prediction:*

# %%
cone = gym.make("TwoPointConvexBandit-v0", adversary="cone")
sweep([BGD(), TwoPointBGD()], cone, "horizon", [1e3, 1e4, 1e5, 1e6], seeds=32).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# $\delta \sim T^{-1/4}$ gives $T^{3/4}$. A difference of two values shrinks with $\delta$, which
# cancels the $1/\delta$ in the noise. Then $\delta$ can be tiny, and the rate is $\sqrt T$.
#
# </details>

# %% [markdown]
# ## 6. Break an assumption (10 minutes)
#
# The two values were assumed to come from the **same** function. Below, each gets its own noise,
# as two real measurements would.
#
# **Predict.** Does the second point still help?

# %% [markdown]
# *Your prediction:*


# %%
class TwoPointWithNoise(TwoPointBGD):
    def learn(self, feedback):
        super().learn(feedback._replace(values=feedback.values + self.rng.normal(0, 0.1, 2)))


long_cone = gym.make("TwoPointConvexBandit-v0", adversary="cone", horizon=5000)
compare([BGD(), TwoPointBGD(), TwoPointWithNoise()], long_cone, seeds=10).plot()
plt.show()

# %% [markdown]
# <details><summary>Explanation</summary>
#
# No. The difference of the noises does not shrink with $\delta$, and is divided by a tiny $\delta$.
#
# </details>

# %% [markdown]
# ## Recap
#
# - One value at a random offset gives an unbiased estimate of the smoothed loss's gradient.
# - BGD is gradient descent on those estimates, in a set that is shrunk to leave room for $\delta$.
# - Noise wants a large $\delta$, and smoothing a small one. The balance gives regret $T^{3/4}$.
# - Two values of the same function bring that down to $\sqrt T$.
#
# **Hand in** `my_bgd.py`, which is beside this notebook.
