import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_envs import Ball, Box, Custom, Simplex
from bandit_envs.adversaries import NAMED
from helpers import (
    BANDIT,
    CONVEX,
    EXPERTS,
    GRADIENT,
    TWO_POINT,
    Fixed,
    error_of,
    loss_table,
    play,
    regrets,
    steps,
)

T = 10_000


def mean_regret(agent, adversary, id=EXPERTS, kind="realised", switches=None, **keywords):
    env = gym.make(id, adversary=adversary, **{"horizon": T} | keywords)
    return regrets(agent, env, 64, kind=kind, switches=switches).mean()


@pytest.mark.parametrize("name", NAMED)
def test_every_adversary_says_whom_it_hurts(name):
    assert "Hurts" in NAMED[name].__doc__


def test_gap_hurts_uniform_by_its_gap():
    assert mean_regret(ba.Uniform(), "gap", kind="mixture", n_arms=2) == pytest.approx(
        0.05 * T, rel=0.05
    )


def test_alternating_keeps_its_phases_and_hurts_ucb1():
    table = loss_table({"name": "alternating", "gap": 0}, n_arms=1, horizon=30)[:, 0]
    assert table.tolist() == np.repeat([0, 1, 0, 1, 0, 1, 0], [1, 2, 3, 5, 7, 11, 1]).tolist()
    game = {"adversary": {"name": "alternating", "gap": 0.125}, "n_arms": 8, "horizon": 10**5}
    assert mean_regret(ba.UCB1(), **game) > 2 * mean_regret(ba.EXP3(), **game)


@pytest.mark.parametrize("name", ["EXP3", "TsallisINF", "UCB1", "ThompsonSampling"])
def test_lower_bound_hurts_everyone(name):
    assert mean_regret(ba.AGENTS[name](), "lower-bound", kind="pseudo") >= np.sqrt(10 * T) / 20


def test_the_killers_cost_their_victims_exactly_what_theory_says():
    assert mean_regret(ba.FollowTheLeader(), "ftl-killer") == T / 2
    assert mean_regret(ba.UCB1(), "ucb-killer", n_arms=7) == T - T // 7


def test_switching_moves_the_good_arm_and_hurts_eg():
    sharp = {"name": "switching", "mean": 1, "gap": 1, "switches": 49}
    good = loss_table(sharp, n_arms=3, horizon=100).argmin(1)
    assert (good[::2] == good[1::2]).all()
    assert (np.diff(good[::2]) != 0).all()
    eg, share = (
        mean_regret(one, "switching", kind="switching", switches=3)
        for one in (ba.EG(), ba.FixedShare())
    )
    assert eg > 5 * share


def test_random_means_hurt_exp3_more_than_thompson_sampling():
    assert mean_regret(ba.EXP3(), "random-means") > 3 * mean_regret(
        ba.ThompsonSampling(), "random-means"
    )


def test_drifting_hurts_eg_in_dynamic_regret():
    assert mean_regret(ba.EG(), "drifting", kind="dynamic") > 1.5 * mean_regret(
        ba.FixedShare(10), "drifting", kind="dynamic"
    )


def test_corruption_stays_within_budget_and_hurts_greedy_play():
    clean, corrupted = {"name": "gap", "gap": 0.3}, {"name": "corrupted", "budget": 300.5}
    changed = np.abs(loss_table(clean) - loss_table(corrupted)).max(1)
    assert 290 < changed.sum() <= 300.5
    assert mean_regret(ba.EpsilonGreedy(0), corrupted) > 0.3 * T - 2 * 300


def test_phases_have_their_means_and_lengths_and_hurt_ucb1():
    table = loss_table(
        {"name": "phases", "means": [[0, 1], [0, 0], [1, 0.3]], "lengths": [1, 0, 3]}, horizon=4000
    )
    assert table[:, 0].tolist() == [0] * 1000 + [1] * 3000
    assert abs(table[1000:, 1].mean() - 0.3) < 4 * error_of(table[1000:, 1])
    assert (
        mean_regret(
            ba.UCB1(), {"name": "phases", "means": [[1, 1], [0, 1], [0.7, 0]], "lengths": [2, 1, 7]}
        )
        > 0.3 * T
    )


@pytest.mark.parametrize("name", ["punish-last", "punish-most-played"])
def test_a_punisher_reads_the_past_and_hurts_whoever_stays_put(name):
    env = gym.make(EXPERTS, n_arms=3, horizon=200, adversary=name)
    arms, losses = zip(
        *((arm, seen[3:-1]) for arm, seen, *_ in steps(ba.Uniform(), env)), strict=True
    )
    for t in range(1, 200):
        target = arms[t - 1] if name == "punish-last" else np.bincount(arms[:t]).argmax()
        assert losses[t].tolist() == np.eye(3)[target].tolist()
    assert not losses[0].any()
    assert (play(Fixed(1), env).regret, play(Fixed(1), env, kind="policy").regret) == (199, 0)


MOVING = [
    {"name": name, "optimum": motion, "noise": 0.2}
    for name in ("linear", "quadratic")
    for motion in ("switching", "drifting")
]
CONVEX_ADVERSARIES = [name for name, kind in NAMED.items() if kind.convex] + MOVING


@pytest.mark.parametrize(
    "domain",
    [Ball(radius=3, centre=[5, 1, -2]), Box([0, -2, 1], [1, 2, 1.5]), Simplex(3)],
    ids=lambda one: one.name,
)
@pytest.mark.parametrize("adversary", CONVEX_ADVERSARIES, ids=str)
def test_a_convex_adversary_keeps_to_its_rules(adversary, domain):
    """Played at the boundary, where the bounds are tightest; a gradient must be the slope."""
    env, probe = (
        gym.make(id, domain=domain, adversary=adversary, horizon=200)
        for id in (GRADIENT, TWO_POINT)
    )
    rules, rng = env.unwrapped.rules, np.random.default_rng(0)
    env.reset(seed=0), probe.reset(seed=0)
    for _ in range(200):
        w = domain.centre + 0.999 * (domain.linear_min(rng.normal(size=3)) - domain.centre)
        step = 1e-6 * domain.along(rng.normal(size=3))
        loss, *gradient = env.step(w)[0][3:-1]
        plus, minus = probe.step(np.concatenate([w + step, w - step]))[0][6:8]
        assert 0 <= loss <= 1
        assert np.linalg.norm(domain.along(np.array(gradient))) <= rules.lipschitz * (1 + 1e-12)
        assert (
            rules.gradient_bounds[0] <= min(gradient) <= max(gradient) <= rules.gradient_bounds[1]
        )
        assert (plus - minus) / 2 == pytest.approx(step @ gradient, abs=1e-13)


@pytest.mark.parametrize(
    ("name", "lipschitz", "mean"),
    [
        ("lin", 0.5, 0.45),
        ("quad", 4 / 3, 1 / 2.25),
        ("cone", 2 / 3, 1 / 1.5),
        ("noisy", 1 / 3, 7 / 12),
        ("flip", 1 / 3, 7 / 12),
        ("move", 1, 1.25 / 4),
        ("rlin", 0.5, 0.4875),
        ("quadratic", 1, (0.65 - 0.7 / 2**0.5 + 1 / 3) / 4),
    ],
)
def test_the_named_instances_have_their_formulas(name, lipschitz, mean):
    env = gym.make(CONVEX, adversary=name, horizon=4000)
    losses = [-reward for *_, reward, _ in steps(Fixed([-0.1, 0.8]), env)]
    assert env.unwrapped.rules.lipschitz == pytest.approx(lipschitz)
    assert abs(np.mean(losses) - mean) <= 4 * error_of(losses) + 1e-12
    assert play(Fixed([-0.1, 0.8]), env, kind="pseudo").total_loss == pytest.approx(4000 * mean)


@pytest.mark.parametrize("name", ["linear", "lin", "rlin", "cone", "noisy", "flip"])
def test_these_hurt_one_point_descent_far_more_than_two_point(name):
    assert mean_regret(ba.BGD(), name, TWO_POINT) > 5 * mean_regret(
        ba.TwoPointBGD(), name, TWO_POINT
    )


@pytest.mark.parametrize("name", ["quadratic", "quad"])
def test_these_hurt_whoever_stands_still(name):
    assert mean_regret(ba.OGD(eta=1e-30), name, GRADIENT) > 20 * mean_regret(
        ba.OGD(), name, GRADIENT
    )


def test_move_hurts_whoever_jumps_to_the_last_optimum():
    assert mean_regret(ba.OGD(eta=2), "move", GRADIENT) > 20 * mean_regret(
        ba.OGD(), "move", GRADIENT
    )


def test_flip_hurts_a_running_baseline():
    assert mean_regret(ba.AdaptiveBGD(), "flip", CONVEX) > mean_regret(
        ba.AdaptiveBGD(), "noisy", CONVEX
    )


@pytest.mark.parametrize("adversary", MOVING, ids=str)
def test_a_moving_optimum_hurts_small_steps(adversary):
    slow, quick = (mean_regret(ba.OGD(eta), adversary, GRADIENT, "dynamic") for eta in (1e-4, 3e-2))
    assert slow > 1.2 * quick


def test_chase_hurts_a_fixed_point():
    assert play(Fixed([0.6, 0]), gym.make(CONVEX, adversary="chase")).regret == pytest.approx(
        0.8 * 1000, abs=2
    )


def test_a_users_adaptive_adversary_sees_only_the_past_and_equals_the_built_in_one():
    seen = []

    def punish_last(t, actions, rng):
        seen.append((t, len(actions), actions.flags.writeable))
        return np.arange(3) == (actions[-1] if t else -1)

    own, built_in = (
        gym.make(BANDIT, n_arms=3, horizon=60, adversary=one)
        for one in (punish_last, "punish-last")
    )
    for kind in ("realised", "policy"):
        assert (
            regrets(ba.EXP3(), own, 3, kind=kind).tolist()
            == regrets(ba.EXP3(), built_in, 3, kind=kind).tolist()
        )
    assert set(seen) == {(t, t, False) for t in range(60)}


def test_a_users_oblivious_adversary_is_seeded_and_never_changed():
    class Walk:
        level = 0.0

        def __call__(self, t, rng):
            self.level += rng.random()
            return np.array([self.level % 5, 2.0])

    walk = Walk()
    first, again, other = (
        loss_table(Custom(walk, loss_bounds=(0, 5)), seed, n_arms=2, horizon=20)
        for seed in (0, 0, 1)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert walk.level == 0


@pytest.mark.parametrize(
    ("id", "deal", "message"),
    [
        (BANDIT, lambda t, rng: np.full(10, 2.0), "round 0, arm 0 has 2"),
        (BANDIT, lambda t, rng: np.zeros(3), r"shape \(10,\)"),
        (BANDIT, lambda t, rng: np.full(10, np.nan), "finite"),
        (BANDIT, lambda t: 0, r"f\(t, rng\)"),
        (CONVEX, lambda t, rng: 0.5, "function of the point"),
        (CONVEX, lambda t, rng: lambda w: 7.0, "loss_bounds"),
        (CONVEX, lambda t, rng: lambda w: rng.random(), "before returning the function"),
        (GRADIENT, lambda t, rng: lambda w: 0.5, r"\(loss, gradient\)"),
        (GRADIENT, Custom(lambda t, rng: lambda w: (0.5, np.ones(2)), lipschitz=1), "lipschitz"),
    ],
)
def test_a_faulty_adversary_is_told_why(id, deal, message):
    with pytest.raises(ValueError, match=message):
        play(ba.Uniform(), gym.make(id, horizon=3, adversary=deal))


def test_runs_side_by_side_do_not_share_a_closures_state():
    pulls = np.zeros(3)

    def most_played(t, actions, rng=None):
        pulls[:] = pulls + np.eye(3)[actions[-1]] if t else 0
        return np.eye(3)[pulls.argmax()] * (t > 0)

    own, built_in = (
        gym.make(BANDIT, n_arms=3, horizon=90, adversary=one)
        for one in (most_played, "punish-most-played")
    )
    assert (
        play(ba.EXP3(), own, kind="policy").regret
        == play(ba.EXP3(), built_in, kind="policy").regret
    )
    copies = gym.make_vec(BANDIT, 2, n_arms=3, adversary=most_played)
    copies.reset(seed=0)
    assert sum(copies.step([1, 2])[1] for _ in range(9)).tolist() == [-8, -8]


@pytest.mark.parametrize(
    ("id", "name", "option", "shape"),
    [
        (BANDIT, "phases", "means", (1, 2)),
        (CONVEX, "linear", "optimum", (1, 2)),
        (CONVEX, "cone", "optimum", (2,)),
    ],
)
def test_changing_an_array_after_make_leaves_the_game_alone(id, name, option, shape):
    values = np.reshape([0.2, 0.7], shape)
    env = gym.make(id, horizon=50, adversary={"name": name, option: values})
    before = play(ba.Uniform(), env).regret
    values[...] = 0.5
    assert play(ba.Uniform(), env).regret == before


@pytest.mark.parametrize(
    ("id", "agent", "loss"),
    [
        (CONVEX, ba.BGD(), lambda w: (0.5, np.ones(2))),
        (TWO_POINT, ba.TwoPointBGD(), lambda w: 0.5 + w[0] / 2),
    ],
)
def test_a_false_lipschitz_constant_is_caught_wherever_a_round_disproves_it(id, agent, loss):
    with pytest.raises(ValueError, match=r"lipschitz is 0\.0001"):
        play(agent, gym.make(id, adversary=Custom(lambda t, rng: loss, lipschitz=1e-4)))
