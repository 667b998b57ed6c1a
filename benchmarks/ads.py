"""Sets, advice and delays through each interface, beside EXP3 with none of them."""

import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import BANDIT, CONTEXTUAL, SEMI, per_round, seconds, short

from bandit_agents import EXP3, EXP4, OSMD, Rules, load_agent
from bandit_envs import RegretWrapper, VectorRegretWrapper

HORIZON = 20_000
VARYING = np.random.default_rng(0).integers(2000, size=HORIZON)
GAMES = {
    "EXP3": (EXP3(), BANDIT, {}),
    "OSMD, m = 3": (OSMD(), SEMI, {}),
    "EXP4, 8 experts": (EXP4(), CONTEXTUAL, {}),
    "EXP3, a delay of 1,000": (EXP3(), BANDIT, {"delay": 1000}),
    "EXP3, delays of 0 to 2,000": (EXP3(), BANDIT, {"delay": VARYING}),
}


def by_hand(agent, id, keywords):
    env = RegretWrapper(gym.make(id, horizon=HORIZON, **keywords))

    def episode():
        observation, _ = env.reset(seed=0)
        agent.reset(env, seed=0)
        for _ in range(HORIZON):
            action = agent.act(observation)
            observation, reward, *_ = env.step(action)
            agent.update(action, reward, observation)

    return seconds(episode) / HORIZON * 1e9


def in_a_vector_env(id, keywords, copies=256, steps=3000):
    envs = VectorRegretWrapper(gym.make_vec(id, copies, horizon=HORIZON, **keywords))
    actions = envs.action_space.sample()

    def episode():
        envs.reset(seed=0)
        for _ in range(steps):
            envs.step(actions)

    return seconds(episode) / copies / steps * 1e9


def games():
    yield "ns per round", "`compare`, 256 seeds", "`compare`, 1 seed", "256 copies", "by hand"
    plain = None
    for name, (agent, id, keywords) in GAMES.items():
        times = [per_round(agent, id, seeds, horizon=HORIZON, **keywords) for seeds in (256, 1)]
        times += [in_a_vector_env(id, keywords), by_hand(agent, id, keywords)]
        plain = plain or times
        cells = zip(times, plain, strict=True)
        yield name, *(f"{short(time)} ({time / base:.1f})" for time, base in cells)


def service():
    yield "decisions open", "`decide` and `update`, microseconds", "`save` and `load_agent`, ms"
    for count in (50, 50_000):
        yield f"{count:,}", *map(short, service_times(count))


def service_times(count, rounds=10_000):
    agent = EXP3()
    agent.reset(Rules(n_arms=10, loss_bounds=(-1, 0)), seed=0)
    waiting = [agent.decide() for _ in range(count)]

    def serve():
        for t in range(rounds):
            agent.update(waiting[t % count], reward=0.5)
            waiting[t % count] = agent.decide()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "agent.npz"
        restart = seconds(lambda: (agent.save(path), load_agent(path)))
    return seconds(serve) / rounds * 1e6, restart * 1e3
