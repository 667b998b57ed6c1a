"""Harden PPO by turns: train it, find what hurts it, add that to its training, and repeat.

Then new attackers, which played no part in that, try the plain policy, the hardened one and EXP3.
"""

import argparse
import itertools

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

from bandit_agents import EXP3
from bandit_arena import as_adversary, compare, find_worst_case
from bandit_arena.sb3 import AdversaryVecEnv
from bandit_envs import ArmStatistics, Mixture
from bandit_envs.sb3 import BanditVecEnv

ID = "AdversarialBandit-v0"
K = 3
SIZE = {"n_arms": K, "horizon": 100}
HOME = "random-means"
UNSEEN = range(10**9, 10**9 + 1000)  # seeds on which nothing was trained or chosen

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0, help="the training seed")
parser.add_argument("--turns", type=int, default=9)
parser.add_argument("--effort", type=float, default=1, help="scales all training and searching")
options = parser.parse_args()
seeds = itertools.count(options.seed * 10**6, 1000)  # n copies of an env take n seeds in a row
torch.set_num_threads(1)  # a network this small gains nothing from more


def layers(inputs, width):
    return [nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()]


class ArmScorer(nn.Module):
    """One network scores every arm, so a hole that is closed for one is closed for all."""

    latent_dim_pi = K
    latent_dim_vf = 64

    def __init__(self):
        super().__init__()
        self.actor = nn.Sequential(*layers(5, 32), nn.Linear(32, 1))
        self.critic = nn.Sequential(*layers(2 * K + 1, 64))

    def forward_actor(self, observations):
        pulls, means, time = observations.split(K, dim=1)
        paid = (pulls * means).sum(1, keepdim=True) / (time + 0.01)
        behind = means - means.amin(1, keepdim=True)
        facts = pulls.sqrt() - 0.5, means - 0.5, behind, paid - means, time.expand(-1, K) - 0.5
        return self.actor(4 * torch.stack(facts, dim=-1)).squeeze(-1)

    def forward_critic(self, observations):
        return self.critic(observations)

    def forward(self, observations):
        return self.forward_actor(observations), self.forward_critic(observations)


class SymmetricPolicy(ActorCriticPolicy):
    def _build_mlp_extractor(self):
        self.mlp_extractor = ArmScorer()

    def _build(self, lr_schedule):
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the scores are the logits
        self.mlp_extractor.actor[-1].weight.data *= 0.01  # start near uniform play


def ppo(policy, envs, **settings):
    return PPO(policy, envs, n_steps=100, n_epochs=4, seed=next(seeds), **settings)


def player(policy, copies, rate, **settings):
    envs = BanditVecEnv(ID, copies, wrapper=ArmStatistics, adversary=HOME, **SIZE)
    return ppo(
        policy, envs, learning_rate=lambda left: rate * left, gamma=0.9, gae_lambda=0.3, **settings
    )


def train(model, steps):
    return model.learn(steps * options.effort)


def search_against(learner, candidates):
    """The worst of the built-in adversaries, and of those that the search evolves."""
    candidates = max(10, round(candidates * options.effort))
    env = gym.make(ID, **SIZE)
    return find_worst_case(learner, env, seed=next(seeds), candidates=candidates).adversary


def train_against(learner, steps):
    """Bold steps and no discount: a timid attacker settles for the first hole that it finds."""
    envs = AdversaryVecEnv(learner, gym.make(ID, **SIZE), n_envs=128)
    settings = {"learning_rate": 0.01, "clip_range": 0.4, "gamma": 1.0, "batch_size": 1600}
    attacker = ppo("MlpPolicy", envs, policy_kwargs={"net_arch": [32]}, **settings)
    return as_adversary(train(attacker, steps))


def regret(learner, adversary):
    env = gym.make(ID, adversary=adversary, **SIZE)
    return compare({"it": learner}, env, seeds=UNSEEN).regret["it"].mean()


def harden():
    # The bonus for entropy keeps the policy random, and so hard to foresee.
    model = train(player(SymmetricPolicy, 256, 3e-3, batch_size=1600, ent_coef=0.25), 300_000)
    found = []
    for turn in range(options.turns):
        searched = search_against(model, candidates=40)
        trained = train_against(model, steps=500_000)
        taken = regret(model, searched), regret(model, trained)
        print(
            f"Turn {turn}: the search takes {taken[0]:.1f}, and a trained adversary {taken[1]:.1f}"
        )
        found.insert(0, Mixture([searched, trained], weights=[1, 2]))
        attackers = Mixture(found, weights=0.85 ** np.arange(len(found)))  # the newest count most
        model.get_env().set_attr("adversary", Mixture([HOME, attackers], weights=[1, 4]))
        train(model, 300_000)
    return model


def judge(learner):
    """These attackers get three times the effort of those in training."""
    return {
        "at home": regret(learner, HOME),
        "new search": regret(learner, search_against(learner, candidates=150)),
        "new trained adversary": regret(learner, train_against(learner, steps=1_500_000)),
    }


plain = train(player("MlpPolicy", 64, 4e-3, batch_size=800, ent_coef=0.005), 600_000)
hardened = harden()
hardened.save("hardened.zip")
learners = {"plain": plain, "hardened": hardened, "EXP3": EXP3()}
table = pd.DataFrame({name: judge(learner) for name, learner in learners.items()}).T
table["worst"] = table.max(axis=1)
print(f"\nMean regret on {len(UNSEEN):,} unseen seeds\n{table.round(1)}")
print("\nThe hardened policy is hardened.zip")
