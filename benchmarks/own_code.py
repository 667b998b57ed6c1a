"""A user's own agents and adversaries, plain and under `jit`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from goals import baseline_commands, by_hand, stepping
from timing import BANDIT, CONVEX, EXPERTS, per_round, seconds, short

from bandit_agents import EXP3, BatchAgent, Uniform, jit
from bandit_arena import check_agent, find_worst_case

ROOT = Path(__file__).parent.parent
FOLDERS = [str(ROOT / "examples"), str(ROOT / "tests")]
sys.path += FOLDERS

from plain_bgd import PlainBGD  # noqa: E402
from plain_eg import PlainEG  # noqa: E402
from plain_exp3 import PlainEXP3  # noqa: E402

from papers import adversaries as papers_adversaries  # noqa: E402
from papers import agents as papers_agents  # noqa: E402

AGENTS = {PlainEG: EXPERTS, PlainEXP3: BANDIT, PlainBGD: CONVEX} | papers_agents.GAMES
HORIZON = 10_000
PLAIN_SEEDS = 10  # fewer would count the replay against plain Python
SEEDS = 100
FIRST_RUN = """
import time, gymnasium as gym, bandit_agents, bandit_arena, {module}
env = gym.make("{id}", horizon=10)
bandit_arena.compare([{module}.{name}()], env, seeds=2)
bandit_arena.compare([bandit_agents.Uniform()], env, seeds=2)
start = time.perf_counter()
bandit_arena.compare([bandit_agents.jit({module}.{name})()], env, seeds=2)
print(time.perf_counter() - start)
"""


def first_runs(kind, id, cache):
    """What `jit` adds to a new process, before its result is in the cache and after."""
    code = FIRST_RUN.format(module=kind.__module__, name=kind.__name__, id=id)
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": os.pathsep.join(FOLDERS)}
    command = [sys.executable, "-c", code]
    return [short(float(subprocess.check_output(command, env=environment))) for _ in range(2)]


def agents():
    yield "agent", "plain, ns/round", "`jit`", "gain", "first compile, s", "next process, s"
    gains = []
    with tempfile.TemporaryDirectory() as cache:
        for kind, id in AGENTS.items():
            plain = per_round(kind(), id, PLAIN_SEEDS, repeats=1, warm=False, horizon=HORIZON)
            compiled = per_round(jit(kind)(), id, SEEDS, horizon=HORIZON)
            gains.append(plain / compiled)
            times = first_runs(kind, id, cache)
            yield kind.__name__, short(plain), short(compiled), short(gains[-1]), *times
    yield "geometric mean", "", "", short(statistics.geometric_mean(gains)), "", ""


class ManyEXP3(BatchAgent):
    def start(self):
        K = self.rules.n_arms
        self.eta = np.sqrt(2 * np.log(K) / (K * self.rules.horizon))
        self.totals = np.zeros((self.runs, K))

    def choose(self):
        w = np.exp(-self.eta * (self.totals - self.totals.min(axis=1, keepdims=True)))
        self.probabilities = w / w.sum(axis=1, keepdims=True)
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        pulled = np.arange(self.runs), feedback.action
        self.totals[pulled] += feedback.loss / self.probabilities[pulled]


def row(name, plain, fast):
    return name, short(plain), short(fast), short(plain / fast)


def interfaces():
    yield "work", "plain", "fast", "gain"
    fast = jit(PlainEXP3)
    job = {"horizon": 20_000, "adversary": "gap"}
    plain = per_round(PlainEXP3(), BANDIT, PLAIN_SEEDS, repeats=1, **job)
    yield row("`exp3 10 20000 256`, ns/round", plain, per_round(fast(), BANDIT, 256, **job))
    yield row("the same on two workers", plain, per_round(fast(), BANDIT, 256, workers=2, **job))
    yield row("the same as a `BatchAgent`", plain, per_round(ManyEXP3(), BANDIT, 256, **job))
    with tempfile.TemporaryDirectory() as build:
        if command := baseline_commands(build).get("C"):
            runs = (
                subprocess.check_output([*command, "exp3", "10", "20000", "256"]) for _ in range(3)
            )
            yield row("the same in C", plain, min(float(printed.split()[0]) for printed in runs))
    for name, game in {
        "100 rounds": {"horizon": 100},
        "1,000 rounds": {},
        "1,000 arms": {"n_arms": 1000},
    }.items():
        game = {"horizon": 1000} | game
        yield row(
            f"EXP3, {name}, ns/round",
            *(per_round(one(), BANDIT, 32, **game) for one in (PlainEXP3, fast)),
        )
    yield row(
        "EXP3 by hand, microseconds a round", by_hand(PlainEXP3(), BANDIT), by_hand(fast(), BANDIT)
    )
    yield row(
        "`check_agent`, s",
        *(seconds(lambda one=one: check_agent(one()), 1) for one in (PlainEXP3, fast)),
    )
    small = gym.make(BANDIT, n_arms=2, horizon=1000)
    searches = [
        seconds(lambda one=one: find_worst_case(one(), small), 1, warm=False)
        for one in (PlainEXP3, fast)
    ]
    yield row("`find_worst_case`, K=2, T=1,000, s", *searches)
    yield from adversaries()


def adversaries():
    for code, id in papers_adversaries.GAMES.items():
        pair = [one() if isinstance(one, type) else one for one in (code, jit(code))]
        agent, horizon, seeds = (
            (Uniform(), 1000, (2, 2)) if id == CONVEX else (EXP3(), HORIZON, (PLAIN_SEEDS, SEEDS))
        )
        times = [
            per_round(agent, id, count, repeats=2, horizon=horizon, adversary=one)
            for one, count in zip(pair, seeds, strict=True)
        ]
        yield row(f"{agent} against `{code.__name__}`, ns/round", *times)
    first = next(iter(papers_adversaries.GAMES))
    envs = [gym.make_vec(BANDIT, 64, adversary=one) for one in (first, jit(first))]
    yield row(
        "a vector env of 64 against the first, ns/step",
        *(1000 * stepping(env, 1001) for env in envs),
    )
