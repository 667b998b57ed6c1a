"""Train PPO, then set it against the reference agent at home and on a family it never saw.

python examples/train_ppo.py bandit     PPO against EXP3
python examples/train_ppo.py convex     PPO against BGD
"""

import argparse

import gymnasium as gym
import torch
from matplotlib import pyplot as plt
from stable_baselines3 import PPO

from bandit_agents import BGD, EXP3, Uniform
from bandit_arena import compare
from bandit_envs import ArmStatistics, PointStatistics
from bandit_envs.sb3 import BanditVecEnv

GAMES = {
    "bandit": {
        "id": "AdversarialBandit-v0",
        "size": {"n_arms": 3, "horizon": 100},
        "wrapper": ArmStatistics,
        "reference": EXP3(),
        "training": "random-means",
        # A decoy is perfect for 30 rounds and then fails, as another arm turns good.
        "unseen": {"name": "phases", "means": [[0, 0.6, 0.6], [1, 0.1, 0.6]], "lengths": [3, 7]},
    },
    "convex": {
        "id": "ConvexBandit-v0",
        "size": {"dim": 2, "horizon": 100},
        "wrapper": PointStatistics,
        "reference": BGD(),
        # With no switch, the optimum is drawn anew for each episode and then stays.
        "training": {"name": "quadratic", "optimum": "switching", "switches": 0},
        "unseen": {"name": "linear", "optimum": "switching", "switches": 1, "lengths": [3, 7]},
    },
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("game", choices=GAMES)
name = parser.parse_args().game
game = GAMES[name]

torch.set_num_threads(1)  # a network this small gains nothing from more
model = PPO(
    "MlpPolicy",
    BanditVecEnv(
        game["id"], 64, wrapper=game["wrapper"], adversary=game["training"], **game["size"]
    ),
    learning_rate=lambda remaining: 4e-3 * remaining,
    n_steps=100,
    batch_size=800,
    n_epochs=4,
    gamma=0.9,
    gae_lambda=0.3,
    ent_coef=0.005,
    seed=0,
).learn(600_000)

figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for family, ax in zip(("training", "unseen"), axes, strict=True):
    env = gym.make(game["id"], adversary=game[family], **game["size"])
    # Training began from the seeds 0 to 63, so these are fresh.
    results = compare([model, game["reference"], Uniform()], env, seeds=range(1000, 2000))
    results.plot(ax).set_title(f"The {family} family")
    print(f"The {family} family, {results}\n")
figure.savefig(f"ppo-{name}.png")
print(f"The figure is ppo-{name}.png")
