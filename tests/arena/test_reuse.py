"""Stored results are reused only if they still hold, and nothing of a user's is overwritten."""

import dataclasses
import os
import sys
import sysconfig
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

import bandit_agents as ba
from bandit_arena import Results, compare
from bandit_envs import Table
from helpers import BANDIT, Fixed, Greedy, run_python, script

SHORT = gym.make(BANDIT, horizon=10)


@dataclasses.dataclass(slots=True)
class Config:
    rate: float


def network(value):
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(layer.weight, value)
    return layer


HELD = {
    "slots": Config,
    "scikit-learn": lambda value: DecisionTreeRegressor().fit([[0], [1]], [0, value]),
    "sparse": lambda value: sparse.csr_array([[0, value]]),
    "column name": lambda value: pd.DataFrame({value: [0.0]}),
    "masked": lambda value: np.ma.array([1, 1], mask=[0, value == 1]),
    "torch": network,
    "dtype": lambda value: np.zeros(2, np.int64 if value == 1 else np.float64),
    "sharing": lambda value: [(a := [0]), (b := [1]), a if value == 1 else b],
    "closure": lambda value: lambda: value,
}


class Holding(Greedy):
    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize("sort", HELD)
@pytest.mark.slow
def test_a_change_to_anything_that_an_agent_holds_is_refused(sort, tmp_path):
    def run(value):
        return compare({"mine": Holding(HELD[sort](value))}, SHORT, seeds=3, out=tmp_path)

    assert (run(1).reused, run(1).reused) == (0, 3)
    assert "Reused 3 of 3 runs" in str(run(1))
    with pytest.raises(FileExistsError, match=r"of mine .* have changed"):
        run(2)


def test_a_change_to_a_file_that_the_agent_reads_is_refused_and_the_cure_works(tmp_path):
    class Reading(ba.Agent):
        def choose(self):
            return int((tmp_path / "arm").read_text())

    def run(arm):
        (tmp_path / "arm").write_text(str(arm))
        results = compare([Reading()], SHORT, seeds=3, out=tmp_path / "out")
        results.report(tmp_path / "out")
        return results.regret["Reading"].tolist()

    run(0)
    with pytest.raises(FileExistsError, match=r"no longer repeats") as refusal:
        run(1)
    for piece in Path(str(refusal.value).split("delete ")[1].split(" to play")[0]).iterdir():
        piece.unlink()
    assert run(1) == compare({"it": Fixed(1)}, SHORT, seeds=3).regret["it"].tolist()


def test_a_changed_wrapper_is_another_experiment(tmp_path):
    class Shifted(gym.ActionWrapper):
        def action(self, action):
            return action + self._by

    env = Shifted(SHORT)
    env._by = 1
    compare([Fixed(0)], env, seeds=1, out=tmp_path)
    env._by = 2
    with pytest.raises(FileExistsError, match=r"another experiment"):
        compare([Fixed(0)], env, seeds=1, out=tmp_path)


def test_a_folder_in_use_is_refused(tmp_path):
    rival = "import bandit_arena, bandit_agents as b; bandit_arena.compare"
    rival += f"([b.EXP3()], {BANDIT!r}, seeds=1, out={str(tmp_path)!r})"

    class Interrupted(Fixed):
        def choose(self):
            run_python("-c", rival)

    with pytest.raises(AssertionError, match=r"Another command is writing"):
        compare([Interrupted(0)], SHORT, seeds=1, out=tmp_path)


def test_a_piece_that_other_code_made_is_never_used(tmp_path):
    for arm in (0, 1):
        compare({"mine": Fixed(arm)}, SHORT, seeds=[arm], out=tmp_path / str(arm))
    (stray,), (own,) = (list((tmp_path / arm).rglob("*.npz")) for arm in "10")
    stray.rename(own.with_name(stray.name))
    with pytest.raises(FileExistsError, match=r"have changed"):
        compare({"mine": Fixed(0)}, SHORT, seeds=2, out=tmp_path / "0")


@pytest.mark.parametrize(("pattern", "reused"), [("experiment.json", 4), ("pieces/*/*.npz", 0)])
def test_a_damaged_file_is_named_and_the_cure_works(pattern, reused, tmp_path):
    compare([ba.EXP3()], SHORT, seeds=4, out=tmp_path)
    (path,) = tmp_path.glob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(ValueError, match=f"(?s){path.name} is damaged.*Delete that file"):
        compare([ba.EXP3()], SHORT, seeds=4, out=tmp_path)
    path.unlink()
    assert compare([ba.EXP3()], SHORT, seeds=4, out=tmp_path).reused == reused


def test_a_report_of_other_data_or_code_is_never_overwritten(tmp_path):
    def results(table, arm, seeds=2):
        env = gym.make(BANDIT, adversary=Table(table))
        return compare({"mine": Fixed(arm)}, env, seeds=seeds)

    results([[0, 1], [0, 1]], 0).report(tmp_path)
    results([[0, 1], [0, 1]], 0, seeds=3).report(tmp_path)
    for other in (results([[1, 0], [0, 1]], 0, 3), results([[0, 1], [0, 1]], 1, 3)):
        with pytest.raises(FileExistsError, match=r"another experiment"):
            other.report(tmp_path)
    assert Results.load(tmp_path / "results.npz").runs["mine"].total_loss.tolist() == [0, 0, 0]


@pytest.mark.parametrize("name", ["summary.csv", "regret.png", "report.html"])
def test_a_report_never_overwrites_a_users_own_file(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        compare([ba.EXP3()], SHORT, seeds=2).report(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


USING_NUMPY = """
import numpy as np
from bandit_agents import Agent
from bandit_arena import compare

class Mine(Agent):
    def choose(self):
        return np.random.default_rng(self.rng.integers(9)).integers(2)

class Wrong(Agent):
    def choose(self):
        return np.linalg.inv(np.zeros((1, 1)))

for _ in range(2):
    results = compare([Mine(), Wrong()], "AdversarialBandit-v0", seeds=2, out="out")
print(np.__file__, results.reused, results.failures["Wrong"])
"""


@pytest.mark.parametrize("folder", [".local/lib/site-packages", "installed-with-target"])
@pytest.mark.slow
def test_libraries_are_recognised_wherever_they_are_installed(folder, tmp_path):
    libraries = tmp_path / folder
    libraries.mkdir(parents=True)
    for path in Path(sysconfig.get_path("purelib")).glob("numpy*"):
        (libraries / path.name).symlink_to(path)
    (tmp_path / "mine.py").write_text(USING_NUMPY)
    path = os.pathsep.join(filter(None, [str(libraries), os.environ.get("PYTHONPATH")]))
    printed = run_python("mine.py", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert printed.startswith(f"{libraries}/numpy/__init__.py 2 ")
    assert "(mine.py, line 12)" in printed


def test_a_damaged_compile_cache_is_compiled_again(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run_python(*script(tmp_path), env=environment)
    for path in tmp_path.glob("cache/**/*.nbc"):
        whole = path.read_bytes()
        start = whole.index(b"\x7fELF") + 64 if sys.platform == "linux" else len(whole) // 2
        path.write_bytes(whole[:start] + bytes(512) + whole[start + 512 :])
    assert float(run_python(*script(tmp_path), env=environment)) == 33
