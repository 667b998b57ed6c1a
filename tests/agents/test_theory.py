"""The lemmas of the lecture notes, and the agents' bounds."""

import math
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from scipy import optimize, special, stats

import bandit_agents as ba
from bandit_agents import Rules
from bandit_arena import compare
from bandit_arena.experiments.homes import accepts
from bandit_envs import Ball, Box, Simplex, Table
from bandit_envs.adversaries import NAMED
from bandit_envs.regret.kinds import RegretKind
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT, error_of, regrets, steps


def test_egs_closed_form_is_the_minimiser_of_ftrl_with_entropy():
    losses, eta = np.random.default_rng(0).random((20, 5)), 0.7
    agent = ba.EG(eta=eta)
    agent.reset(Rules(n_arms=5, feedback="full"))
    for row in losses:
        agent.update(0, -row[0], losses=row)
    solved = optimize.minimize(
        lambda p: p @ losses.sum(0) - special.entr(p).sum() / eta,
        np.full(5, 0.2),
        bounds=[(1e-9, 1)] * 5,
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    np.testing.assert_allclose(agent.probabilities, solved.x, atol=1e-6)


def test_exp3s_estimate_is_unbiased():
    losses, eta, expected = np.array([0.9, 0.2, 0.5]), 0.3, np.zeros(3)
    for arm in range(3):
        agent = ba.EXP3(eta=eta)
        agent.reset(Rules(n_arms=3))
        agent.update(1, -0.8)
        before = agent.probabilities
        agent.update(arm, -losses[arm])
        moved = np.log(before / agent.probabilities) / eta
        expected += before[arm] * (moved - moved.min())  # the estimate, read off the weights
    np.testing.assert_allclose(expected, losses)


@pytest.mark.parametrize(
    ("loss", "gradient"),
    [
        (lambda w: w @ [0.3, -0.2, 0.1], [0.3, -0.2, 0.1]),
        (lambda w: w[0] ** 3, [3 * 0.5**2 / 5, 0, 0]),
    ],
)
def test_the_one_point_estimate_is_unbiased_for_the_smoothed_gradient(loss, gradient):
    """With a tiny eta, v is minus eta times the sum of the estimates made at the centre."""
    agent, n, eta = ba.BGD(eta=1e-9, delta=0.5, baseline=0.5), 40_000, 1e-9
    agent.reset(Rules(domain=Ball(3), loss_bounds=(-1, 1)), seed=0)
    for _ in range(n):
        point = agent.act()
        agent.update(point, -loss(point))
    sphere = np.array([agent.act() for _ in range(20)])  # its centre is v
    v = np.linalg.lstsq(
        2 * (sphere[1:] - sphere[0]), (sphere[1:] ** 2).sum(1) - sphere[0] @ sphere[0]
    )[0]
    largest_estimate = 3 / 0.5 * 0.19
    np.testing.assert_allclose(
        -v / (eta * n), gradient, atol=4 * largest_estimate / math.sqrt(3 * n)
    )


@pytest.mark.parametrize(
    "domain",
    [Ball(4), Ball(radius=0.01, centre=[50, 60]), Box([0, 0], [1, 9]), Simplex(4)],
    ids=repr,
)
@pytest.mark.parametrize(
    "agent",
    [
        ba.BGD(),
        ba.BGD(eta=50),
        ba.BGD(tuning="fkm1"),
        ba.AdaptiveBGD(),
        ba.TwoPointBGD(eta=50),
        ba.SCRiBLe(),
        ba.Uniform(),
    ],
    ids=str,
)
def test_every_point_played_is_feasible(agent, domain):
    env = gym.make(TWO_POINT, domain=domain, horizon=2000, adversary="lin")
    if isinstance(agent, ba.SCRiBLe) and domain.name == "simplex":
        with pytest.raises(ValueError, match="ball or a box"):
            agent.reset(env)
        return
    for action, observation, *_ in steps(agent, env):
        np.testing.assert_array_equal(observation[: len(action)], action)  # nothing was projected


ARM_NAMES = [name for name, kind in NAMED.items() if kind.arms and name != "phases"]
CONVEX_NAMES = [name for name, kind in NAMED.items() if kind.convex]


def assert_bounds_hold(env, agents, kind):
    results = compare(agents, env, seeds=64, kind=kind)
    bounded = {label: runs.bound for label, runs in results.runs.items() if runs.bound}
    assert bounded
    for label, bound in bounded.items():
        regret = results.regret[label]
        if bound.confidence and bound.kind == kind:
            assert (regret <= bound.value + 1e-9).mean() >= bound.confidence, label
        else:
            assert regret.mean() <= bound.value + 3 * error_of(regret), label


@pytest.mark.parametrize(("n_arms", "horizon"), [(2, 100), (10, 3000)])
@pytest.mark.parametrize("adversary", ARM_NAMES)
def test_bounds_hold_on_arms(adversary, n_arms, horizon):
    env = gym.make(EXPERTS, adversary=adversary, n_arms=n_arms, horizon=horizon)
    assert_bounds_hold(
        env, [ba.EG(), ba.EG(eta=3), ba.EG(anytime=True), ba.AdaHedge(), ba.FixedShare()], "mixture"
    )
    assert_bounds_hold(env, [ba.MLPoly(tuning="paper")], "mixture")
    bandits = [
        ba.EXP3(),
        ba.EXP3(anytime=True, gamma=0.1),
        ba.EXP3IX(),
        ba.EXP3P(),
        ba.EXP3S(),
        ba.TsallisINF(),
    ]
    assert_bounds_hold(env, [*bandits, ba.FollowThePerturbedLeader()], "realised")


@pytest.mark.parametrize("domain", ["ball", "box", "simplex"])
@pytest.mark.parametrize("adversary", CONVEX_NAMES)
def test_bounds_hold_in_convex_games(adversary, domain):
    agents = [
        ba.OGD(),
        ba.OGD(anytime=True),
        ba.EG(),
        ba.AdaHedge(),
        ba.FixedShare(),
        ba.MLPoly(tuning="paper"),
        ba.AdaGrad(),
        ba.AdaGrad(eta=0.05),
        ba.OnlineNewtonStep(),
        ba.BGD(),
        ba.BGD(tuning="fkm1"),
        ba.BGD(tuning="fkm2"),
        ba.AdaptiveBGD(),
        ba.SCRiBLe(),
        ba.HazanLevy(),
    ]
    env = gym.make(GRADIENT, adversary=adversary, domain=domain, dim=3, horizon=3000)
    assert_bounds_hold(env, [agent for agent in agents if accepts(agent, env)], "realised")
    pairs = gym.make(TWO_POINT, adversary=adversary, domain=domain, dim=3, horizon=3000)
    if not pairs.unwrapped.adversary.adaptive:
        assert_bounds_hold(pairs, [ba.TwoPointBGD()], "realised")


ARMS = Rules(n_arms=10, horizon=10_000, feedback="full")
BALL = Rules(domain=Ball(5), horizon=10_000, lipschitz=0.5, smoothness=0)


@pytest.mark.parametrize(
    ("agent", "rules", "value"),
    [
        (ba.EG(), ARMS, math.sqrt(10_000 * math.log(10) / 2)),
        (ba.EXP3(), ARMS, math.sqrt(2 * 10_000 * 10 * math.log(10))),
        (ba.EXP3(), Rules(n_arms=10, horizon=10_000, loss_bounds=(2, 5)), 3 * 678.6140),
        (ba.EXP3(eta=0.1), ARMS, 10 * math.log(10) + 5000),
        (ba.EXP3P(), ARMS, 5.15 * math.sqrt(100_000 * math.log(200))),
        (ba.FixedShare(switches=0), ARMS, math.sqrt(10_000 * math.log(10) / 2)),
        (ba.OGD(), replace(BALL, feedback="gradient"), 50),
        (ba.MLPoly(tuning="paper"), ARMS, math.sqrt(10 * (1 + math.log(10_001)) * 10_001)),
        (ba.AdaGrad(), replace(BALL, feedback="gradient"), 2 * math.sqrt(5) * 0.5 * 20_000**0.5),
        (
            ba.OnlineNewtonStep(),
            replace(BALL, feedback="gradient", strong_convexity=0.125),
            5 * (2 + 1) * 5 * math.log(10_000),
        ),
        (ba.BGD(), BALL, 2 * 1000 * math.sqrt(5)),
        (ba.BGD(tuning="fkm1"), BALL, 3 * 10_000 ** (5 / 6) * 60 ** (1 / 3)),
        (ba.BGD(tuning="fkm2"), BALL, 2 * 1000 * math.sqrt(22.5)),
        (ba.TwoPointBGD(), replace(BALL, feedback="two-point"), (1.25 + 0.5) * 100),
        (ba.SCRiBLe(), BALL, 5 * math.sqrt(20_000 * math.log(10_000)) + 1),
    ],
)
def test_a_bound_has_its_theorems_value(agent, rules, value):
    assert agent.regret_bound(rules).value == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("agent", "kind", "adaptive", "shown"),
    [
        (ba.EXP3(), RegretKind(), False, True),
        (ba.EXP3(), RegretKind(), True, False),
        (ba.EXP3(), RegretKind("dynamic"), False, False),
        (ba.EXP3(), RegretKind("switching", 1), False, False),
        (ba.EXP3S(switches=2), RegretKind("switching", 2), False, True),
        (ba.EXP3S(switches=2), RegretKind("switching", 3), False, False),
        (ba.EG(), RegretKind("mixture"), True, True),
        (ba.EG(), RegretKind("policy"), True, False),
        (ba.EXP3P(), RegretKind(), True, True),
        (ba.EXP3P(), RegretKind("pseudo"), False, False),
        (ba.EXP3IX(), RegretKind(), True, False),
    ],
)
def test_a_bound_is_shown_only_where_its_theorem_applies(agent, kind, adaptive, shown):
    env = gym.make(EXPERTS, horizon=50, adversary="punish-last" if adaptive else "gap")
    summary = compare([agent], env, seeds=2, kind=kind.name, switches=kind.switches).summary()
    assert summary["bound"].notna().item() == shown


def test_thompson_sampling_pulls_as_beta_draws_would():
    agent = ba.ThompsonSampling()
    agent.reset(Rules(n_arms=2), seed=0)
    for arm, loss in [(0, 1), (0, 0), (0, 0), (1, 1)]:
        agent.update(arm, -loss)
    exact = stats.beta(2, 3).expect(stats.beta(2, 1).cdf)
    pulls = np.array([agent.act() for _ in range(10_000)])
    assert abs(pulls.mean() - exact) < 4 * error_of(pulls)


@pytest.mark.parametrize(
    ("domain", "variance"), [(Ball(3), 1 / 5), (Box(dim=3), 1 / 3), (Simplex(3), 1 / 18)]
)
def test_uniform_is_uniform_on_each_domain(domain, variance):
    offsets = (
        np.array(
            [step[0] for step in steps(ba.Uniform(), gym.make(CONVEX, domain=domain, horizon=5000))]
        )
        - domain.centre
    )
    assert (np.abs(offsets.mean(0)) < 4 * error_of(offsets)).all()
    assert (np.abs((offsets**2).mean(0) - variance) < 4 * error_of(offsets**2)).all()


@pytest.mark.parametrize(
    "agent",
    [ba.EG(eta=1), ba.EXP3(eta=1), ba.EXP3IX(eta=1), ba.FixedShare(eta=1), ba.EXP3(eta=1e6)],
    ids=str,
)
def test_a_million_rounds_at_a_large_rate_stay_finite(agent):
    regret = regrets(agent, gym.make(EXPERTS, horizon=10**6), 2, kind="mixture")
    assert (np.abs(regret) < 10**6).all()


def test_an_expert_whose_weight_underflowed_comes_back():
    agent, table = ba.EG(eta=1), np.repeat([[1, 0], [0, 1]], [2000, 2020], axis=0)
    seen = [agent.probabilities[0] for _ in steps(agent, gym.make(EXPERTS, adversary=Table(table)))]
    assert (seen[1999], seen[3999]) == (0, 0.5)
    assert seen[-1] == pytest.approx(1 / (1 + math.exp(-20)), abs=1e-12)


def test_an_arm_whose_weight_underflowed_is_never_drawn_until_it_comes_back():
    table = np.repeat([[1, 0], [0, 1]], [100, 3000], axis=0)
    arms = [step[0] for step in steps(ba.EXP3(eta=1000), gym.make(BANDIT, adversary=Table(table)))]
    assert arms[:100].count(0) == 1
    assert set(arms[110:]) == {0}
