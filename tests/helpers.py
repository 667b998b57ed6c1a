"""What several test files share."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from bandit_agents import AGENTS, Agent
from bandit_arena import compare
from bandit_arena.experiments.homes import home_id
from bandit_envs import RegretWrapper, Table

ROOT = Path(__file__).parent.parent
IDS = (
    "AdversarialBandit-v0",
    "ExpertAdvice-v0",
    "ConvexBandit-v0",
    "TwoPointConvexBandit-v0",
    "OnlineConvex-v0",
    "SemiBandit-v0",
    "ContextualBandit-v0",
)
BANDIT, EXPERTS, CONVEX, TWO_POINT, GRADIENT, SEMI, CONTEXTUAL = IDS
SECOND_ARM_WINS = gym.make(BANDIT, adversary=Table([[1, 0]] * 60))
ARM_IDS = (BANDIT, EXPERTS, CONTEXTUAL)  # with one arm a round
CONVEX_IDS = (CONVEX, TWO_POINT, GRADIENT)


class Fixed(Agent):
    """Plays one action throughout."""

    def __init__(self, action):
        self.action = action

    def choose(self):
        return self.action


class Greedy(Agent):
    """The student's agent of the docs, with a little exploration."""

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        explore = self.rng.random() < 0.1
        return self.rng.integers(self.rules.n_arms) if explore else self.totals.argmin()

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss


def at_home(name, **keywords):
    """A reference agent, and the game that it was made for."""
    agent = AGENTS[name]()
    return agent, gym.make(home_id(agent), **keywords)


def steps(agent, env, seed=0):
    """The loop over env.step, yielding (action, observation, reward, info) after each round."""
    observation, _ = env.reset(seed=seed)
    agent.reset(env, seed=seed)
    done = False
    while not done:
        action = agent.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        agent.update(action, reward, observation)
        done = terminated or truncated
        yield action, observation, reward, info


def play(agent, env, seed=0, **regret):
    """Play an episode by hand, and return the RegretWrapper."""
    env = RegretWrapper(env, probabilities=lambda: agent.probabilities, **regret)
    for _ in steps(agent, env, seed):
        pass
    return env


def regrets(agent, env, seeds=100, **options):
    return compare({"it": agent}, env, seeds=seeds, **options).regret["it"]


def loss_table(adversary, seed=0, agent=None, **keywords):
    """Every arm's loss in every round, as ExpertAdvice-v0 reveals them."""
    env = gym.make(EXPERTS, adversary=adversary, **keywords)
    k = env.action_space.n
    return np.array([seen[k:-1] for _, seen, *_ in steps(agent or Fixed(0), env, seed)])


def error_of(values):
    return np.std(values, ddof=1, axis=0) / np.sqrt(len(values))


def run_python(*arguments, **options):
    """Run Python in a new process, and fail with its output if it does."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert process.poll() is None
        time.sleep(0.02)


KERNELS = """
    import sys
    import numpy as np
    from bandit_envs.engine import Program, Stage, kernel
    from callee import bump

    @kernel
    def add(t, x):
        x[0] += bump(t)

    x = np.zeros(2)
    Program([Stage(add, x)]).run(0, 3)
    print(x[0])
"""
CALLEE = """
    from bandit_envs.engine import kernel

    SIZE = {size}

    @kernel
    def bump(t):
        return SIZE {sign} t
"""


def script(folder, size=10, sign="+"):
    (folder / "caller.py").write_text(textwrap.dedent(KERNELS))
    (folder / "callee.py").write_text(textwrap.dedent(CALLEE.format(size=size, sign=sign)))
    return ["-B", folder / "caller.py"]
