"""The rooms of docs/architecture.md, and the names that saved specs rely on."""

import ast
import graphlib
import json
import re
from collections import Counter

import gymnasium as gym
import pytest

from helpers import ROOT

PACKAGES = [ROOT / "bandit_envs", ROOT / "agents" / "bandit_agents", ROOT / "bandit_arena"]
SOURCES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in package.rglob("*.py")
}
ENVS = """arrays checks lazy text registry inspection engine isolation core feedback rules data
translation adversaries game regret rendering envs wrappers repeated regret.wrappers history vector
sb3"""
ARENA = "output runner experiments sb3 cli"
ROOMS = [  # each may import only those before it
    *(f"bandit_envs.{name}" for name in ENVS.split()),
    "bandit_envs",
    "bandit_agents",
    *(f"bandit_arena.{name}" for name in ARENA.split()),
    "bandit_arena",
]


def imports_of(path):
    """Every first-party module that a file names: in functions and for type checking too."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                found.add(module if module in SOURCES else node.module)
    return found & SOURCES.keys()


IMPORTS = {module: imports_of(path) for module, path in SOURCES.items()}


def rank(module):
    return ROOMS.index(
        max((room for room in ROOMS if f"{module}.".startswith(f"{room}.")), key=len)
    )


def test_no_modules_import_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert set(order) == set(SOURCES)


def test_no_import_goes_against_the_direction():
    assert [(a, b) for a, imported in IMPORTS.items() for b in imported if rank(b) > rank(a)] == []


def test_no_package_has_more_than_ten_loose_modules():
    assert max(Counter(path.parent for path in SOURCES.values()).values()) <= 10


def test_numba_is_used_through_its_public_modules():
    sources = "".join(path.read_text("utf-8") for path in SOURCES.values())
    assert set(re.findall(r"(?:from|import) numba\.(\w+)", sources)) == {
        "extending",
        "experimental",
    }


@pytest.mark.parametrize(
    "saved", json.loads((ROOT / "tests" / "fixtures" / "specs-0.1.0.json").read_text())
)
def test_a_spec_saved_by_the_first_release_makes_the_same_game(saved):
    env = gym.make(gym.envs.registration.EnvSpec.from_json(saved["spec"]))
    env.reset(seed=3)
    assert env.step(saved["action"])[0].tolist() == saved["observation"]
