"""Long work survives a kill, Ctrl-C and the loss of a worker."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import EXP3, UCB1
from bandit_arena import Results, compare
from bandit_envs import Table
from helpers import BANDIT, Greedy, run_python, wait_for

STUDENT = """
import os, time
from bandit_agents import Agent

class Slow(Agent):
    def start(self):
        with open("starts", "a") as log:
            print(os.getpid(), file=log)
        time.sleep(float(os.environ["PAUSE"]))

    def choose(self):
        return self.rng.integers(3)
"""
RUN = [
    "-m",
    "bandit_arena",
    "run",
    "-a",
    "EXP3",
    "-a",
    "student:Slow",
    "--horizon",
    "50",
    "--seeds",
    "24",
    "--workers",
    "1",
]


class Lab:
    """A folder with a student's agent in it, and processes that are ended with the test."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        (folder / "student.py").write_text(STUDENT)
        (folder / "starts").touch()

    def start(self, *arguments):
        environment = os.environ | {"PAUSE": "0.15", "PYTHONPATH": str(self.folder)}
        process = subprocess.Popen([sys.executable, *arguments], cwd=self.folder, env=environment)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def finish(self, out):
        run_python(*RUN, "--out", out, cwd=self.folder, env=os.environ | {"PAUSE": "0"})
        return self.curves(out)

    def curves(self, out):
        return {
            label: runs.curves
            for label, runs in Results.load(self.folder / out / "results.npz").runs.items()
        }

    def starts(self):
        return (self.folder / "starts").read_text().split()


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path, stack)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_undisturbed_numbers(name, lab):
    process = lab.start(*RUN, "--out", "cut")
    wait_for(lambda: len(lab.starts()) >= 6, process)
    process.send_signal(getattr(signal, name))
    assert process.wait() != 0
    resumed = lab.finish("cut")
    assert len(lab.starts()) <= 24 + 3  # the seed in progress, and a replay before and after
    np.testing.assert_equal(resumed, lab.finish("whole"))


@pytest.mark.slow
def test_dask_gives_the_local_numbers_though_a_worker_is_killed(lab):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    lab.start("-m", "dask", "scheduler", "--port", str(port), *quiet)
    workers = [
        lab.start("-m", "dask", "worker", address, "--nthreads", "1", "--no-nanny", *quiet)
        for _ in range(2)
    ]
    run = lab.start(*RUN, "--out", "cluster", "--scheduler", address)
    wait_for(lambda: len(lab.starts()) >= 4, run)
    pids = {str(worker.pid): worker for worker in workers}
    pids[lab.starts()[-1]].kill()
    assert run.wait(120) == 0
    assert set(lab.starts()) == set(pids)
    np.testing.assert_equal(lab.curves("cluster"), lab.finish("local"))


def test_a_folder_gains_agents_and_seeds(tmp_path):
    env = gym.make(BANDIT, horizon=30)
    compare([EXP3()], env, seeds=[2, 3], out=tmp_path)
    grown, fresh = (compare([EXP3(), Greedy()], env, seeds=6, out=out) for out in (tmp_path, None))
    np.testing.assert_equal(grown.regret, fresh.regret)


def test_another_experiment_or_changed_code_never_reuses_or_overwrites(tmp_path):
    class Edited(Greedy):
        def choose(self):
            return 0

    call = {
        "agents": {"mine": Greedy(), "theirs": EXP3()},
        "env": gym.make(BANDIT, adversary=Table(np.eye(3))),
        "seeds": 3,
    }
    compare(**call, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    changes = [
        ({"env": gym.make(BANDIT, adversary=Table(np.eye(3)[::-1]))}, "another experiment"),
        (
            {"env": gym.make(BANDIT, adversary=Table(np.eye(3)), max_episode_steps=2)},
            "another experiment",
        ),
        ({"kind": "dynamic"}, "another experiment"),
        ({"seeds": 2}, "another experiment"),
        ({"agents": {"mine": Greedy()}}, "another experiment"),
        ({"agents": {"mine": Edited(), "theirs": EXP3()}}, "of mine .* have changed"),
        ({"agents": {"mine": Greedy(), "theirs": EXP3(eta=1)}}, "of theirs .* have changed"),
        ({"agents": {"mine": Greedy(), "theirs": UCB1()}}, "of theirs .* have changed"),
    ]
    for change, message in changes:
        with pytest.raises(FileExistsError, match=message):
            compare(**call | change, out=tmp_path)
    with pytest.raises(FileExistsError, match="other files"):
        compare(**call, out=tmp_path / "pieces")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
