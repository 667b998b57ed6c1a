# %% [markdown]
# # Lab 3. Can you descend a gradient that you never see?
#
# You play a point $w$ of the unit ball, and learn one number: $f_t(w)$.

# %%
import gymnasium as gym
import numpy as np
from lab_checks import check_one_point_estimate, check_shrunken_projection
from matplotlib import pyplot as plt

from bandit_agents import BGD, Agent, TwoPointBGD
from bandit_arena import compare, sweep
from bandit_envs import RegretWrapper

rng = np.random.default_rng(0)

# %% [markdown]
# ## 1. Smoothing, and a gradient from one value
#
# Let $\hat f(v)$ be the mean of $f$ over the **ball** of radius $\delta$ around $v$. For $u$
# uniform on the unit **sphere**,
# $\nabla \hat f(v) = \mathbb E\,[\frac d\delta f(v + \delta u)\,u]$.
#
# **Predict:** sketch $\hat f$ for $f(w) = |w|$. Where is it furthest from $f$?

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
# Write the estimate of the gradient, given the loss seen at $v + \delta u$.


# %%
def one_point_estimate(loss, u, delta):
    # BEGIN SOLUTION
    return len(u) / delta * loss * u
    # END SOLUTION


check_one_point_estimate(one_point_estimate)


# %%
def random_direction(rng, dim):
    u = rng.normal(size=dim)
    return u / np.linalg.norm(u)


slope = np.array([0.3, -0.1])
for delta in (0.5, 0.05):
    directions = [random_direction(rng, 2) for _ in range(20_000)]
    guesses = np.array(
        [one_point_estimate(0.5 + slope @ (delta * u), u, delta) for u in directions]
    )
    print(f"delta = {delta}: mean {guesses.mean(0).round(2)}, spread {guesses.std(0).round(1)}")
print("true gradient:", slope)

# %% [markdown] tags=["solution"]
# Smoothing is worst at the kink, by $\delta/2$. A small $\delta$ smooths less, but the noise of the
# estimate grows like $1/\delta$. That trade is the whole analysis.

# %% [markdown]
# ## 2. Why the set shrinks
#
# $v + \delta u$ must be a legal point, so $v$ keeps to the ball of radius $1 - \alpha$. Write the
# projection onto that ball.
#
# **Predict:** if $\alpha = 0$ and the best point is on the boundary, how many plays are illegal?


# %%
def project(v, alpha):
    # BEGIN SOLUTION
    norm = np.linalg.norm(v)
    return v if norm <= 1 - alpha else v * (1 - alpha) / norm
    # END SOLUTION


check_shrunken_projection(project)


# %%
class MyBGD(Agent):
    def __init__(self, shrink=True):
        self.shrink = shrink

    def start(self):
        dim, horizon = self.rules.domain.dim, self.rules.horizon
        self.delta = horizon**-0.25 * np.sqrt(dim / (2 * self.rules.lipschitz))
        self.eta = self.delta / (dim * np.sqrt(horizon))
        self.v = np.zeros(dim)

    def choose(self):
        self.u = random_direction(self.rng, len(self.v))
        return self.v + self.delta * self.u

    def learn(self, feedback):
        step = self.eta * one_point_estimate(feedback.loss, self.u, self.delta)
        self.v = project(self.v - step, alpha=self.delta if self.shrink else 0)


for agent in (MyBGD(shrink=False), MyBGD()):
    env = RegretWrapper(
        gym.make("ConvexBandit-v0", adversary="lin", horizon=10_000, render_mode="rgb_array")
    )
    observation, info = env.reset(seed=0)
    agent.reset(env, seed=0)
    for _ in range(10_000):
        action = agent.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        agent.update(action, reward, observation)
    print(f"{agent}: {info['n_projected']} illegal points")
plt.imshow(env.render())
plt.axis("off")
plt.show()

# %% [markdown]
# ## 3. Measure the rate
#
# Regret is about $d\sqrt T/\delta$ from the noise, plus $\delta T$ from the smoothing.
#
# **Predict:** find the best $\delta$, and so the slope of log regret against $\log T$. Then suppose
# that you may play $v + \delta u$ and $v - \delta u$ on the same loss, and use the difference.
# Which term changes?

# %%
cone = gym.make("TwoPointConvexBandit-v0", adversary="cone")
print(compare([MyBGD(), BGD()], cone, seeds=20))
sweep([BGD(), TwoPointBGD()], cone, "horizon", [1e3, 1e4, 1e5, 1e6], seeds=32).plot()
plt.show()

# %% [markdown] tags=["solution"]
# $\delta \sim T^{-1/4}$ gives $T^{3/4}$. A difference of two values shrinks with $\delta$, which
# cancels the $1/\delta$: then $\delta$ can be tiny, and the rate is $\sqrt T$.

# %% [markdown]
# ## 4. Break an assumption
#
# The two values were assumed to come from the **same** function. Below, a subclass adds separate
# noise to each, as two real measurements would have.
#
# **Predict:** does the second point still help?


# %%
class TwoPointWithNoise(TwoPointBGD):
    def learn(self, feedback):
        super().learn(feedback._replace(values=feedback.values + self.rng.normal(0, 0.1, 2)))


long_cone = gym.make("TwoPointConvexBandit-v0", adversary="cone", horizon=5000)
compare([BGD(), TwoPointBGD(), TwoPointWithNoise()], long_cone, seeds=10).plot()
plt.show()

# %% [markdown] tags=["solution"]
# The noise is divided by a tiny $\delta$, and the advantage is gone.
