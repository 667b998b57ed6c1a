"""Each comparator against brute force or an independent solver."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from scipy import optimize

import bandit_agents as ba
import naive
from bandit_envs import (
    Ball,
    Box,
    Custom,
    Forecasts,
    Portfolio,
    RegretWrapper,
    Simplex,
    Supervised,
    Table,
)
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT, Fixed, play, steps

DOMAINS = [Ball(radius=0.7, centre=[0.3, -0.2]), Box([-1, 0], [0.2, 2]), Simplex(3)]
each_domain = pytest.mark.parametrize("domain", DOMAINS, ids=lambda one: one.name)


def grid_of(domain, n=150):
    """A fine net of the domain, boundary included."""
    a, b = (part.ravel() for part in np.meshgrid(*2 * [np.linspace(0, 1, n)]))
    if domain.name == "simplex":
        return np.column_stack([a * b, a * (1 - b), 1 - a])
    if domain.name == "box":
        return domain.low + np.column_stack([a, b]) * (domain.high - domain.low)
    return (
        domain.centre + domain.outer_radius * (a * [np.cos(2 * np.pi * b), np.sin(2 * np.pi * b)]).T
    )


def least(total, domain):
    """The minimum by a net and then Nelder-Mead, neither of which the package uses."""
    grid = grid_of(domain)
    start, options = grid[total(grid).argmin()], {"xatol": 1e-11, "fatol": 1e-13}

    def inside(x, pull):
        w = naive.project(domain, x)
        return total(w[None]).item() + pull * np.sum((x - w) ** 2)

    # A pull back inside finds interior minima; with none, the search slides along the boundary.
    ends = [
        optimize.minimize(inside, start, (pull,), "Nelder-Mead", options=options) for pull in (0, 1)
    ]
    return min(inside(end.x, 0) for end in ends)


@pytest.mark.parametrize("seed", range(5))
def test_regret_on_arms_is_right_in_every_round(seed):
    table = np.random.default_rng(seed).normal(size=(230, 4))
    env, paid, expected = RegretWrapper(gym.make(BANDIT, adversary=Table(table))), 0, []
    for t, (arm, *_) in enumerate(steps(ba.EXP3(), env, seed), 1):
        paid += table[t - 1, arm]
        expected.append(paid - table[:t].sum(0).min())
        assert env.regret == pytest.approx(expected[-1], abs=1e-10)
        assert env.comparator.action == table[:t].sum(0).argmin()
        rounds, curve = env.curve
        assert rounds[-1] == t
        np.testing.assert_allclose(curve, np.array(expected)[rounds - 1], atol=1e-10)
    assert len(env.curve.rounds) <= 100


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("switches", [0, 1, 2, 5, 1000])
def test_switching_regret_matches_brute_force(seed, switches):
    table = np.random.default_rng(seed).random((6, 3))
    paths = [
        path
        for path in itertools.product(range(3), repeat=6)
        if np.count_nonzero(np.diff(path)) <= switches
    ]
    env = play(
        Fixed(0), gym.make(BANDIT, adversary=Table(table)), kind="switching", switches=switches
    )
    assert env.comparator.loss == pytest.approx(min(table[range(6), path].sum() for path in paths))


def test_each_kind_of_regret_by_hand():
    env = gym.make(EXPERTS, adversary=Table([[1, 0], [0, 1], [1, 0]]))
    assert play(Fixed(0), env).regret == 1
    assert play(Fixed(0), env, kind="dynamic").regret == 2
    assert play(Fixed(0), env, kind="policy").regret == 1
    assert play(ba.Uniform(), env, kind="mixture").regret == 0.5
    phases = gym.make(
        BANDIT, horizon=10, adversary={"name": "phases", "means": [[0.5, 0.2], [0.1, 0.2]]}
    )
    assert play(Fixed(0), phases, kind="pseudo").regret == pytest.approx(1)


def test_regret_can_be_negative():
    env = RegretWrapper(gym.make(BANDIT, adversary=Table([[0, 1], [1, 0]])))
    env.reset()
    assert env.regret == 0
    env.step(0)
    assert env.step(1)[4] == {
        "regret": -1,
        "total_loss": 0,
        "comparator_loss": 1,
        "comparator_gap": 0,
    }


def test_policy_regret_sees_through_an_adversary_that_holds_a_grudge():
    def grudge(t, actions, rng):
        return np.full(2, t > 0 and actions[0] == 0)

    env = gym.make(BANDIT, n_arms=2, horizon=50, adversary=grudge)
    assert (play(Fixed(0), env).regret, play(Fixed(0), env, kind="policy").regret) == (0, 49)


def test_policy_regret_replays_the_same_random_numbers():
    def fickle(t, actions, rng):
        return rng.random(3) * (0.5 + 0.25 * (actions[-1] if t else 0))

    env = gym.make(BANDIT, n_arms=3, horizon=40, adversary=fickle)
    constant = [play(Fixed(arm), env, seed=3).total_loss for arm in range(3)]
    assert play(ba.EXP3(), env, seed=3, kind="policy").comparator.loss == pytest.approx(
        min(constant)
    )


def test_regret_ignores_what_other_wrappers_do_and_survives_a_time_limit():
    plain = play(Fixed(0), gym.make(BANDIT, horizon=30, adversary="gap")).regret
    env = RegretWrapper(
        wrappers.TransformReward(
            gym.make(BANDIT, adversary="gap", max_episode_steps=30), lambda r: 99
        )
    )
    env.reset(seed=0)
    *_, truncated, info = [env.step(0) for _ in range(30)][-1]
    assert (truncated, info["regret"]) == (True, plain)


def test_regret_is_reported_for_every_episode_under_an_inner_autoreset():
    env = RegretWrapper(wrappers.Autoreset(gym.make(BANDIT, adversary=Table([[1, 0], [1, 0]]))))
    env.reset(seed=0)
    assert [env.step(0)[4].get("regret") for _ in range(5)] == [None, 2, None, None, 2]


@pytest.mark.parametrize(
    ("id", "adversary", "options", "message"),
    [
        (BANDIT, "gap", {"kind": "realized"}, "Did you mean 'realised'"),
        (BANDIT, "gap", {"kind": "mixture"}, "probabilities="),
        (BANDIT, "gap", {"kind": "switching"}, "switches=S"),
        (BANDIT, "gap", {"switches": 2}, "kind='switching'"),
        (BANDIT, "punish-last", {"kind": "pseudo"}, "fixed in advance"),
        (CONVEX, "chase", {"kind": "policy"}, "arms only"),
    ],
)
def test_a_kind_that_does_not_fit_is_refused_at_once(id, adversary, options, message):
    with pytest.raises(ValueError, match=message):
        RegretWrapper(gym.make(id, adversary=adversary), **options)


@each_domain
@pytest.mark.parametrize("name", ["linear", "quadratic", "cone"])
def test_closed_forms_match_an_independent_solver(name, domain):
    """Each round's loss is rebuilt from its value and gradient at the centre."""
    far = [(domain.centre + 3 * np.eye(domain.dim)[0]).tolist(), domain.centre.tolist()]
    adversary = {"name": name, "noise": 0.3, "optimum": far[0] if name == "cone" else far}
    env = gym.make(GRADIENT, domain=domain, horizon=12, adversary=adversary)
    rules = env.unwrapped.rules
    seen = np.array([step[1][domain.dim : -1] for step in steps(Fixed(domain.centre), env)])

    def losses(points):
        x = points - domain.centre
        if name == "cone":
            return seen[:, 0] + rules.lipschitz * (
                np.linalg.norm(points - far[0], axis=1)[:, None] - 3
            )
        return seen[:, 0] + x @ seen[:, 1:].T + rules.strong_convexity / 2 * (x**2).sum(1)[:, None]

    best = play(ba.OGD(), env).comparator
    assert best.loss == pytest.approx(least(lambda w: losses(w).sum(1), domain), abs=1e-7)
    assert best.loss == pytest.approx(losses(best.action[None]).sum())
    each = sum(least(lambda w, t=t: losses(w)[:, t], domain) for t in range(12))
    assert play(ba.OGD(), env, kind="dynamic").comparator.loss == pytest.approx(each, abs=1e-6)


def test_a_far_domain_loses_no_digits():
    near, far = (
        play(ba.OGD(), gym.make(GRADIENT, domain=Ball(centre=[c, c]))).regret for c in (0, 1e6)
    )
    assert far == pytest.approx(near, abs=1e-6)


def test_the_two_point_game_charges_the_mean_of_its_points():
    env = RegretWrapper(gym.make(TWO_POINT, adversary="lin", horizon=1))
    env.reset()
    assert env.step([1, 0, 0, 0])[4]["regret"] == 0.75


LINKS = {
    "square": lambda s, y: (s - y) ** 2,
    "absolute": lambda s, y: np.abs(s - y),
    "logistic": lambda s, y: np.log1p(np.exp(-y * s)),
    "hinge": lambda s, y: np.maximum(0, 1 - y * s),
}


@each_domain
@pytest.mark.parametrize("loss", LINKS)
@pytest.mark.parametrize("seed", range(3))
def test_supervised_comparators_prove_their_gap_and_keep_their_rules(seed, loss, domain):
    rng = np.random.default_rng(seed)
    z, y = 2 * rng.normal(size=(25, domain.dim)), rng.choice([-1.0, 1.0], 25)
    game = {"adversary": Supervised(z, y, loss, scale=0.5), "domain": domain}
    if domain.name == "ball" and loss in ("absolute", "hinge"):
        with pytest.raises(ValueError, match="linear programme"):
            gym.make(GRADIENT, **game)
        return
    env = gym.make(GRADIENT, **game)
    best, truth = (
        play(ba.OGD(), env).comparator,
        least(lambda w: LINKS[loss](w @ z.T, y).sum(1) / 2, domain),
    )
    assert best.certified
    assert best.gap < 1e-6
    assert best.loss - best.gap - 1e-12 <= truth
    assert best.loss == pytest.approx(truth, abs=1e-6)
    assert best.loss == pytest.approx(LINKS[loss](z @ best.action, y).sum() / 2)

    on_grid, rules = LINKS[loss](grid_of(domain) @ z.T, y) / 2, env.unwrapped.rules
    assert rules.loss_bounds == pytest.approx((on_grid.min(), on_grid.max()), abs=1e-2)
    assert play(ba.OGD(), env, kind="dynamic").comparator.loss == pytest.approx(
        on_grid.min(0).sum(), abs=2e-2
    )
    for t, (w, seen, reward, _) in enumerate(steps(ba.OGD(eta=3), env)):
        step = 1e-7 * domain.along(rng.normal(size=domain.dim))
        gradient, change = (
            seen[domain.dim + 1 : -1],
            LINKS[loss](z[t] @ (w + step), y[t]) / 2 + reward,
        )
        assert seen in env.observation_space
        assert np.linalg.norm(domain.along(gradient)) <= rules.lipschitz * (1 + 1e-9)
        assert change == pytest.approx(gradient @ step, abs=1e-11)


def test_least_squares_on_badly_scaled_features_matches_the_normal_equations():
    rng = np.random.default_rng(0)
    z = (rng.normal(size=(400, 12)) + 3) * np.logspace(-2, 3, 12)
    y = z @ (rng.normal(size=12) / np.logspace(-1, 3, 12)) + rng.normal(size=400)
    best = play(
        ba.OGD(), gym.make(GRADIENT, adversary=Supervised(z, y), domain=Ball(12, 100))
    ).comparator
    assert best.loss == pytest.approx(np.linalg.lstsq(z, y)[1].item(), abs=1e-6)
    assert best.certified


@pytest.mark.parametrize("assets", [3, 300])
def test_the_best_portfolio_beats_covers_iteration(assets):
    x = np.exp(0.2 * np.random.default_rng(0).normal(size=(80, assets)))
    w = np.full(assets, 1 / assets)
    for _ in range(20_000):
        w *= (x / (x @ w)[:, None]).mean(0)
    best = play(ba.EG(), gym.make(GRADIENT, adversary=Portfolio(x))).comparator
    assert best.certified
    assert -np.log(x @ w).sum() - 1e-3 < best.loss <= -np.log(x @ w).sum() + 1e-8


def test_cash_and_a_stock_that_doubles_and_halves():
    best = play(
        ba.EG(), gym.make(GRADIENT, adversary=Portfolio([[1, 2], [1, 0.5]] * 20))
    ).comparator
    assert best.action == pytest.approx([0.5, 0.5])
    assert best.loss == pytest.approx(-20 * np.log(9 / 8))


def test_a_mixture_of_forecasts_can_beat_every_expert():
    data = Forecasts([[0, 2], [3, 1]], [1, 2], loss="absolute")
    assert play(ba.EG(), gym.make(EXPERTS, adversary=data)).comparator.loss == 2
    assert play(ba.EG(), gym.make(GRADIENT, adversary=data)).comparator.loss == pytest.approx(0)


@each_domain
@pytest.mark.parametrize("gradients", [False, True])
def test_a_black_box_is_certified_only_with_gradients(gradients, domain):
    targets = np.random.default_rng(0).normal(size=(15, domain.dim))

    def deal(t, rng):
        def loss(w):
            value = np.cosh(w - targets[t]).sum()
            return (value, np.sinh(w - targets[t])) if gradients else value

        return loss

    env = gym.make(CONVEX, domain=domain, horizon=15, adversary=Custom(deal, loss_bounds=(0, 99)))
    best = play(ba.BGD(), env).comparator
    assert best.loss == pytest.approx(
        least(lambda w: np.cosh(w[:, None] - targets).sum((1, 2)), domain), abs=1e-6
    )
    assert (best.certified, best.gap == np.inf) == (gradients, not gradients)
    each = sum(least(lambda w, a=a: np.cosh(w - a).sum(1), domain) for a in targets)
    assert play(ba.BGD(), env, kind="dynamic").comparator.loss == pytest.approx(each, abs=1e-5)


@pytest.mark.parametrize("gradients", [False, True])
def test_a_users_loss_is_never_called_outside_the_domain(gradients):
    def loss(w):
        root = np.sqrt(1.2 - w @ w)
        return (1.2 * w.sum() - root, 1.2 + w / root) if gradients else 1.2 * w.sum() - root

    env = gym.make(CONVEX, horizon=1, adversary=Custom(lambda t, rng: loss, loss_bounds=(-4, 4)))
    assert play(Fixed([0, 0]), env).comparator.loss == pytest.approx(
        -np.sqrt(1.2 * (1 + 2 * 1.2**2))
    )
