"""What users wait for besides the kernels, and how that grows with the job."""

import shutil
import tempfile
import tracemalloc
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from own_code import ManyEXP3, PlainEXP3
from timing import BANDIT, CONTEXTUAL, EXPERTS, GRADIENT, SEMI, seconds, short

from bandit_agents import EG, EXP3, EXP4, OGD, OSMD, MLPoly, ThompsonSampling, jit
from bandit_arena import check_agent, compare, find_worst_case, grade, replay, self_play, sweep
from bandit_envs import Forecasts, RegretWrapper, Supervised, Table

PLAIN_EXP3 = Path(__file__).parent.parent / "examples" / "plain_exp3.py"


def certified_curve(loss, domain, dim):
    rng = np.random.default_rng(dim)
    scales = np.geomspace(1, 100, dim)
    features = rng.normal(size=(1000, dim)) * scales
    labels = features @ (rng.normal(size=dim) / scales / dim**0.5) + rng.normal(size=1000)
    data = Supervised(features, labels if loss == "square" else labels > 0, loss)
    env = gym.make(GRADIENT, adversary=data, domain=domain)
    assert compare([OGD()], env, seeds=1).runs["OGD"].certified


def forecasts(rows):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=rows)
    return Forecasts(truth[:, None] + rng.normal(size=(rows, 10)), truth)


def waits():
    yield "work", "seconds"
    yield "`check_agent` on a plain EXP3", short(seconds(lambda: check_agent(PlainEXP3()), 2))
    certified_curve("square", "ball", 2)
    for case in [("square", "ball", 30), ("square", "ball", 300), ("logistic", "ball", 300)]:
        took = seconds(lambda case=case: certified_curve(*case), 1, warm=False)
        yield "a certified curve: {} loss on the {}, d = {}".format(*case), short(took)
    for rows in (10**4, 10**6):
        env = RegretWrapper(gym.make(EXPERTS, adversary=forecasts(rows), horizon=100))
        yield f"`reset` on {rows:,} rows of forecasts, T = 100", short(seconds(env.reset, 20))


def long_waits():
    yield "work", "seconds"
    took = seconds(lambda: certified_curve("logistic", "box", 300), 1, warm=False)
    yield "a certified curve: logistic loss on the box, d = 300", short(took)
    env = gym.make(BANDIT, horizon=10_000)
    took = seconds(lambda: find_worst_case(ThompsonSampling(), env), 1, warm=False)
    yield "`find_worst_case(ThompsonSampling())`, K = 10, T = 10,000", short(took)
    with tempfile.TemporaryDirectory() as folder:
        for student in range(30):
            shutil.copy(PLAIN_EXP3, Path(folder, f"{student}.py"))
        yield "`grade` on 30 plain EXP3s", short(seconds(lambda: grade(folder), 1, warm=False))


def playing(agent, id, seeds=32, checkpoints=None, **game):
    env = gym.make(id, **game)
    return lambda: compare([agent], env, seeds=seeds, checkpoints=checkpoints, workers=1)


def deciding(n):
    agent = EXP3()
    agent.reset(gym.make(BANDIT), seed=0)
    for decision in [agent.decide() for _ in range(n)]:
        agent.update(decision, -1.0)


def reading(rows, folder):
    path = Path(folder, f"{rows}.csv")
    table = pd.DataFrame(np.random.default_rng(0).random((rows, 10)).round(4)).add_prefix("arm ")
    table.to_csv(path, index=False)
    return lambda: Table.read(path)


def replaying(rows):
    env = gym.make(GRADIENT, adversary=forecasts(rows))
    return lambda: replay(MLPoly(), env)


def sweeping(values):
    over = {"eta": np.geomspace(0.01, 1, values), "gamma": [0, 0.01, 0.1]}
    return lambda: sweep([EXP3()], BANDIT, over, seeds=32, workers=1)


def growth():
    """Memory is the peak of what Python and NumPy allocate during the call."""
    yield "ten times the", "seconds before", "time grows by", "memory grows by"
    fast = jit(PlainEXP3)()
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "seeds": lambda n: playing(EXP3(), BANDIT, seeds=1000 * n),
            "checkpoints": lambda n: playing(EG(), EXPERTS, 32, 3000 * n, horizon=30_000),
            "arms, with sets": lambda n: playing(OSMD(), SEMI, n_arms=30 * n),
            "arms, with advice": lambda n: playing(EXP4(), CONTEXTUAL, n_arms=30 * n),
            "delay": lambda n: playing(EXP3(), BANDIT, delay=700 * n, horizon=30_000),
            "arms, under `@jit`": lambda n: playing(fast, BANDIT, n_arms=30 * n),
            "seeds of a `BatchAgent`": lambda n: playing(ManyEXP3(), BANDIT, seeds=256 * n),
            "rounds of a plain agent": lambda n: playing(PlainEXP3(), BANDIT, 2, horizon=700 * n),
            "rounds of self-play": lambda n: (
                lambda: self_play(EXP3(), EXP3(), "shapley", horizon=7000 * n, seeds=32, workers=1)
            ),
            "settings of a sweep": lambda n: sweeping(4 * n),
            "rows of `replay`": lambda n: replaying(3000 * n),
            "rows of a CSV": lambda n: reading(30_000 * n, folder),
            "open decisions": lambda n: lambda: deciding(2000 * n),
        }
        for name, job in jobs.items():
            (time, memory), (more_time, more_memory) = (cost_of(job(n)) for n in (1, 10))
            yield name, short(time), f"{more_time / time:.1f}", f"{more_memory / memory:.1f}"


def cost_of(work):
    took = seconds(work, 2)
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return took, peak
