"""The agents for repeated games, and swap regret."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import Results, compare
from bandit_envs import RegretWrapper, Table
from helpers import BANDIT, CONTEXTUAL, CONVEX, EXPERTS, SEMI, play, regrets, steps

ALTERNATING = gym.make(EXPERTS, adversary=Table([[1, 0], [0, 1]] * 5000))
HOSTILE = ["ftl-killer", "ucb-killer", "punish-last", "alternating", "switching", "coin-flips"]


def test_optimism_is_safe_by_default_and_not_at_the_rate_of_self_play():
    bold, safe = (
        regrets(agent, ALTERNATING, 1, kind="mixture").item()
        for agent in (ba.OptimisticEG(eta=0.5), ba.OptimisticEG())
    )
    # The loser's weights are 1 / (1 + e^-1) and 1 / (1 + e^-1/2), after the first round's 1/2.
    assert bold == pytest.approx(0.5 + 5000 / (1 + np.exp(-1)) + 4999 / (1 + np.exp(-0.5)) - 5000)
    assert safe <= 2 * np.sqrt(10_000 * np.log(2))


@pytest.mark.parametrize("adversary", HOSTILE)
@pytest.mark.parametrize(
    ("agent", "kind", "bound"),
    [
        (ba.OptimisticEG(), "mixture", 2 * np.sqrt(2000 * np.log(4))),
        (ba.OptimisticEG(eta=0.03), "mixture", np.log(4) / 0.03 + 30),
        (ba.RegretMatching(), "mixture", np.sqrt(8000)),
        (ba.RegretMatching(plus=False), "mixture", np.sqrt(8000)),
        (ba.BlumMansour(), "swap", 2 * np.sqrt(8000 * np.log(4))),
        (ba.BlumMansour(anytime=True), "swap", 2 * np.sqrt(8000 * np.log(4))),
    ],
    ids=str,
)
def test_each_bound_holds_in_every_run(agent, kind, bound, adversary):
    env = gym.make(EXPERTS, n_arms=4, horizon=2000, adversary=adversary)
    (runs,) = compare([agent], env, seeds=32, kind=kind).runs.values()
    assert runs.bound.value == pytest.approx(bound)
    assert runs.curves[:, -1].max() <= bound


@pytest.mark.parametrize("offset", [0, 1e9])
def test_swap_regret_is_the_best_of_all_maps_from_arms_to_arms(offset):
    table = np.random.default_rng(0).integers(8, size=(40, 3)) / 8
    env = gym.make(BANDIT, adversary=Table(table + offset))
    agent = ba.EXP3(eta=0.5)
    p = np.array([np.full(3, 1 / 3), *(agent.probabilities for _ in steps(agent, env))])[:-1]
    least = min((p * table[:, list(swap)]).sum() for swap in product(range(3), repeat=3))
    expected = (p * table).sum() - least
    assert play(agent, env, kind="swap").regret == pytest.approx(expected, abs=1e-12)
    assert regrets(agent, env, 9, kind="swap")[0] == pytest.approx(expected, abs=1e-12)
    assert expected > regrets(agent, env, 1, kind="mixture").item() + 0.1


def test_no_external_regret_leaves_swap_regret_that_blum_mansour_avoids(tmp_path):
    thirds = [[0, 1, 0.4]] * 3000 + [[1, 0, 0.4]] * 3000 + [[0, 1, 1]] * 3000
    env = gym.make(EXPERTS, adversary=Table(thirds))
    results = compare([ba.EG(), ba.BlumMansour()], env, seeds=1, kind="swap")
    assert results.runs["EG"].bound is None
    assert results.regret["EG"] > results.runs["BlumMansour"].bound.value
    assert results.regret["BlumMansour"] < results.runs["BlumMansour"].bound.value
    results.save(tmp_path / "swap.npz")
    assert str(Results.load(tmp_path / "swap.npz").kind) == "swap regret"


def test_blum_mansour_survives_weights_that_underflow():
    env = gym.make(EXPERTS, n_arms=12, horizon=300, adversary="switching")
    agent = ba.BlumMansour(eta=1e6)
    for _ in steps(agent, env):
        assert agent.probabilities.min() >= 0
        assert agent.probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("agent", "id", "message"),
    [
        (ba.ThompsonSampling(), BANDIT, "Swap regret needs a distribution"),
        (ba.EXP4(), CONTEXTUAL, "not defined against experts"),
        (ba.OSMD(), SEMI, "not defined for sets"),
        (ba.BGD(), CONVEX, "arms only"),
        (ba.BestResponse(), EXPERTS, "only in self_play"),
    ],
)
def test_swap_regret_is_refused_where_it_has_no_meaning(agent, id, message):
    with pytest.raises(ValueError, match=message):
        compare([agent], id, seeds=1, kind="swap")


def test_what_is_too_large_or_lacks_a_distribution_is_refused_at_once():
    with pytest.raises(ValueError, match="limit is 1,000"):
        ba.BlumMansour().reset(gym.make(EXPERTS, n_arms=1001))
    with pytest.raises(ValueError, match="Swap regret needs the player's distribution"):
        RegretWrapper(gym.make(BANDIT), kind="swap")
