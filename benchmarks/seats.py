"""Self-play and the adversary's seat, beside the same agents alone."""

import runpy
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import BANDIT, EXPERTS, per_round, seconds, short

from bandit_agents import EXP3, UCB1, BlumMansour, FollowTheLeader, OptimisticEG, jit
from bandit_arena import AdversaryEnv, VectorAdversaryEnv, as_adversary, compare, self_play

EXAMPLE = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "plain_exp3.py"))
Plain = EXAMPLE["PlainEXP3"]


def self_playing():
    yield "ns per round", "actions", "seeds", "self-play", "alone in `compare`", "ratio"
    cases = [("EXP3", EXP3(), BANDIT, size, 256, 10_000) for size in (3, 10, 30, 100)]
    cases += [
        ("EXP3", EXP3(), BANDIT, 10, 1, 100_000),
        ("OptimisticEG", OptimisticEG(), EXPERTS, 10, 256, 10_000),
        ("BlumMansour", BlumMansour(), EXPERTS, 10, 64, 10_000),
        ("your EXP3, `@jit`", jit(Plain)(), BANDIT, 10, 64, 10_000),
        ("your EXP3, plain", Plain(), BANDIT, 10, 4, 5000),
    ]
    for name, agent, id, size, seeds, horizon in cases:
        paired = paired_round(agent, size, seeds, horizon)
        alone = per_round(agent, id, seeds, n_arms=size, horizon=horizon)
        yield name, size, seeds, short(paired), short(alone), f"{paired / alone:.1f}"


def paired_round(agent, size, seeds, horizon):
    losses = np.random.default_rng(0).random((size, size))
    options = {"horizon": horizon, "seeds": seeds, "workers": 1}
    return seconds(lambda: self_play(agent, agent, losses, **options)) / seeds / horizon * 1e9


def adversary_env():
    yield "microseconds per step of a copy", "`AdversaryEnv`", "64 copies"
    game = gym.make(BANDIT, n_arms=3, horizon=100)
    for name, agent in {"EXP3": EXP3(), "`@jit`": jit(Plain)(), "plain": Plain()}.items():
        single = step_time(AdversaryEnv(agent, game))
        yield name, short(single), short(step_time(VectorAdversaryEnv(agent, game, 64)) / 64)


def step_time(env):
    actions = env.action_space.sample()

    def episode():
        env.reset(seed=0)
        for _ in range(100):
            env.step(actions)

    return seconds(episode, repeats=5) / 100 * 1e6


def attacks():
    import torch
    from stable_baselines3 import PPO

    from bandit_arena.sb3 import AdversaryVecEnv

    torch.set_num_threads(1)
    yield "learner", "K", "T", "its regret", "its bound", "training, s"
    for size, horizon in ((3, 100), (10, 1000)):
        for agent, id in ((FollowTheLeader(), EXPERTS), (UCB1(), BANDIT), (EXP3(), BANDIT)):
            start = time.perf_counter()
            game = gym.make(id, n_arms=size, horizon=horizon)
            envs = AdversaryVecEnv(agent, game, n_envs=64)
            settings = {"n_steps": 100, "batch_size": 800, "n_epochs": 4, "learning_rate": 3e-3}
            model = PPO("MlpPolicy", envs, seed=0, **settings).learn(500_000)
            took = time.perf_counter() - start
            against = gym.make(id, horizon=horizon, adversary=as_adversary(model))
            regret = compare([agent], against, seeds=range(1000, 2000)).regret[str(agent)].mean()
            bound = agent.regret_bound(game.unwrapped.rules)
            yield (
                agent,
                size,
                horizon,
                short(regret),
                short(bound.value) if bound else "",
                short(took),
            )
