"""Classifiers advise on handwritten digits, and EXP4 learns whom to trust from its own hits alone.

Each round is one image and each arm a digit. The player is told whether its guess was right, and
never the true digit.
"""

import gymnasium as gym
import numpy as np
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from bandit_agents import EXP3, EXP4
from bandit_arena import compare
from bandit_envs import Advice

CLASSIFIERS = {
    "chance": DummyClassifier(),
    "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    "tree": DecisionTreeClassifier(max_depth=5, random_state=0),
    "naive Bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(n_neighbors=3),
}

images, digits = load_digits(return_X_y=True)
seen_images, new_images, seen_digits, new_digits = train_test_split(
    images, digits, train_size=300, random_state=0
)
for classifier in CLASSIFIERS.values():
    classifier.fit(seen_images, seen_digits)

# Losses have shape (rounds, arms), and advice (rounds, experts, arms).
losses = np.arange(10) != new_digits[:, None]
advice = np.stack([one.predict_proba(new_images) for one in CLASSIFIERS.values()], axis=1)
env = gym.make("ContextualBandit-v0", adversary=Advice(losses, advice, experts=list(CLASSIFIERS)))

print(compare([EXP4(), EXP3()], env, seeds=20))  # EXP3 ignores the advice

agent = EXP4()
observation, info = env.reset(seed=0)
agent.reset(env, seed=0)
for _ in new_digits:
    guess = agent.act(observation)  # the observation holds the advice
    observation, reward, *_ = env.step(guess)
    agent.update(guess, reward, observation)
for name, weight in zip(CLASSIFIERS, agent.state.Q, strict=True):
    print(f"{name:12} ends with {weight:.1%} of the weight")
