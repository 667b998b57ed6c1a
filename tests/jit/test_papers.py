"""Agents and adversaries that were written with no thought of a compiler, and never changed."""

import runpy

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import EXP3, Uniform, jit
from bandit_arena import check_agent, compare
from helpers import BANDIT, CONVEX, EXPERTS, ROOT, run_python
from papers import adversaries, agents

EXAMPLES = {"PlainEG": EXPERTS, "PlainEXP3": BANDIT, "PlainBGD": CONVEX}


def example_file(name):
    return ROOT / "examples" / f"plain_{name.removeprefix('Plain').lower()}.py"


def example(name):
    return runpy.run_path(str(example_file(name)))[name]


def assert_agree(plain, compiled):
    (plain,), (compiled,) = plain.runs.values(), compiled.runs.values()
    assert plain.curves.std() > 0
    np.testing.assert_allclose(compiled.curves, plain.curves, rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        compiled.probabilities.ravel(), plain.probabilities.ravel(), atol=1e-6
    )


def test_a_quick_run_compiles_an_agent_too():
    test_an_agent_plays_500_rounds_alike_with_and_without_jit(agents.SlidingWindowUCB)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", [*agents.GAMES, *EXAMPLES], ids=lambda one: getattr(one, "__name__", one)
)
def test_an_agent_plays_500_rounds_alike_with_and_without_jit(kind):
    env = gym.make((agents.GAMES | EXAMPLES)[kind], horizon=500)
    kind = example(kind) if kind in EXAMPLES else kind
    assert_agree(compare([kind()], env, seeds=3), compare([jit(kind)()], env, seeds=3))


@pytest.mark.slow
@pytest.mark.parametrize("code", adversaries.GAMES, ids=lambda code: code.__name__)
def test_an_adversary_deals_500_rounds_alike_with_and_without_jit(code):
    id = adversaries.GAMES[code]

    def played(code):
        env = gym.make(id, horizon=500, adversary=code() if isinstance(code, type) else code)
        return compare([Uniform() if id == CONVEX else EXP3()], env, seeds=1 if id == CONVEX else 3)

    assert_agree(played(code), played(jit(code)))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_and_passes_the_checker(name):
    assert name in run_python(example_file(name))
    assert check_agent(jit(example(name))())
