"""Reading files, and playing the mixers on data."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from timing import EXPERTS, GRADIENT, seconds, short

import bandit_agents as ba
from bandit_arena import compare, replay
from bandit_envs import Forecasts, Portfolio, Table
from bandit_envs.data.reading import MAX_CELLS

RNG = np.random.default_rng(0)
CAP = 5 * 2**30  # bytes of private memory, for the largest tables
MEASURE = """
import re, resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
from bandit_envs import Table

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

Table.read(sys.argv[1], missing="asleep")  # the libraries load
before = peak()
start = time.perf_counter()
Table.read(sys.argv[2], missing="asleep")
print(peak() - before, time.perf_counter() - start)
"""


def in_new_process(small, path):
    """(the growth of peak memory in bytes, seconds)."""
    command = [sys.executable, "-c", MEASURE.format(cap=CAP), small, path]
    return map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())


def reading():
    yield "CSV of 100,000 x 30", "MB", "seconds", "over `read_csv`", "peak memory over size"
    frame = pd.DataFrame(RNG.random((100_000, 30))).add_prefix("arm")
    hours = pd.date_range("2000", periods=len(frame), freq="h", name="date")
    forms = {
        "17 digits": (frame, {}),
        "4 digits": (frame.round(4), {}),
        "2 digits": (frame.round(2), {}),
        "clicks, 0 or 1": ((frame < 0.1).astype(int), {}),
        "with dates": (frame.round(4).set_index(hours).reset_index(), {}),
        "decimal commas": (frame.round(4), {"sep": ";", "decimal": ","}),
        "5% empty": (frame.round(4).mask(RNG.random(frame.shape) < 0.05), {}),
        "with a footer": (frame.round(4), {"low_memory": False}),
    }
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.csv")
        path = Path(folder, "large.csv")
        forms["with dates"][0][:1000].to_csv(small, index=False)
        for name, (table, options) in forms.items():
            table.to_csv(
                path, index=False, sep=options.get("sep", ","), decimal=options.get("decimal", ".")
            )
            if "footer" in name:
                path.write_text(path.read_text() + "\nSource: invented\n")
            ours = seconds(lambda: Table.read(path, missing="asleep"))
            theirs = seconds(functools.partial(pd.read_csv, path, **options))
            grown, _ = in_new_process(small, path)
            size = path.stat().st_size
            ratios = f"{ours / theirs:.1f}", f"{grown / size:.1f}"
            yield name, short(size / 1e6), short(ours), *ratios
        for name, footer in {"": "", ", with a footer": "\nSource: invented\n"}.items():
            block = frame.iloc[:, :25].round(7)
            body = block.to_csv(index=False, header=False)
            with path.open("w") as file:
                file.write(",".join(block) + "\n")
                file.writelines([body] * (MAX_CELLS // block.size - 1) + [footer])
            grown, time = in_new_process(small, path)
            size = path.stat().st_size
            yield (
                f"near both limits{name}",
                short(size / 1e6),
                short(time),
                "-",
                f"{grown / size:.1f}",
            )


def mixers():
    yield "microseconds a round", "`compare`, 1 seed", "`compare`, 100 seeds", "`replay`"
    truth = RNG.normal(size=20_000)
    said = truth[:, None] + RNG.normal(size=(20_000, 30))
    forecasts = Forecasts(said, truth)
    asleep = Forecasts(
        np.where(RNG.random(said.shape) < 0.2, np.nan, said), truth, missing="asleep"
    )
    market = Portfolio(np.exp(RNG.normal(0, 0.02, said.shape)))
    cases = [
        (agent, GRADIENT, forecasts) for agent in (ba.MLPoly(), ba.TrackingMLPoly(), ba.AdaGrad())
    ]
    cases.append((ba.OnlineNewtonStep(tuning="portfolio"), GRADIENT, market))
    cases += [(ba.MLPoly(), id, asleep) for id in (GRADIENT, EXPERTS)]
    for agent, id, data in cases:
        env = gym.make(id, adversary=data)
        jobs = [
            lambda agent=agent, env=env: compare([agent], env, seeds=1, workers=1),
            lambda agent=agent, env=env: compare([agent], env, seeds=100, workers=1),
            lambda agent=agent, env=env: replay(agent, env),
        ]
        yield (
            f"`{agent}`, `{id}`, {data}",
            *(short(seconds(job) / data.rounds * 1e6) for job in jobs),
        )
