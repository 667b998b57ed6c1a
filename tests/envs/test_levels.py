"""Neither rows that are never played nor a level that all the arms share may move a regret."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_arena import compare
from bandit_envs import Custom, Forecasts, Portfolio, Supervised, Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, Fixed, play, regrets

RNG = np.random.default_rng(0)
LOSSES = np.round(RNG.random((2000, 3)) * [1, 0.8, 1] * 1024) / 1024  # exact beside 1e12
TRUTH = RNG.normal(size=2000)
FORECASTS = TRUTH[:, None] + RNG.normal(size=(2000, 3)) * [0.3, 1, 2]
LEVELS = {
    "offset": LOSSES + 1e12,
    "negative offset": LOSSES - 1e12,
    "rising": LOSSES + 1e8 * np.arange(2000)[:, None],
    "one huge row": np.vstack([[1e20] * 3, LOSSES[1:]]),
}


def lowered(table):
    return table - table.min(1, keepdims=True)


@pytest.mark.parametrize(
    ("make", "id"),
    [
        (Table, EXPERTS),
        (Table, GRADIENT),
        (lambda rows: Portfolio(1 + rows / 10, check=False), GRADIENT),
        (lambda rows: Forecasts(rows, rows[:, 0] ** 2), EXPERTS),
        (lambda rows: Supervised(rows, rows[:, 0]), GRADIENT),
    ],
)
def test_bounds_come_from_the_rows_played(make, id):
    longer = gym.make(id, adversary=make(np.vstack([LOSSES, [1000, 0, 0]])), horizon=2000)
    assert longer.unwrapped.rules == gym.make(id, adversary=make(LOSSES)).unwrapped.rules


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("agent", [ba.EG(), ba.EG(anytime=True), ba.OGD()], ids=str)
def test_a_series_level_does_not_set_the_rate_on_the_simplex(agent, loss):
    games = (Forecasts(FORECASTS[:300] + level, TRUTH[:300] + level, loss) for level in (0, 1000))
    low, high = (compare([agent], gym.make(GRADIENT, adversary=one), seeds=1) for one in games)
    (low,), (high,) = low.runs.values(), high.runs.values()
    assert high.curves[0, -1] == pytest.approx(low.curves[0, -1], rel=1e-6)
    assert high.curves[0, -1] <= high.bound.value == pytest.approx(low.bound.value, rel=1e-6)
    assert high.certified


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "kind", ["realised", "mixture", "pseudo", "dynamic", "switching", "policy"]
)
def test_every_kind_of_regret_ignores_a_shared_level(kind, level):
    options = {"kind": kind, "switches": 2 if kind == "switching" else None}
    table = LEVELS[level]
    high, low = (
        play(ba.Uniform(), gym.make(BANDIT, adversary=Table(one)), **options)
        for one in (table, lowered(table))
    )
    assert high.regret == pytest.approx(low.regret, abs=1e-9)
    assert high.comparator.action == low.comparator.action
    assert high.total_loss == pytest.approx(low.total_loss + table.min(1).sum(), rel=1e-12)


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_is_ignored_on_the_simplex_and_by_a_users_adversary(level):
    table = LEVELS[level][:200]
    totals = lowered(table).sum(0)
    env = gym.make(CONVEX, adversary=Table(table))
    assert regrets(Fixed([0.5, 0, 0.5]), env, 1) == pytest.approx(totals[::2].mean() - totals.min())
    deal = Custom(lambda t, past, rng: table[t], loss_bounds=(table.min(), table.max()))
    env = gym.make(BANDIT, n_arms=3, horizon=200, adversary=deal)
    for kind in ("realised", "policy"):
        assert regrets(Fixed(0), env, 1, kind=kind) == pytest.approx(totals[0] - totals.min())


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("agent", [ba.FollowTheLeader(), ba.AdaHedge(), ba.EG(eta=0.1)], ids=str)
def test_agents_that_see_every_loss_ignore_it_too(agent, level):
    table = LEVELS[level]
    high, low = (gym.make(EXPERTS, adversary=Table(one)) for one in (table, lowered(table)))
    assert regrets(agent, high, 3) == pytest.approx(regrets(agent, low, 3), abs=1e-9)


def test_a_round_in_which_every_forecast_is_the_same_and_absurd_changes_nothing():
    clean = Forecasts(FORECASTS[:200], TRUTH[:200])
    spoilt = Forecasts(np.vstack([[1e10] * 3, FORECASTS[:200]]), np.append(0, TRUTH[:200]))
    agent = Fixed([0.1, 0.2, 0.7])
    high, low = (play(agent, gym.make(CONVEX, adversary=one)) for one in (spoilt, clean))
    assert high.regret == pytest.approx(low.regret, abs=1e-6)
    assert high.comparator.certified


def test_a_users_convex_losses_keep_the_digits_that_they_have():
    def deal(t, rng):
        return lambda w: (1e12 + (w[0] - 0.5) ** 2, 2 * (w - 0.5))

    env = gym.make(CONVEX, dim=1, horizon=300, adversary=Custom(deal, loss_bounds=(0, 2e12)))
    tracked = play(Fixed([0.2]), env)
    assert tracked.regret == pytest.approx(300 * 0.09, abs=300 * np.spacing(1e12))
    assert tracked.comparator.action == pytest.approx([0.5], abs=0.02)


def test_a_table_at_a_high_level_is_not_taken_to_end_in_its_mean():
    frame = pd.DataFrame(1e6 + LOSSES[:300], columns=["a", "b", "c"])
    assert Table(frame).rounds == 300
    frame.loc[300] = frame.mean()
    with pytest.raises(ValueError, match="mean of the others"):
        Table(frame)
