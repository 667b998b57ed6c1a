"""The search for the worst case, and the other figures that could mislead."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import compare, find_worst_case, sweep
from bandit_envs import Table
from helpers import BANDIT, CONVEX, EXPERTS, error_of, regrets


def minimax(horizon):
    return horizon * math.comb(horizon - 1, (horizon - 1) // 2) / 2**horizon


@pytest.mark.parametrize("agent", [ba.EG(), ba.FollowTheLeader()], ids=str)
def test_opposite_coins_force_the_minimax_regret_on_anyone(agent):
    regret = regrets(
        agent, gym.make(EXPERTS, n_arms=2, horizon=100, adversary="opposite-coins"), 9000
    )
    assert minimax(100) == pytest.approx(3.979462)
    assert abs(regret.mean() - minimax(100)) < 4 * error_of(regret)


@pytest.mark.slow
def test_no_worst_case_on_two_arms_is_below_the_minimax_regret():
    found = find_worst_case(ba.TsallisINF(), gym.make(BANDIT, n_arms=2, horizon=10_000), seed=0)
    assert found.regret >= found.oblivious.regret >= minimax(10_000)


@pytest.mark.parametrize(
    ("agent", "rival"),
    [(ba.UCB1(), "ucb-killer"), (ba.EXP3(), {"name": "alternating", "gap": 0.125})],
    ids=["UCB1", "EXP3"],
)
def test_the_search_is_never_milder_than_a_built_in_adversary(agent, rival):
    game = {"n_arms": 10, "horizon": 10_000}
    found = find_worst_case(agent, gym.make(BANDIT, **game), candidates=30)
    assert found.regret >= 0.9 * regrets(agent, gym.make(BANDIT, adversary=rival, **game)).mean()


@pytest.mark.slow
def test_adaptive_and_oblivious_worst_cases_are_given_apart():
    class Holding(ba.EG):
        """Holds each arm for five rounds, which only an adaptive adversary can punish much."""

        def start(self):
            super().start()
            self.held = []

        def choose(self):
            self.held = self.held or [super().choose()] * 5
            return self.held.pop()

    game = {"n_arms": 2, "horizon": 100}
    found = find_worst_case(Holding(), gym.make(EXPERTS, **game), candidates=15)
    for harm, adaptive in [(found, True), (found.oblivious, False)]:
        env = gym.make(EXPERTS, adversary=json.loads(json.dumps(harm.adversary)), **game)
        assert env.unwrapped.adversary.adaptive == adaptive
        assert regrets(Holding(), env, harm.results.seeds).mean() == harm.regret
    assert found.interval[0] > found.oblivious.interval[1]


@pytest.mark.slow
def test_a_subclass_fares_like_its_parent_on_every_search_seed_and_the_budget_is_stated():
    class Same(ba.UCB1):
        pass

    env = gym.make(BANDIT, n_arms=2, horizon=300)
    found = [find_worst_case(ba.UCB1(), env, seed=seed) for seed in range(3)]
    plain = find_worst_case(Same(), env, seed=2)
    assert min(one.regret for one in [*found, plain]) >= 0.9 * max(one.regret for one in found)
    assert plain.budget.rounds == 300 * plain.budget.runs < found[0].budget.rounds
    assert f"{plain.budget.runs:,} runs" in str(plain)


def test_more_seeds_go_where_there_is_noise():
    env = gym.make(BANDIT, n_arms=2, horizon=300)
    steady, noisy = (find_worst_case(one, env, candidates=30) for one in (ba.UCB1(), ba.EXP3()))
    assert noisy.budget.runs > 2 * steady.budget.runs
    assert len(noisy.results.seeds) > len(steady.results.seeds)


def test_the_search_keeps_a_size_that_came_from_data_and_skips_what_is_declined():
    found = find_worst_case(ba.EXP3(), gym.make(BANDIT, adversary=Table(np.eye(3))), candidates=10)
    assert found.results.title.endswith("K=3, T=3")
    found = find_worst_case(ba.HazanLevy(), gym.make(CONVEX, horizon=50), candidates=10)
    assert found.regret > 0


def test_log_axes_show_the_true_curves():
    results = compare([ba.EXP3(), ba.Uniform()], BANDIT, seeds=20)
    ax = results.plot()
    assert ax.get_xlim() == (0, 1000)
    assert compare([ba.EXP3()], BANDIT, seeds=20).plot().get_ylim()[1] > 214.6  # the bound
    ax.set(xscale="log", yscale="log")
    ax.figure.canvas.draw()
    assert ax.get_xlim() == pytest.approx((10, 1000))
    assert ax.get_ylim()[0] > 0.1
    assert ax.lines[0].get_ydata().tolist() == results.runs["EXP3"].curves.mean(0).tolist()


def test_an_agent_without_the_swept_parameter_is_a_marked_reference():
    swept = sweep([ba.EXP3(), ba.UCB1()], gym.make(BANDIT, horizon=50), "eta", [0.1, 1], seeds=3)
    assert swept.exponents()["exponent"].isna().tolist() == [False, True]
    assert "UCB1: for reference: it has no eta" in str(swept)
    assert "UCB1: for reference" in swept.plot().get_legend().get_texts()[1].get_text()


def test_a_horizon_sweep_under_a_time_limit_is_refused():
    env = gym.make(BANDIT, max_episode_steps=100)
    with pytest.raises(ValueError, match="without max_episode_steps"):
        sweep([ba.EXP3()], env, "horizon", [100, 1000], seeds=2)


@pytest.mark.parametrize("seeds", [4, 12])
@pytest.mark.slow
def test_intervals_cover_a_known_truth(seeds):
    """Uniform play has a mean pseudo-regret of 0.15 T here, so the true exponent is 1."""
    env = gym.make(BANDIT, n_arms=2, adversary={"name": "gap", "gap": 0.3})
    slopes = means = 0
    for first in range(0, 1000 * seeds, seeds):
        own = range(first, first + seeds)
        swept = sweep(
            [ba.Uniform()], env, "horizon", [50, 200], seeds=own, kind="pseudo", workers=1
        )
        _, low, high = swept.exponents().iloc[0]
        slopes += low <= 1 <= high
        low, high = swept.results[200].summary().iloc[0][["low", "high"]]
        means += low <= 30 <= high
    assert 920 <= slopes <= 980
    assert 920 <= means <= 980
