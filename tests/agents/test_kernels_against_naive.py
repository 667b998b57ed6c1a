from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
import naive
from bandit_envs import Ball, Box, Simplex, Table
from helpers import CONVEX, EXPERTS, GRADIENT, TWO_POINT, steps

ARM_RULES = [
    (ba.EG(), naive.eg),
    (ba.EG(anytime=True), partial(naive.eg, anytime=True)),
    (ba.AdaHedge(), naive.ada_hedge),
    (ba.FixedShare(), naive.fixed_share),
    (ba.FixedShare(switches=0), naive.eg),
    (ba.MLPoly(), naive.ml_poly),
    (ba.MLPoly(tuning="paper"), partial(naive.ml_poly, largest=1.0)),
    (ba.TrackingMLPoly(), naive.tracking_ml_poly),
    (ba.TrackingMLPoly(gammas=[1]), naive.ml_poly),
    (ba.OptimisticEG(), naive.optimistic_eg),
    (ba.RegretMatching(), naive.regret_matching),
    (ba.RegretMatching(plus=False), partial(naive.regret_matching, plus=False)),
    (ba.BlumMansour(), naive.blum_mansour),
    (ba.BlumMansour(anytime=True), partial(naive.blum_mansour, anytime=True)),
    (ba.FollowTheLeader(), naive.leader),
    (ba.FollowThePerturbedLeader(), partial(naive.leader, perturbed=True)),
    (ba.EXP3(), naive.exp3),
    (ba.EXP3(gamma=0.1), partial(naive.exp3, gamma=0.1)),
    (ba.EXP3(anytime=True), partial(naive.exp3, anytime=True)),
    (ba.EXP3IX(), partial(naive.exp3, implicit=True)),
    (ba.EXP3IX(anytime=True), partial(naive.exp3, implicit=True, anytime=True)),
    (ba.EXP3P(), naive.exp3_p),
    (ba.EXP3S(), partial(naive.fixed_share, bandit=True)),
    (ba.TsallisINF(), naive.tsallis),
    (ba.TsallisINF(reduced_variance=False), partial(naive.tsallis, reduced=False)),
    (ba.UCB1(), naive.stochastic),
    (ba.EpsilonGreedy(), partial(naive.stochastic, greedy=True)),
    (ba.ThompsonSampling(), naive.thompson),
]


@pytest.mark.parametrize(("low", "span"), [(0, 1), (-7, 40)])
@pytest.mark.parametrize(("agent", "rule"), ARM_RULES, ids=[str(agent) for agent, _ in ARM_RULES])
def test_an_agent_on_arms_follows_its_maths_in_any_units(agent, rule, low, span):
    table = np.random.default_rng(1).random((300, 4)) * [1, 0.5, 0.8, 0.9]
    env = gym.make(EXPERTS, adversary=Table(low + span * table, (low, low + span)))
    key = naive.agent_key(5)
    expected = rule(4, 300, key)
    p = next(expected)
    for t, (arm, *_) in enumerate(steps(agent, env, seed=5)):
        assert arm == np.searchsorted(p.cumsum(), naive.uniform(key, t), side="right")
        p = expected.send((arm, table[t]))
        if agent.probabilities is not None:
            np.testing.assert_allclose(agent.probabilities, p, rtol=1e-7, atol=1e-12)


DOMAINS = [Ball(radius=2, centre=[1, -3, 0]), Box([0, -1, 2], [1, 1, 3.5]), Simplex(3)]
CONVEX_RULES = [
    (ba.OGD(), naive.ogd, GRADIENT, DOMAINS),
    (ba.OGD(anytime=True), partial(naive.ogd, anytime=True), GRADIENT, DOMAINS),
    (ba.EG(), naive.eg_on_simplex, GRADIENT, DOMAINS[2:]),
    (ba.AdaGrad(), naive.ada_grad, GRADIENT, DOMAINS),
    (ba.OnlineNewtonStep(), naive.newton, GRADIENT, DOMAINS),
    (ba.OnlineNewtonStep(tuning="portfolio"), naive.portfolio_newton, GRADIENT, DOMAINS[2:]),
    (ba.BGD(), naive.bgd, CONVEX, DOMAINS),
    (ba.BGD(tuning="fkm1"), partial(naive.bgd, tuning="fkm1"), CONVEX, DOMAINS),
    (ba.BGD(tuning="fkm2"), partial(naive.bgd, tuning="fkm2"), CONVEX, DOMAINS),
    (ba.BGD(baseline=0.5), partial(naive.bgd, baseline=0.5), CONVEX, DOMAINS),
    (ba.BGD(baseline="running"), partial(naive.bgd, baseline="running"), CONVEX, DOMAINS),
    (ba.AdaptiveBGD(), naive.adaptive_bgd, CONVEX, DOMAINS),
    (ba.TwoPointBGD(), naive.two_point_bgd, TWO_POINT, DOMAINS),
    (ba.SCRiBLe(), naive.barrier, CONVEX, DOMAINS[:2]),
    (ba.HazanLevy(), partial(naive.barrier, curved=True), CONVEX, DOMAINS[:2]),
]


@pytest.mark.parametrize(
    ("agent", "rule", "id", "domain"),
    [
        pytest.param(agent, rule, id, domain, id=f"{agent}-{domain.name}")
        for agent, rule, id, domains in CONVEX_RULES
        for domain in domains
    ],
)
def test_a_convex_agent_follows_its_maths(agent, rule, id, domain):
    far = (domain.centre + np.array([2, -1, -1])).tolist()  # outside, so that projections bite
    env = gym.make(id, domain=domain, horizon=400, adversary={"name": "quadratic", "optimum": far})
    expected = rule(env.unwrapped.rules, naive.agent_key(5))
    point = next(expected)
    for action, observation, *_ in steps(agent, env, seed=5):
        np.testing.assert_allclose(action, point, atol=1e-8)
        point = expected.send(observation[len(action) : -1])
