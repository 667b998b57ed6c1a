"""The main job and the step-by-step interfaces, beside their rivals."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile

import gymnasium as gym
import numpy as np
from timing import BANDIT, CONVEX, EXPERTS, per_round, seconds, short

from bandit_agents import BGD, EG, EXP3
from bandit_envs import ArmStatistics, RegretWrapper, VectorArmStatistics, VectorRegretWrapper

JOBS = [
    ("exp3", 10, 20_000, 256),
    ("eg", 100, 5000, 256),
    ("bgd", 10, 10_000, 256),
    ("exp3", 100, 5000, 256),
    ("exp3", 10, 10**7, 1),
]


def baseline_commands(folder, build):
    commands = {}
    if folder and (folder / "plain.c").exists() and shutil.which("cc"):
        flags = ["-O3", "-march=native", "-o", f"{build}/plain", "-lm"]
        subprocess.run(["cc", folder / "plain.c", *flags], check=True)
        commands["C"] = [f"{build}/plain"]
    for name, file in {"NumPy": "batched_numpy.py", "JAX": "scan_jax.py"}.items():
        if folder and (folder / file).exists() and importlib.util.find_spec(name.lower()):
            commands[name] = [sys.executable, folder / file]
    return commands


def kernels(folder):
    yield (
        "job",
        "one worker, ns/round",
        "C",
        "NumPy",
        "JAX",
        "fastest baseline / ours",
        "gain from two workers",
    )
    with tempfile.TemporaryDirectory() as build:
        commands = baseline_commands(folder, build)
        for name, size, horizon, seeds in JOBS:
            agent, id = {"exp3": (EXP3(), BANDIT), "eg": (EG(), EXPERTS), "bgd": (BGD(), CONVEX)}[
                name
            ]
            game = {"dim": size} if id == CONVEX else {"n_arms": size, "adversary": "gap"}
            one, two = (
                per_round(agent, id, seeds, n, repeats=7, horizon=horizon, **game) for n in (1, 2)
            )
            job = [name, str(size), str(horizon), str(seeds)]
            rivals = {
                rival: min(
                    float(subprocess.check_output([*command, *job]).split()[0]) for _ in range(3)
                )
                for rival, command in commands.items()
                if seeds > 1 or rival == "C"
            }
            cells = [
                short(rivals[rival]) if rival in rivals else "-" for rival in ("C", "NumPy", "JAX")
            ]
            ratio = f"{min(rivals.values()) / one:.2f}" if rivals else "-"
            yield (
                f"`{' '.join(job)}`",
                short(one),
                *cells,
                ratio,
                f"{one / two:.2f}" if seeds > 1 else "-",
            )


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
