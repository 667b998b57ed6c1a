"""The main job and the step-by-step interfaces, beside their rivals."""

import collections
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import BANDIT, CONVEX, EXPERTS, per_round, seconds, short

from bandit_agents import BGD, EG, EXP3
from bandit_envs import ArmStatistics, RegretWrapper, VectorArmStatistics, VectorRegretWrapper

BASELINES = Path(__file__).with_name("baselines")
AGENTS = {"exp3": (EXP3(), BANDIT), "eg": (EG(), EXPERTS), "bgd": (BGD(), CONVEX)}
JOBS = [  # agent, size, horizon, seeds
    ("exp3", 10, 20_000, 256),
    ("eg", 100, 5000, 256),
    ("bgd", 10, 10_000, 256),
    ("exp3", 100, 5000, 256),
    ("exp3", 10, 100_000, 20),
    ("bgd", 10, 100_000, 20),
    ("exp3", 10, 2 * 10**6, 1),
    ("bgd", 10, 10**6, 1),
]
TURNS = 3  # ours and each rival take turns, so that a slow minute hurts them alike


def baseline_commands(build):
    """C is built for the CPU that Numba is set to."""
    commands = {}
    if shutil.which("cc"):
        cpu = os.environ.get("NUMBA_CPU_NAME", "native")
        flags = ["-O3", f"-march={cpu}", "-o", f"{build}/plain", "-lm"]
        subprocess.run(["cc", BASELINES / "plain.c", *flags], check=True)
        commands["C"] = [f"{build}/plain"]
    for name, file in {"NumPy": "batched_numpy.py", "JAX": "scan_jax.py"}.items():
        if importlib.util.find_spec(name.lower()):
            commands[name] = [sys.executable, BASELINES / file]
    one_core = ["taskset", "-c", "0"] if shutil.which("taskset") else []  # JAX would take them all
    return {name: [*one_core, *command] for name, command in commands.items()}


def race(job, commands):
    """The least nanoseconds a round of each rival, and of ours on one worker and on two."""
    name, size, horizon, seeds = job
    agent, id = AGENTS[name]
    game = {"dim": size} if id == CONVEX else {"n_arms": size, "adversary": "gap"}
    times = collections.defaultdict(list)
    for _ in range(TURNS):
        for workers in (1, 2):
            times[workers].append(per_round(agent, id, seeds, workers, horizon=horizon, **game))
        for rival, command in commands.items():
            if seeds > 100 or rival == "C":  # the others are made for many seeds
                printed = subprocess.check_output([*command, *map(str, job)])
                times[rival].append(float(printed.split()[0]))
    return {runner: min(found) for runner, found in times.items()}


def kernels():
    rivals = "C", "NumPy", "JAX"
    yield "job", "ours, ns/round", *rivals, "fastest rival / ours", "gain from two workers"
    with tempfile.TemporaryDirectory() as build:
        commands = baseline_commands(build)
        for job in JOBS:
            times = race(job, commands)
            cells = [short(times[one]) if one in times else "-" for one in (1, *rivals)]
            fastest = min((times[one] for one in rivals if one in times), default=np.nan)
            ratios = f"{fastest / times[1]:.2f}", f"{times[1] / times[2]:.2f}"
            yield f"`{' '.join(map(str, job))}`", *cells, *ratios


def stepping(env, steps=20_000):
    """Microseconds for each step of each copy, resets included."""
    env.action_space.seed(0)
    actions, vector = [env.action_space.sample() for _ in range(steps)], hasattr(env, "num_envs")

    def work():
        env.reset(seed=0) if isinstance(env, gym.Env | gym.vector.VectorEnv) else env.reset()
        for action in actions:
            result = env.step(action)
            if not vector and (result[2] or result[3]):
                env.reset()

    return seconds(work) / steps / getattr(env, "num_envs", 1) * 1e6


def by_hand(agent, id):
    env = RegretWrapper(gym.make(id, horizon=10_000))

    def work():
        observation, _ = env.reset(seed=0)
        agent.reset(env, seed=0)
        terminated = False
        while not terminated:
            action = agent.act(observation)
            observation, reward, terminated, _, _ = env.step(action)
            agent.update(action, reward, observation)

    return seconds(work, 10) / 10_000 * 1e6


def rivers_exp3():
    from river import bandit

    arms, rewards = list(range(10)), np.random.default_rng(0).random(10_000).tolist()

    def work():
        policy = bandit.Exp3(gamma=0.05, seed=0)
        for reward in rewards:
            policy.update(policy.pull(arms), reward)

    return seconds(work, 10) / 10_000 * 1e6


def loops():
    yield "interface", "microseconds per step and copy"
    yield "CartPole-v1, for scale", short(stepping(gym.make("CartPole-v1")))
    for id in (BANDIT, EXPERTS, CONVEX):
        yield f"{id} with `RegretWrapper`", short(stepping(RegretWrapper(gym.make(id))))
    yield (
        "the first, with a render mode",
        short(stepping(RegretWrapper(gym.make(BANDIT, render_mode="rgb_array")))),
    )
    yield (
        "the first, with 10,000 arms",
        short(stepping(RegretWrapper(gym.make(BANDIT, n_arms=10_000)), 2000)),
    )
    yield (
        "the first, with `ArmStatistics`",
        short(stepping(ArmStatistics(RegretWrapper(gym.make(BANDIT))))),
    )
    sync = gym.make_vec(BANDIT, 1024, "sync", wrappers=[RegretWrapper])
    native = VectorRegretWrapper(gym.make_vec(BANDIT, 1024))
    yield "1,024 copies with regret, sync", short(stepping(sync, 1001))
    yield "1,024 copies with regret, native", short(stepping(native, 1001))
    yield "the same, with `VectorArmStatistics`", short(stepping(VectorArmStatistics(native), 1001))
    if importlib.util.find_spec("stable_baselines3"):
        from stable_baselines3.common.env_util import make_vec_env

        from bandit_envs.sb3 import BanditVecEnv

        for name, env in {
            "SB3's `make_vec_env`": make_vec_env(BANDIT, 64, wrapper_class=RegretWrapper),
            "`BanditVecEnv`": BanditVecEnv(BANDIT, 64),
        }.items():
            env.action_space = gym.vector.utils.batch_space(env.action_space, 64)
            yield f"64 copies, {name}", short(stepping(env, 1000))
    for agent, id in ((EXP3(), BANDIT), (EG(), EXPERTS), (BGD(), CONVEX)):
        yield f"your own loop: env, regret and {agent}", short(by_hand(agent, id))
    if importlib.util.find_spec("river"):
        yield "river's Exp3, with no env", short(rivers_exp3())
