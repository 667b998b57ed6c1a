"""Figures measured by an independent implementation, to be met within four standard errors."""

import math

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import sweep
from bandit_envs import Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT, error_of, regrets

T = 10_000
ARM_GAMES = [
    ({"adversary": Table(np.tile([0.4] + [0.5] * 9, (T, 1)), (0, 1))}, "mixture"),
    ({"adversary": {"name": "gap", "best_arm": 0}}, "pseudo"),
    ({"adversary": {"name": "alternating", "gap": 1 / 8, "best_arm": 0}, "n_arms": 8}, "pseudo"),
    ({"adversary": "ftl-killer", "n_arms": 2}, "mixture"),
    ({"adversary": "ucb-killer"}, "mixture"),
]
ARM_TABLE = [
    (ba.EG(), "53.6942 55.7±1.0 51.3±0.4 29.6820 19.4236"),
    ("notes", "151.7876 152.7±1.5 144.9±0.6 10.6559 6.8422"),
    (ba.EG(anytime=True), "8.7089 15.3±0.9 7.8±0.2 41.3478 27.2345"),
    (ba.AdaHedge(), "0.1473 11.4±0.8 1.8±0.1 41.6307 45.4113"),
    (ba.EXP3(), "392±6 434±9 389±7 9.82±0.09 2.93±0.01"),
    (ba.EXP3IX(), "476±6 512±9 479±7 12.10±0.11 2.90±0.01"),
    (ba.EXP3P(), "744±4 755±5 767±6 7.03±0.01 1.96±0.01"),
    (ba.TsallisINF(reduced_variance=False), "277±6 349±12 298±13 23.9±0.5 5.18±0.02"),
    (ba.TsallisINF(), "95±2 218±9 162±4 66.1±0.4 10.91±0.06"),
    (ba.UCB1(), "593.1 598±5 815±47 64 9000"),
]


def assert_matches(values, cell):
    mean, _, error = cell.partition("±")
    if error:
        assert abs(values.mean() - float(mean)) <= 4 * math.hypot(float(error), error_of(values))
    else:
        assert round(values.mean(), len(mean.partition(".")[2])) == float(mean)


@pytest.mark.parametrize("column", range(5))
@pytest.mark.parametrize(("agent", "row"), ARM_TABLE, ids=[str(agent) for agent, _ in ARM_TABLE])
def test_agents_on_arms_meet_the_reference_table(agent, row, column):
    keywords, kind = ARM_GAMES[column]
    env = gym.make(EXPERTS, horizon=T, **keywords)
    if agent == "notes":
        agent = ba.EG(eta=math.sqrt(math.log(env.action_space.n) / T))
    assert_matches(regrets(agent, env, kind=kind), row.split()[column])


CONVEX_AGENTS = [
    ba.BGD(tuning="fkm2"),
    ba.BGD(),
    ba.BGD(baseline=0.5),
    ba.BGD(baseline="running"),
    ba.AdaptiveBGD(kappa=0.25),
    ba.TwoPointBGD(),
]
CONVEX_TABLE = {
    ("lin", 5, 4): "5000 2509±165 1830±32 1559±15 1796±4 210.0±1.2 100.4±1.3",
    ("quad", 5, 4): "1111 389±7 312±4 626±48 310.7±0.8 7.8±0.5 21.0±0.3",
    ("cone", 5, 4): "3333 1166±26 1498±8 1296±13 1484.8±1.1 216.3±1.9 89.4±0.7",
    ("move", 5, 4): "625 327±11 263±6 463±39 254.8±1.8 70±15 18.8±0.3",
    ("rlin", 5, 4): "1250 1085±50 912±48 760±9 903±4 375±28 83.6±1.5",
    ("flip", 5, 4): "1667 1028±51 1108±11 862±8 1064±5 620±9 44.7±0.3",
    ("noisy", 5, 3): "167 150±6 193±2 138.4±1.2 183.0±0.6 90±3 14.1±0.1",
    ("noisy", 5, 4): "1667 973±40 1094±8 801±4 1043±2 439±5 44.8±0.2",
    ("noisy", 5, 5): "16667 5722±180 6235±28 4670±22 6014±12 2415±11 141.8±0.5",
    ("noisy", 5, 6): "166667 32330±2037 35941±235 27167±49 34615±106 13616±60 447.8±1.4",
    ("noisy", 2, 4): "1667 653±38 685±7 509±4 663±2 261±2 25.0±0.1",
    ("noisy", 20, 4): "1667 1662±39 2225±19 1531±7 2064±4 1061±29 91.3±0.4",
}


@pytest.mark.parametrize(("name", "dim", "power"), CONVEX_TABLE)
@pytest.mark.slow
def test_convex_agents_meet_the_reference_table(name, dim, power):
    idle, *cells = CONVEX_TABLE[name, dim, power].split()
    game = {"adversary": name, "dim": dim, "horizon": 10**power}
    assert_matches(regrets(ba.OGD(eta=1e-30), gym.make(GRADIENT, **game), 2, kind="pseudo"), idle)
    for agent, cell in zip(CONVEX_AGENTS, cells, strict=True):
        id = TWO_POINT if agent.needs == "two-point" else CONVEX
        assert_matches(regrets(agent, gym.make(id, **game), 32), cell)


@pytest.mark.parametrize("agent", [ba.EG(), ba.FollowTheLeader(), ba.EXP3(), ba.Uniform()], ids=str)
def test_every_agent_has_the_exact_regret_on_two_fair_coins(agent):
    exact = 50 * math.comb(200, 100) / 4**100
    assert round(exact, 4) == 2.8174
    values = regrets(
        agent, gym.make(EXPERTS, n_arms=2, horizon=100, adversary="coin-flips"), 40_000
    )
    assert abs(values.mean() - exact) < 4 * error_of(values) < 0.1


@pytest.mark.parametrize(
    ("agent", "id", "adversary", "exponent"),
    [
        (ba.EG(), EXPERTS, "alternating", 0.5),
        (ba.EXP3(), BANDIT, "alternating", 0.5),
        (ba.BGD(), CONVEX, "cone", 0.75),
        (ba.BGD(), CONVEX, "noisy", 0.75),
        (ba.TwoPointBGD(), TWO_POINT, "cone", 0.5),
        (ba.TwoPointBGD(), TWO_POINT, "noisy", 0.5),
    ],
)
@pytest.mark.slow
def test_regret_grows_at_the_theorems_rate(agent, id, adversary, exponent):
    swept = sweep(
        [agent], gym.make(id, adversary=adversary), "horizon", [1e3, 1e4, 1e5, 1e6], seeds=64
    )
    assert swept.exponents()["exponent"].item() == pytest.approx(exponent, abs=0.05)


@pytest.mark.slow
def test_adaptive_bgd_beats_bgd_on_every_instance_and_fourfold_overall():
    ratios = [
        regrets(ba.AdaptiveBGD(), env, 32).mean() / regrets(ba.BGD(), env, 32).mean()
        for name in ("lin", "quad", "cone", "noisy", "flip", "move", "rlin")
        for dim in (2, 5, 20)
        for env in [gym.make(CONVEX, adversary=name, dim=dim, horizon=10**5)]
    ]
    assert max(ratios) < 1
    assert np.exp(np.log(ratios).mean()) <= 0.25


@pytest.mark.parametrize("dim", [2, 5, 20])
def test_adaptive_bgd_turns_round_when_a_noisy_linear_loss_reverses(dim):
    axis = np.eye(dim)[0]
    reversal = {"name": "linear", "optimum": [-axis, axis], "lengths": [1, 2], "noise": 0.5}
    env = gym.make(CONVEX, adversary=reversal, horizon=10**5)
    default, cautious, bgd = (
        regrets(one, env, 32).mean() for one in (ba.AdaptiveBGD(), ba.AdaptiveBGD(0.25), ba.BGD())
    )
    assert default < min(cautious, bgd)


@pytest.mark.parametrize(
    ("agent", "id"),
    [
        (ba.EXP3(), BANDIT),
        (ba.EG(), EXPERTS),
        (ba.BGD(), CONVEX),
        (ba.TwoPointBGD(), TWO_POINT),
        (ba.OGD(), GRADIENT),
    ],
)
def test_the_default_game_makes_a_good_first_plot(agent, id):
    assert regrets(agent, id).mean() <= regrets(ba.Uniform(), id).mean() / 2
