"""The agents that mix forecasts and portfolios: on real tables, in any units, and when misused."""

import runpy
from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
import naive
from bandit_agents import Rules
from bandit_arena import bench, compare, find_worst_case
from bandit_arena.output.figures.style import FAVOURITES
from bandit_envs import Ball, Box, Forecasts, Portfolio, Simplex, Supervised, Table
from helpers import EXPERTS, GRADIENT, ROOT, play, regrets, steps

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "mixers.py"))
RNG = np.random.default_rng(0)
TRUTH = RNG.normal(size=300)
FORECASTS = TRUTH[:, None] + RNG.normal(size=(300, 4)) * [0.5, 1, 2, 1] + [0, 0.5, 0, -1]
POLYS = [ba.MLPoly(), ba.TrackingMLPoly()]
ON_EXPERTS = [*POLYS, ba.MLPoly(tuning="paper"), ba.AdaHedge(), ba.FixedShare()]
ON_SIMPLEX = [*ON_EXPERTS, ba.AdaGrad(), ba.OnlineNewtonStep()]
PORTFOLIO_NEWTON = ba.OnlineNewtonStep(tuning="portfolio")


def weights(agent, adversary, id=GRADIENT, **keywords):
    """The point played in each round; on experts, the probabilities after each."""
    episode = steps(agent, gym.make(id, adversary=adversary, **keywords))
    return np.array([action if id == GRADIENT else agent.probabilities for action, *_ in episode])


def fed(agent, domain, gradients, **declared):
    """The point after each gradient, with no env and no horizon."""
    agent.reset(Rules(domain=domain, feedback="gradient", **declared))
    points = []
    for gradient in gradients:
        agent.update(agent.act(), 0.0, gradient=gradient)
        points.append(agent.act())
    return np.array(points)


def total_loss(agent, adversary):
    return BENCHMARK["total_losses"]({"it": agent}, GRADIENT, adversary)["it"]


def test_ml_poly_reproduces_opera_on_the_load_table_and_tracking_beats_it(data):
    load = Forecasts.read(data / "electric_load_experts.csv", "load")
    agent = ba.MLPoly()
    errors = (weights(agent, load) * load.rows).sum(1) - load.outcomes
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(1457.476154, abs=1e-6)
    np.testing.assert_allclose(agent.act(), [0.577114, 0.422886, 0], atol=1e-6)
    assert total_loss(ba.TrackingMLPoly(), load) <= 0.98 * np.sum(errors**2)


def test_the_portfolio_tuning_reproduces_the_published_wealth_on_nyse(data):
    market = Portfolio.read(data / "nyse_o_relatives.csv")
    assert np.exp(-total_loss(PORTFOLIO_NEWTON, market)) == pytest.approx(109.189206, abs=1e-6)


@pytest.mark.parametrize(
    ("id", "kind", "most"),
    [
        (GRADIENT, "stationary", 1.03),
        (GRADIENT, "leader switches", 1),
        (GRADIENT, "errors persist", 0.9),
        (EXPERTS, "stationary", 1.03),
        (EXPERTS, "leader drifts", 0.8),
        (EXPERTS, "leader switches", 0.8),
    ],
)
def test_tracking_costs_little_on_steady_experts_and_gains_on_changing_ones(id, kind, most):
    tables = (Forecasts(*BENCHMARK["synthetic"](kind, seed)) for seed in BENCHMARK["SEEDS"][:30])
    assert np.mean([BENCHMARK["ratio"](id, table) for table in tables]) <= most


@pytest.mark.parametrize(
    ("agent", "rule"),
    [
        (ba.MLPoly(), partial(naive.on_simplex, rule=naive.ml_poly)),
        (
            ba.MLPoly(tuning="paper"),
            partial(naive.on_simplex, rule=partial(naive.ml_poly, largest=1.0)),
        ),
        (ba.AdaHedge(), partial(naive.on_simplex, rule=naive.ada_hedge)),
        (ba.FixedShare(), partial(naive.on_simplex, rule=naive.fixed_share)),
        (ba.AdaGrad(), naive.ada_grad),
        (ba.OnlineNewtonStep(), naive.newton),
        (PORTFOLIO_NEWTON, naive.portfolio_newton),
    ],
    ids=lambda one: str(one) if isinstance(one, ba.Agent) else "",
)
def test_an_agent_follows_its_maths_on_forecasts(agent, rule):
    env = gym.make(GRADIENT, adversary=Forecasts(FORECASTS, TRUTH), horizon=150)
    expected = rule(env.unwrapped.rules, None)
    point = next(expected)
    for action, observation, *_ in steps(agent, env):
        np.testing.assert_allclose(action, point, atol=1e-8)
        point = expected.send(observation[len(action) : -1])


def test_tracking_gives_each_copy_its_own_gradient_of_a_square_and_else_the_one_revealed():
    expected = list(naive.tracking_square_loss(FORECASTS, TRUTH))
    squared = weights(ba.TrackingMLPoly(), Forecasts(FORECASTS, TRUTH, scale=3))
    np.testing.assert_allclose(squared, expected, atol=1e-8)
    env = gym.make(GRADIENT, adversary=Forecasts(FORECASTS, TRUTH, "absolute"), horizon=150)
    rule = naive.on_simplex(env.unwrapped.rules, None, rule=naive.tracking_ml_poly)
    point = next(rule)
    for action, observation, *_ in steps(ba.TrackingMLPoly(), env):
        np.testing.assert_allclose(action, point, atol=1e-8)
        point = rule.send(observation[len(action) : -1])


@pytest.mark.parametrize(("factor", "shift"), [(1, 1e6), (1e-9, 0), (1e9, 0), (-3, 50)])
@pytest.mark.parametrize(
    ("agent", "id"),
    [*((agent, GRADIENT) for agent in ON_SIMPLEX), *((agent, EXPERTS) for agent in POLYS)],
    ids=str,
)
def test_weights_ignore_a_series_level_and_units(agent, id, factor, shift):
    """The first forecasts agree, which a rule with no scale must not mistake for evidence."""
    forecasts = FORECASTS.copy()
    forecasts[:3] = forecasts[:3, :1]
    moved = Forecasts(factor * forecasts + shift, factor * TRUTH + shift)
    expected = weights(agent, Forecasts(forecasts, TRUTH), id)
    np.testing.assert_allclose(expected[:3], 0.25, atol=1e-15)
    np.testing.assert_allclose(weights(agent, moved, id), expected, atol=1e-6)


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("agent", [*POLYS, ba.AdaHedge(), ba.AdaGrad()], ids=str)
def test_a_first_forecast_that_is_right_but_for_rounding_teaches_nothing(agent, loss):
    forecasts = np.array([[1, 2, 6], [7, 1, 4], [1, 2, 4], [1, 2, 3]])
    truth = np.array([3, 4, 1, 1])
    for factor, shift in [(1, 0), (1, 1e6), (0.1, 0), (1e-9, 0), (-1e9, 0), (0.7, 1e6)]:
        points = weights(agent, Forecasts(factor * forecasts + shift, factor * truth + shift, loss))
        np.testing.assert_allclose(points[:3], 1 / 3)
        assert points[3, 0] > 0.5


@pytest.mark.parametrize("agent", [*POLYS, ba.AdaHedge(), ba.FixedShare(eta=1, alpha=0)], ids=str)
def test_a_gradients_level_costs_no_digits_even_if_the_rules_declare_nothing(agent):
    gradients = np.round(FORECASTS * 64) / 64  # exact beside 1e13
    expected = fed(agent, Simplex(4), gradients)
    assert expected[-1, 3] > 0.9
    np.testing.assert_array_equal(fed(agent, Simplex(4), gradients + 1e13), expected)


@pytest.mark.parametrize("agent", POLYS, ids=str)
def test_equal_gradients_leave_the_weights_equal_and_the_first_difference_decides(agent):
    """Seven times a seventh of a number need not round to that number."""
    ties = np.repeat(1e6 * FORECASTS[:50, :1], 7, axis=1)
    points = fed(agent, Simplex(7), [*ties, -1e-12 * np.eye(7)[0]])
    np.testing.assert_allclose(points[:-1], 1 / 7)
    np.testing.assert_allclose(points[-1], np.eye(7)[0], atol=1e-15)


@pytest.mark.parametrize("copies", [1, 3, 7])
def test_leaders_that_never_lose_keep_their_weight_after_their_regret_has_faded(copies):
    """With gamma = 1/2 it falls below rounding in 53 rounds, and to 0 in about 1,100."""
    table = np.random.default_rng(1).uniform(0, 0.7, (1500, 1)) + np.r_[[0.0] * copies, 0.3]
    seen = weights(ba.TrackingMLPoly(gammas=[0.5]), Table(table, (0, 1)), EXPERTS)
    np.testing.assert_allclose(seen[:, :-1], 1 / copies)


def test_the_master_takes_no_rounding_error_for_evidence():
    """After a tie, the copies hold the same weights on paper, by way of different sums."""
    for experts in range(4, 30):
        agent = ba.TrackingMLPoly()
        first = np.r_[[0.0] * (experts - 1), 0.7]
        fed(agent, Simplex(experts), [first, 0 * first, np.sqrt(np.arange(experts))])
        np.testing.assert_allclose(agent.state.q, np.array([16, 8, 4, 2, 1]) / 31)


@pytest.mark.parametrize("factor", [1e-60, 1e60])
@pytest.mark.parametrize("domain", [Ball(4), Box(0, [1, 2, 3, 4]), Simplex(4)], ids=repr)
def test_adagrad_needs_no_declared_constant_and_has_no_scale(domain, factor):
    gradients = FORECASTS[:100] * [1, 1e-3, 10, 0]
    expected = fed(ba.AdaGrad(), domain, gradients)
    assert all(domain.contains(point) for point in expected)
    assert np.ptp(expected[:, 2]) > 0.5
    np.testing.assert_allclose(fed(ba.AdaGrad(), domain, factor * gradients), expected, atol=1e-9)


def test_adagrad_moves_a_coordinate_whose_gradient_is_the_mean():
    """Its s is 0, so it takes up whatever the others' steps leave over."""
    points = fed(ba.AdaGrad(eta=0.5), Simplex(3), [[0, 1, 2]])
    np.testing.assert_allclose(points, [[5 / 6, 1 / 6, 0]], atol=1e-7)


@pytest.mark.parametrize("domain", [Ball(4), Box(0, [1, 2, 3, 4]), Simplex(4)], ids=repr)
def test_adagrad_meets_the_bound_in_its_own_gradients(domain):
    gradients = (FORECASTS + 0.5) * [5, 0.01, -1, 0.1]
    points = np.vstack([domain.centre, fed(ba.AdaGrad(), domain, gradients)[:-1]])
    regret = np.sum(gradients * (points - domain.linear_min(gradients.sum(0))))
    sizes = np.linalg.norm(domain.along(gradients), axis=0)
    assert regret <= np.sqrt(2) * (domain.high - domain.low) @ sizes


@pytest.mark.parametrize(
    ("adversary", "keywords"),
    [
        (Forecasts(FORECASTS[:, [0, 0, 1, 2]] + 5e4, TRUTH + 5e4), {}),
        (Portfolio(np.exp(FORECASTS / 20), check=False), {}),
        (Supervised(FORECASTS, TRUTH), {"domain": "box"}),
        (Supervised(FORECASTS / 4, TRUTH > 0, "logistic"), {"domain": "ball"}),
    ],
    ids=["forecasts", "portfolio", "square", "logistic"],
)
def test_newtons_bound_holds_on_data(adversary, keywords):
    env = gym.make(GRADIENT, adversary=adversary, **keywords)
    (runs,) = compare([ba.OnlineNewtonStep()], env, seeds=1).runs.values()
    assert runs.curves[0, -1] <= runs.bound.value


def test_the_portfolio_tuning_treats_duplicate_assets_alike():
    market = Portfolio(np.exp(FORECASTS[:, [0, 1, 0, 2, 1]] / 5), check=False)
    points = weights(PORTFOLIO_NEWTON, market)
    assert (points[:, :2] == 0).any()  # so that twins have been fixed at a bound
    np.testing.assert_allclose(points[:, [0, 1]], points[:, [2, 4]], atol=1e-9)


def test_the_portfolio_tuning_stays_on_the_simplex_at_a_high_level():
    forecasts = Forecasts(1000 * FORECASTS[:, [0, 1, 0, 2, 1]] + 5e4, 1000 * TRUTH + 5e4)
    points = weights(PORTFOLIO_NEWTON, forecasts)
    assert points.min() >= 0
    np.testing.assert_allclose(points.sum(1), 1, atol=1e-12)


def test_newton_shows_its_matrix_in_the_games_own_order():
    gradients = FORECASTS[:30] + np.array([3, 0, 0, 0])
    agent = ba.OnlineNewtonStep(tuning="portfolio")
    points = fed(agent, Simplex(4), gradients)
    assert (points[:, 0] == 0).any()  # so its coordinates were reordered
    np.testing.assert_allclose(agent.state.A, np.eye(4) + gradients.T @ gradients)
    np.testing.assert_allclose(agent.state.b, -2 * gradients.sum(0))


@pytest.mark.parametrize(
    ("agent", "domain"),
    [
        *((agent, "simplex") for agent in [*ON_SIMPLEX, PORTFOLIO_NEWTON]),
        (ba.AdaGrad(), "box"),
        (ba.OnlineNewtonStep(), "box"),
    ],
    ids=str,
)
def test_no_run_depends_on_its_batch(agent, domain):
    adversary = {"name": "quadratic", "optimum": [2, -1, 0.5, 0.5]}
    env = gym.make(GRADIENT, adversary=adversary, domain=domain, dim=4, horizon=200)
    together = regrets(agent, env, 40)
    assert len(set(together)) > 1
    assert [play(agent, env, seed).regret for seed in (0, 39)] == together[[0, 39]].tolist()


CURVED = Rules(domain=Ball(2), horizon=100, feedback="gradient", lipschitz=1, exp_concavity=1)
BARE = Rules(domain=Simplex(3), horizon=100, feedback="gradient")


@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        *((agent, replace(BARE, gradient_spread=1)) for agent in [*POLYS, PORTFOLIO_NEWTON]),
        *((agent, BARE) for agent in [ba.AdaHedge(), ba.FixedShare(eta=1), ba.AdaGrad()]),
        (ba.OnlineNewtonStep(), replace(CURVED, horizon=7)),  # 2 ln 7 < 4
        (ba.OnlineNewtonStep(exp_concavity=2), CURVED),
        (ba.OnlineNewtonStep(exp_concavity=1), replace(CURVED, exp_concavity=None)),
    ],
    ids=lambda one: str(one) if isinstance(one, ba.Agent) else "",
)
def test_an_agent_plays_but_shows_no_bound_where_none_is_proved(agent, rules):
    agent.reset(rules)
    assert agent.regret_bound(rules) is None


@pytest.mark.parametrize("agent", ON_EXPERTS[2:], ids=str)
def test_a_bound_on_the_simplex_is_in_the_units_of_the_gradients_spread(agent):
    on_experts = agent.regret_bound(Rules(n_arms=3, horizon=100, feedback="full"))
    bound = agent.regret_bound(replace(BARE, gradient_spread=7, gradient_bounds=(-500, 500)))
    assert bound.value == pytest.approx(7 * on_experts.value)
    assert (bound.kind, bound.confidence, bound.switches) == ("realised", 1, on_experts.switches)


@pytest.mark.parametrize(
    ("agent", "rules", "cure"),
    [
        *((agent, replace(CURVED, gradient_spread=1), "domain='simplex'") for agent in ON_EXPERTS),
        (PORTFOLIO_NEWTON, CURVED, "domain='simplex'"),
        (ba.MLPoly(tuning="paper"), BARE, "Leave tuning out"),
        (ba.FixedShare(), BARE, "Pass eta"),
        (ba.OnlineNewtonStep(), replace(CURVED, exp_concavity=None), "pass exp_concavity"),
        (ba.OnlineNewtonStep(), replace(CURVED, lipschitz=None), "use AdaGrad"),
        (ba.OnlineNewtonStep(), replace(CURVED, exp_concavity=1e-200), "Shrink the features"),
        (ba.OnlineNewtonStep(), replace(CURVED, domain=Ball(10**5)), "limit is dim=2,000"),
    ],
    ids=lambda one: str(one) if isinstance(one, ba.Agent) else "",
)
def test_a_game_that_does_not_fit_is_refused_with_the_cure(agent, rules, cure):
    with pytest.raises(ValueError, match=cure):
        agent.reset(rules)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (ba.MLPoly, {"tuning": "papr"}, "Did you mean 'paper'"),
        *(
            (ba.TrackingMLPoly, {"gammas": gammas}, "gammas must")
            for gammas in ([], 0.9, [1, 0], [1.1], [np.nan], "fast", [[1]], [1] * 33)
        ),
        (ba.AdaGrad, {"eta": 0}, "eta must be positive"),
        (ba.OnlineNewtonStep, {"tuning": None}, "Unknown tuning"),
        (ba.OnlineNewtonStep, {"exp_concavity": -1}, "exp_concavity must be positive"),
        (ba.OnlineNewtonStep, {"tuning": "portfolio", "exp_concavity": 1}, "Leave exp_concavity"),
    ],
)
def test_a_bad_option_is_refused(kind, options, message):
    with pytest.raises(ValueError, match=message):
        kind(**options)


@pytest.mark.parametrize("agent", [ba.EG(), *ON_EXPERTS], ids=str)
def test_a_mixer_draws_on_experts_and_not_on_the_simplex(agent):
    for id, drawn in ((EXPERTS, True), (GRADIENT, False)):
        weights(agent, Forecasts(FORECASTS[:5], TRUTH[:5]), id)
        assert agent.has_drawn() == drawn


def test_the_suite_plays_mixers_on_the_simplex_and_says_what_newton_declines():
    played = bench([ba.MLPoly(), ba.OnlineNewtonStep()], seeds=2, horizon=20)
    table = played.summary().set_index(["game", "agent"])
    assert np.isfinite(table.loc[(f"{GRADIENT} simplex", "MLPoly"), "mean"])
    assert np.isfinite(table.loc[(f"{GRADIENT} stochastic", "OnlineNewtonStep"), "mean"])
    assert "exp-concave" in table.loc[(f"{GRADIENT} simplex", "OnlineNewtonStep"), "note"]


def test_the_search_tries_only_the_losses_that_newton_accepts():
    env = gym.make(GRADIENT, horizon=100)
    found = find_worst_case(ba.OnlineNewtonStep(), env, candidates=10, fresh_seeds=4)
    (runs,) = found.results.runs.values()
    assert 0 < found.regret <= runs.bound.value


def test_every_agent_keeps_its_colour_from_plot_to_plot():
    assert FAVOURITES.keys() == ba.AGENTS.keys()


@pytest.mark.parametrize("agent", [ba.AdaGrad(), ba.AdaHedge(), ba.MLPoly()], ids=str)
def test_a_later_hit_of_absolute_loss_is_one_in_any_units(agent):
    said = np.array([[3, 4], [3, 2], [2, 6], [3, 1]])
    truth = np.array([2, 2, 4, 1])
    celsius = weights(agent, Forecasts(said, truth, "absolute"))
    fahrenheit = weights(agent, Forecasts(1.8 * said + 32, 1.8 * truth + 32, "absolute"))
    np.testing.assert_allclose(fahrenheit, celsius, atol=1e-9)
