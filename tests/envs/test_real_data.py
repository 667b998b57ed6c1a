"""Values recomputed independently from three public tables."""

import math

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import BGD, EG, EXP3, Uniform
from bandit_arena import compare
from bandit_envs import Forecasts, Portfolio, Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, Fixed, play, run_python, steps


def close(value):
    return pytest.approx(value, rel=1e-6)


def wealth(agent, market):
    return math.exp(-play(agent, gym.make(GRADIENT, adversary=market)).total_loss)


def test_nyse_with_all_stocks(data):
    market = Portfolio.read(data / "nyse_o_relatives.csv")
    env = play(EG(eta=0.05), gym.make(GRADIENT, adversary=market))
    best = env.comparator
    assert (math.exp(-best.loss), math.exp(-env.total_loss), env.regret) == close(
        (250.59707, 27.094890, 2.22450124)
    )
    assert best.gap < 1e-6
    weights = {
        "comme": 0.276735,
        "espey": 0.195303,
        "iroqu": 0.092711,
        "kinar": 0.250706,
        "meico": 0.184545,
    }
    assert best.action == pytest.approx([weights.get(name, 0) for name in market.labels], abs=1e-6)
    assert wealth(Fixed(np.full(36, 1 / 36)), market) == close(27.075246)
    stock = play(Uniform(), gym.make(BANDIT, adversary=market)).comparator
    assert (stock.label, math.exp(-stock.loss)) == ("morris", close(54.140364))


def test_bgd_plays_nyse_on_one_number_a_day(data):
    env = gym.make(
        CONVEX, adversary=Portfolio.read(data / "nyse_o_relatives.csv"), on_infeasible="raise"
    )
    relatives = pd.read_csv(data / "nyse_o_relatives.csv", index_col=0).to_numpy()
    played = np.array([step[0] for step in steps(BGD(), env)])
    assert env.observation_space.shape == (36 + 1 + 1,)
    assert compare([BGD()], env, seeds=1).regret["BGD"] == close(
        5.52384637 - np.log((played * relatives).sum(1)).sum()
    )


@pytest.mark.parametrize(
    ("pair", "stock", "best", "weight", "slow", "quick"),
    [
        (["iroqu", "kinar"], 8.9151079, 73.701184, 0.539392, 70.858033, 64.429065),
        (["comme", "kinar"], 52.020292, 144.00849, 0.652036, 117.15892, 110.95736),
        (["comme", "meico"], 52.020292, 102.96068, 0.597952, 97.938300, 94.284377),
        (["ibm", "coke"], 13.357385, 15.070880, 0.430850, 14.999936, 14.903538),
    ],
)
def test_nyse_pairs(data, pair, stock, best, weight, slow, quick):
    market = Portfolio.read(data / "nyse_o_relatives.csv", columns=pair)
    point, arm = (
        play(Uniform(), gym.make(id, adversary=market)).comparator for id in (CONVEX, BANDIT)
    )
    assert (math.exp(-arm.loss), math.exp(-point.loss)) == close((stock, best))
    assert point.action[0] == pytest.approx(weight, abs=1e-6)
    assert (wealth(EG(eta=0.01), market), wealth(EG(eta=0.05), market)) == close((slow, quick))


def test_electric_load(data):
    path = data / "electric_load_experts.csv"
    scaled = Forecasts.read(path, "load", scale=1e-8)
    experts = gym.make(EXPERTS, adversary=scaled)
    assert [play(Fixed(i), experts).total_loss for i in range(3)] == close(
        [2.4525716, 3.2276814, 6.1033004]
    )
    totals = [
        play(EG(eta), experts, kind="mixture").total_loss
        for eta in (math.sqrt(math.log(3) / 112), 10)
    ]
    assert totals == close([3.8224507, 2.6326016])
    assert play(EG(), gym.make(GRADIENT, adversary=scaled)).comparator.loss == close(2.3302691)

    agent, table = EG(eta=10), pd.read_csv(path, index_col=0).to_numpy()
    weights = np.array([np.full(3, 1 / 3), *(agent.probabilities for _ in steps(agent, experts))])[
        :-1
    ]
    assert (((weights * table[:, :3]).sum(1) - table[:, 3]) ** 2).sum() / 1e8 == close(2.4432501)

    raw = Forecasts.read(path, outcome="load")
    mix = play(Fixed(np.full(3, 1 / 3)), gym.make(CONVEX, adversary=raw))
    expert = play(Fixed(0), gym.make(EXPERTS, adversary=raw)).comparator
    rmse = np.sqrt(np.array([expert.loss, mix.total_loss, mix.comparator.loss]) / 112)
    assert (expert.label, rmse) == ("gam", close([1479.7960, 1560.1697, 1442.4276]))
    assert mix.comparator.action == pytest.approx([0.719170, 0.200884, 0.079946], abs=1e-6)
    assert mix.comparator.certified


def test_seattle(data):
    path = data / "seattle_node1_rtt.csv"
    frame = pd.read_csv(path)
    capped = gym.make(EXPERTS, adversary=Table(frame.clip(upper=1)))
    env = play(EG(eta=math.sqrt(math.log(96) / 688)), capped, kind="mixture")
    assert (env.comparator.label, env.comparator.loss, env.total_loss) == (
        "node5",
        close(53.58),
        close(90.958372),
    )
    assert play(Uniform(), capped, kind="mixture").total_loss == close(165.338125)

    raw = gym.make(BANDIT, adversary=Table.read(path))
    arms = [step[0] for step in steps(EXP3(), raw)]
    assert raw.unwrapped.rules.loss_bounds == (0.01, 39.2)
    assert play(EXP3(), raw).regret == close(
        frame.to_numpy()[range(688), arms].sum() - frame.sum().min()
    )


@pytest.mark.slow
def test_the_command_line_prints_the_same_figures(data, tmp_path):
    command = ["-m", "bandit_arena", "run", "--seeds", 3]
    printed = run_python(
        *command,
        GRADIENT,
        "--data",
        data / "nyse_o_relatives.csv",
        "-a",
        "EG(eta=0.05),BGD",
        cwd=tmp_path,
    )
    assert all(
        figure in printed for figure in ("250.597", "27.09489", "2.224501", "proved gap", "BGD")
    )
    assert "node5" in run_python(*command, "--data", data / "seattle_node1_rtt.csv", cwd=tmp_path)
