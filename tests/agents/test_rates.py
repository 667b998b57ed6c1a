"""Every reference agent's rates can be set or multiplied."""

import inspect
import math

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_agents import AGENTS, Rules
from helpers import BANDIT, at_home, regrets

RATED = [name for name, kind in AGENTS.items() if "eta_scale" in inspect.signature(kind).parameters]
SET = [name for name in RATED if "eta" in inspect.signature(AGENTS[name]).parameters]


def game_for(name):
    keywords = {"adversary": "quadratic"} if name in ("OnlineNewtonStep", "HazanLevy") else {}
    return at_home(name, horizon=400, **keywords)[1]


def test_only_agents_without_a_rate_lack_the_multiplier():
    assert set(AGENTS) - set(RATED) == {
        *("MLPoly", "TrackingMLPoly", "RegretMatching", "FollowTheLeader"),
        *("UCB1", "ThompsonSampling", "EpsilonGreedy", "Uniform"),
    }


@pytest.mark.parametrize("name", RATED)
@pytest.mark.slow
def test_a_multiplier_changes_the_play_and_gives_up_the_bound(name):
    env = game_for(name)
    scaled = AGENTS[name](eta_scale=0.3)
    assert not np.array_equal(regrets(scaled, env, 4), regrets(AGENTS[name](), env, 4))
    assert scaled.regret_bound(env.unwrapped.rules) is None


@pytest.mark.parametrize("name", SET)
@pytest.mark.slow
def test_the_multiplier_multiplies(name):
    env = game_for(name)
    scaled = regrets(AGENTS[name](eta=0.02, eta_scale=4), env, 4)
    assert scaled == pytest.approx(regrets(AGENTS[name](eta=0.08), env, 4))


@pytest.mark.parametrize(
    ("agent", "first"),
    [
        # The loss counts as 1 / (1/2 + 1/2).
        (ba.EXP3IX(eta=2, gamma=0.5), 1 / (1 + math.exp(2))),
        # Both arms gain beta / p alike, so they stay level.
        (ba.EXP3P(eta=2, gamma=0.5, beta=0.1), 0.5),
    ],
    ids=str,
)
def test_given_rates_make_the_step_of_a_hand_calculation(agent, first):
    agent.reset(Rules(n_arms=2, horizon=100))
    agent.update(action=0, reward=-1.0)
    assert agent.probabilities[0] == pytest.approx(first)


def test_exp3p_mixes_in_the_given_exploration():
    """Arm 0 gains 1 / (1/2) more than arm 1, and half of the play is uniform."""
    agent = ba.EXP3P(eta=1, gamma=0.5, beta=0.1)
    agent.reset(Rules(n_arms=2, horizon=100))
    agent.update(action=0, reward=0.0)
    assert agent.probabilities[0] == pytest.approx(0.25 + 0.5 / (1 + math.exp(-2)))


def test_the_papers_rates_given_by_hand_play_as_the_defaults_do():
    env = gym.make(BANDIT, horizon=500)
    for given in (ba.TsallisINF(eta=4), ba.UCB1(exploration=2)):
        assert regrets(given, env, 4).tolist() == regrets(type(given)(), env, 4).tolist()
    assert regrets(ba.UCB1(exploration=0.1), env, 4).tolist() != regrets(ba.UCB1(), env, 4).tolist()


@pytest.mark.parametrize("scale", [0, -1, math.nan, "2"])
def test_a_bad_multiplier_is_refused(scale):
    with pytest.raises((TypeError, ValueError), match="eta_scale"):
        ba.EXP3(eta_scale=scale)
