"""A user's random numbers follow from the run's seed, or the call is refused."""

import copy
import functools
import os
import random
import time

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy import stats

import bandit_agents as ba
from bandit_arena import compare
from bandit_envs import Table
from helpers import BANDIT, EXPERTS, SECOND_ARM_WINS, Fixed, error_of, play, regrets

GENERATORS = {
    "default_rng": lambda: np.random.default_rng().random,
    "seeded": lambda: np.random.default_rng(7).random,
    "RandomState": lambda: np.random.RandomState(7).rand,
    "Random": lambda: random.Random(7).random,
    "SystemRandom": lambda: random.SystemRandom().random,
    "torch": lambda: functools.partial(torch.rand, (), generator=torch.Generator()),
    "scipy": lambda: stats.uniform().rvs,
    "global numpy": lambda: lambda: np.random.rand(),  # noqa: NPY002
    "global random": lambda: lambda: random.random(),
    "made anew": lambda: lambda: np.random.default_rng().random(),
    "global torch": lambda: lambda: torch.rand(()),
}


class Coin(ba.Agent):
    """Plays at random, from a generator that it keeps deep inside."""

    def __init__(self, draw):
        self.tools = {"deep": [draw]}

    def choose(self):
        return int(self.tools["deep"][0]() < 0.5)


class CoinAdversary:
    def __init__(self, draw):
        self.draw = draw

    def __call__(self, t, rng):
        return [float(self.draw() < 0.5), 0]


def is_binomial(regret):
    """Whether these look like independent counts of heads in 60 flips."""
    return abs(regret.mean() - 30) < 4 * np.sqrt(15 / len(regret)) and 2.5 < regret.std() < 5.5


@pytest.mark.parametrize("sort", GENERATORS)
def test_an_agents_own_generator_gives_independent_runs_fixed_by_their_seeds(sort):
    regret = regrets(Coin(GENERATORS[sort]()), SECOND_ARM_WINS, 50)
    assert is_binomial(regret)
    assert regrets(Coin(GENERATORS[sort]()), SECOND_ARM_WINS, [49, 7]).tolist() == [
        regret[49],
        regret[7],
    ]


@pytest.mark.parametrize("sort", GENERATORS)
def test_an_adversarys_own_generator_does_so_too_in_every_interface(sort):
    game = {"n_arms": 2, "horizon": 60, "adversary": CoinAdversary(GENERATORS[sort]())}
    regret = regrets(Fixed(0), gym.make(BANDIT, **game), 50)
    assert is_binomial(regret)
    assert play(Fixed(0), gym.make(BANDIT, **game), seed=4).regret == regret[4]
    envs = gym.make_vec(BANDIT, 3, **game)
    envs.reset(seed=0)
    assert (-sum(envs.step([0, 0, 0])[1] for _ in range(60))).tolist() == regret[:3].tolist()


def test_the_callers_global_generators_are_left_as_they_were():
    def upcoming():
        return np.random.get_state()[1:3], random.getstate(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = copy.deepcopy(upcoming())
    env = gym.make(BANDIT, n_arms=2, horizon=9, adversary=CoinAdversary(GENERATORS["scipy"]()))
    compare({sort: Coin(make()) for sort, make in GENERATORS.items()}, env, seeds=2)
    np.testing.assert_equal(upcoming(), before)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: np.random.default_rng(0).random, "fixed seed"),
        (lambda: random.Random(0).random, "fixed seed"),
        (lambda: np.random.seed(0) or (lambda: np.random.rand()), "fixed seed"),  # noqa: NPY002
        (lambda: torch.manual_seed(0) and (lambda: torch.rand(())), "fixed seed"),
        (lambda: lambda: os.urandom(1)[0] / 256, "played twice"),
        (lambda: random.Random(time.time_ns()).random, "played twice"),
    ],
)
def test_randomness_that_ignores_the_seed_is_refused_with_the_cure(make, message):
    class Late(Coin):
        def start(self):
            self.tools = {"deep": [make()]}

    with pytest.raises(ValueError, match=f"{message}.*rng"):
        regrets(Late(None), SECOND_ARM_WINS, 5)


def test_a_generator_seeded_from_the_given_one_or_no_longer_drawn_from_is_accepted():
    class Derived(Coin):
        def start(self):
            self.tools = {"deep": [random.Random(int(self.rng.integers(2**32))).random]}
            self.once = np.random.default_rng(0)
            self.features = self.once.normal(size=3)

    regret = regrets(Derived(None), SECOND_ARM_WINS, 50)
    assert is_binomial(regret)
    assert play(Derived(None), SECOND_ARM_WINS, seed=3).regret == regret[3]


def test_an_inner_agent_with_a_fixed_seed_is_refused_and_the_cure_works():
    class Outer(ba.Agent):
        def __init__(self, seed):
            self.seed = seed

        def start(self):
            self.inner = ba.Uniform()
            self.inner.reset(self.rules, seed=self.seed(self.rng))

        def choose(self):
            return self.inner.act()

    with pytest.raises(ValueError, match=r"int\(self.rng.integers\(2\*\*32\)\)"):
        regrets(Outer(lambda rng: 0), SECOND_ARM_WINS, 3)
    for seed in (lambda rng: int(rng.integers(2**32)), lambda rng: None):
        assert is_binomial(regrets(Outer(seed), SECOND_ARM_WINS, 50))


def test_two_identical_random_agents_are_seldom_told_apart():
    env = gym.make(EXPERTS, adversary=Table(np.random.default_rng(0).random((30, 2))))
    mine, uniform = regrets(Coin(GENERATORS["default_rng"]()), env), regrets(ba.Uniform(), env)
    assert abs((mine - uniform).mean()) < 4 * error_of(mine - uniform)
