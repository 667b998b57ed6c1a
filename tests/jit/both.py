"""Runs some lines as an agent's `choose`, in Python and under `jit`."""

import collections
import hashlib
import importlib.util
import sys
import textwrap
import warnings

import numpy as np

from bandit_agents import Rules, jit

MODULE = """\
import bisect, copy, enum, functools, heapq, math, random, statistics, time
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field

import numpy as np
from scipy import optimize, special, stats

from bandit_agents import EXP3, Agent
from bandit_envs import Ball, Box, Simplex

{outside}

class Subject(Agent):
    def start(self):
        self.case = 0
        self.x = 2.5
        self.n = 7
        self.zero = 0
        self.a = np.array([0.3, -1.5, 2.0, 0.3, 0.0])
        self.p = np.array([0.1, 0.2, 0.0, 0.3, 0.4])
        self.k = np.array([3, 0, 2, 3, 1])
        self.m = np.array([[2.0, -1.0, 0.5], [0.0, 3.0, 1.0]])
        self.s = np.array([[4.0, 1.0], [1.0, 3.0]])
        self.items = [3.0, 1.0, 2.0, 1.0]
{start}

    def choose(self):
        x, n, zero, items, rng = self.x, self.n, self.zero, self.items, self.rng
        a, p, k, m, s = self.a, self.p, self.k, self.m, self.s
{body}
        return 0
"""


def module_from(text, folder):
    name = f"user_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    path = folder / f"{name}.py"
    path.write_text(text, "utf-8")
    spec = importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def pair(folder, body, outside="", start=""):
    """The plain agent and the compiled one, both reset."""
    text = MODULE.format(
        outside=textwrap.dedent(outside),
        start=textwrap.indent(textwrap.dedent(start), " " * 8),
        body=textwrap.indent(textwrap.dedent(body), " " * 8),
    )
    # A module each, so that neither sees what the other does to its globals.
    agents = module_from(text, folder).Subject(), jit(module_from(text + "\n", folder).Subject)()
    for agent in agents:
        agent.reset(Rules(n_arms=2), seed=3)
    return agents


def act_quietly(agent):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        agent.act()


def plain(value):
    """What must agree: the structure, the dtypes of arrays, and the numbers."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, plain(value.ravel().tolist())
    if isinstance(value, dict):
        return type(value).__name__, plain(list(value.items()))
    if isinstance(value, set):
        return plain(sorted(value))
    if isinstance(value, list | tuple | collections.deque | range):
        return isinstance(value, tuple), [plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.11g}") if abs(value) > 1e-14 else 0.0 if value == value else "nan"
    if hasattr(value, "name") or not hasattr(value, "__dict__"):
        return getattr(value, "name", value)
    return type(value).__name__, plain(dict(sorted(vars(value).items())))


def disagreements(folder, expressions, **parts):
    """Each expression that jit gets wrong, with Python's value and its own."""
    lines = [line.strip() for line in expressions.strip().splitlines()]
    body = "\n".join(f"self.result{i} = {line}" for i, line in enumerate(lines))
    agents = pair(folder, body, **parts)
    for agent in agents:
        act_quietly(agent)
    results = [[plain(getattr(one, f"result{i}")) for one in agents] for i in range(len(lines))]
    return [(line, *both) for line, both in zip(lines, results, strict=True) if both[0] != both[1]]
