"""A user's adversary reads the Rules, has options, and declares its means."""

import dataclasses
import functools

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import EXP3
from bandit_arena import compare, sweep
from bandit_envs import Custom
from helpers import BANDIT, CONVEX, TWO_POINT, Fixed, loss_table, play, regrets


def noisy(t, rng, gap=0.1, best=0):
    return rng.random(3) < means(t, gap, best)


def means(t, gap, best):
    return 0.5 - gap * (np.arange(3) == best)


class Coins:
    def __init__(self, gap=0.1, best=0):
        self.gap = gap
        self.best = best
        self.means = means(0, gap, best)

    def __call__(self, t, rng):
        return rng.random(3) < self.means

    def expected(self, t):
        return self.means


@dataclasses.dataclass(slots=True)
class Record:
    gap: float = 0.1
    seen: list = dataclasses.field(default_factory=list)

    def __call__(self, t, rng):
        return noisy(t, rng, self.gap)


def game(adversary, horizon=50):
    return gym.make(BANDIT, n_arms=3, horizon=horizon, adversary=adversary)


@pytest.mark.parametrize(
    "deal",
    [
        lambda t, rules, rng: rng.random(rules.n_arms),
        lambda t, rng, rules: rng.random(rules.n_arms),
        lambda t, rng, *, rules: rng.random(rules.n_arms),
        lambda t, rng, scale=1, rules=None: scale * rng.random(rules.n_arms),
        lambda t, past, rules, rng: rng.random(rules.n_arms + len(past) - t),
    ],
)
def test_the_rules_come_by_name_and_leave_the_losses_alone(deal):
    without = loss_table(lambda t, rng: rng.random(4), n_arms=4, horizon=5)
    assert (loss_table(deal, n_arms=4, horizon=5) == without).all()


@pytest.mark.parametrize(
    ("adversary", "title"),
    [
        (Custom(noisy, gap=0.2, best=0), "noisy(gap=0.2)"),
        (functools.partial(noisy, gap=0.2), "noisy(gap=0.2)"),
        (Coins(0.2), "Coins(gap=0.2)"),
        (Custom(Coins(), gap=0.2), "Coins(gap=0.2)"),
        (Record(0.2), "Record(gap=0.2)"),
    ],
)
def test_options_take_effect_and_show_in_the_title(adversary, title):
    by_hand = game(lambda t, rng: rng.random(3) < [0.3, 0.5, 0.5])
    results = compare([EXP3()], game(adversary), seeds=2)
    assert f": {title}, " in results.title
    assert results.regret["EXP3"].tolist() == regrets(EXP3(), by_hand, 2).tolist()


COINS = Coins(best=2)


@pytest.mark.parametrize(
    "adversary",
    [
        Custom(noisy, means=means, best=2),
        Custom(COINS, means="means"),
        Custom(COINS, means="expected"),
        Custom(COINS, means=COINS.expected),
    ],
)
def test_a_sweep_moves_the_means_with_the_option(adversary):
    env = game(adversary)
    swept = sweep({"it": Fixed(0)}, env, "adversary.gap", [0.2, 0.4], seeds=2, kind="pseudo")
    for gap, results in swept.results.items():
        assert results.regret["it"] == pytest.approx([50 * gap] * 2)
    assert "(best=2)" in swept.title


def test_means_are_read_after_the_deal_from_the_runs_own_state():
    class Drawn:
        def __call__(self, t, rng):
            self.p = rng.random(3)
            return self.p

    env = game(Custom(Drawn(), means="p"))
    assert regrets(EXP3(), env, 3, kind="pseudo") == pytest.approx(regrets(EXP3(), env, 3))


def test_means_are_read_only_for_pseudo_regret():
    assert play(Fixed(0), game(Custom(noisy, means=lambda t: 1 / 0))).total_loss > 0


def wobbling(t, rng):
    noise = rng.uniform(0, 0.5)
    return lambda w: (w[0] - 0.5) ** 2 / 8 + noise


@pytest.mark.parametrize(("id", "point"), [(CONVEX, [0.0]), (TWO_POINT, [0.0, 1.0])])
def test_convex_means_are_a_function_of_the_point(id, point):
    class Still(Fixed):
        needs = "bandit" if id == CONVEX else "two-point"

    adversary = Custom(wobbling, means=lambda t: lambda w: (w[0] - 0.5) ** 2 / 8 + 0.25)
    env = gym.make(id, dim=1, horizon=16, adversary=adversary)
    assert play(Still(point), env, kind="pseudo").regret == pytest.approx(16 / 32, abs=1e-6)


def swinging(t, rng):
    return rng.random(3) < np.roll([0.1, 0.9, 0.9], t)


@pytest.mark.parametrize(
    ("adversary", "message"),
    [
        (Coins(), "has none that are known"),
        (Custom(noisy, means=[0.5, 0.5]), r"means must have shape \(3,\)"),
        (Custom(noisy, means=[0.4, 0.5, 1.5]), "arm 2 has a mean of 1.5"),
        (Custom(noisy, means=[0.4, 0.8, 0.5]), "not those of the losses.*arm 1"),
        (Custom(swinging, means=lambda t: np.roll([0.1, 0.9, 0.9], t + 1)), "not those of"),
    ],
)
def test_wrong_means_are_refused(adversary, message):
    with pytest.raises(ValueError, match=message):
        regrets(EXP3(), game(adversary, 1000), 1, kind="pseudo")


def test_honest_means_pass_and_wrong_convex_ones_do_not():
    honest = Custom(swinging, means=lambda t: np.roll([0.1, 0.9, 0.9], t))
    assert regrets(Fixed(0), game(honest, 900), 3, kind="pseudo") == pytest.approx([0] * 3)
    env = gym.make(CONVEX, dim=1, adversary=Custom(wobbling, means=lambda t: lambda w: 0.9))
    with pytest.raises(ValueError, match="at the points played"):
        play(Fixed([0.0]), env, kind="pseudo")


class Forgetful(Coins):
    def __init__(self, gap=0.1, best=0):
        self.gap = gap
        self.means = means(0, gap, best)


def shrinking(t, rng, rules):
    return noisy(t, rng, rules.horizon**-0.5)


@pytest.mark.parametrize(
    ("adversary", "over", "message"),
    [
        (Custom(noisy, means=[0.4, 0.5, 0.5]), "adversary.gap", "lambda t, gap"),
        (Custom(COINS, means=lambda t: COINS.means), "adversary.gap", "lambda t, gap"),
        (Custom(shrinking, means=[0.4, 0.5, 0.5]), "horizon", "lambda t, rules"),
        (Forgetful(best=1), "adversary.gap", "self.means.*does not store best"),
        (Forgetful(gap=0, best=1), "adversary.gap", "does not store best"),
        (noisy, "adversary.gapp", "Did you mean 'adversary.gap'"),
    ],
)
def test_a_sweep_that_would_go_wrong_is_refused(adversary, over, message):
    with pytest.raises(ValueError, match=message):
        sweep([EXP3()], game(adversary), over, [1, 2], seeds=1)


@pytest.mark.parametrize(
    ("deal", "keywords", "message"),
    [
        (lambda t, actions, rng: 0, {"means": [0, 0]}, "reacts to the player"),
        (lambda t, rng, gap: 0, {}, "options that have defaults"),
        (lambda t, rng, means=(0, 1): 0, {"means": [1, 0]}, "functools.partial"),
        (noisy, {"gapp": 1}, "Did you mean 'gap'"),
        (noisy, {"means": "p"}, "is a function"),
        (noisy, {"means": lambda t, rng: 0}, "can have: t, rules, gap, best"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(deal, keywords, message):
    with pytest.raises(ValueError, match=message):
        Custom(deal, **keywords)


def test_a_folder_resumes_only_with_the_same_options(tmp_path):
    compare([EXP3()], game(Custom(noisy, gap=0.2)), seeds=2, out=tmp_path)
    assert compare([EXP3()], game(Custom(noisy, gap=0.2)), seeds=2, out=tmp_path).reused == 2
    with pytest.raises(FileExistsError, match=r"noisy\(gap=0.2\)"):
        compare([EXP3()], game(Custom(noisy, gap=0.3)), seeds=2, out=tmp_path)


def test_the_command_line_sets_and_sweeps_options(arena, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Flat:\n"
        "    def __init__(self, gap=0.1, top=0.5):\n"
        "        self.gap, self.top, self.p = gap, top, [top, top - gap]\n"
        "    def __call__(self, t, rng):\n"
        "        return rng.random(2) < self.p\n"
    )
    command = "sweep --arms 2 --horizon 20 --seeds 2 --over adversary.gap --at 0.1,0.2 -a EXP3"
    adversary = "mine.py:Flat(top=0.9, means='p')"
    status, printed = arena(*command.split(), "--kind", "pseudo", "--adversary", adversary)
    assert status == 0
    assert "Flat(top=0.9)" in printed
