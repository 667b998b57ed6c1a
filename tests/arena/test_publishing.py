"""What a paper needs: checkpoints, grids of settings, figures that can be styled, and tables."""

import gymnasium as gym
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import bandit_agents as ba
from bandit_arena import bench, check_agent, compare, find_worst_case, self_play, sweep
from bandit_arena.output.tables import estimate
from bandit_envs import Table
from helpers import BANDIT, CONVEX, EXPERTS, Fixed, Greedy, play, regrets

GAME = gym.make(BANDIT, n_arms=3, horizon=300, adversary={"name": "gap", "gap": 0.3})


@pytest.mark.parametrize(
    ("agent", "id"), [(ba.EXP3(), BANDIT), (Greedy(), BANDIT), (ba.BGD(), CONVEX)], ids=str
)
def test_checkpoints_pick_rounds_from_the_whole_curve_and_change_no_run(agent, id):
    env = gym.make(id, horizon=300)
    whole = compare({"it": agent}, env, seeds=3, checkpoints=300)
    assert whole.rounds.tolist() == list(range(1, 301))
    assert whole.regret["it"] == pytest.approx(regrets(agent, env, 3))
    for wanted, first in {"log": [1, 2, 3], (70, 2, 5): [2, 5, 70, 300], 4: [75, 150, 225]}.items():
        some = compare({"it": agent}, env, seeds=3, checkpoints=wanted)
        assert some.rounds[: len(first)].tolist() == first
        assert some.runs["it"].curves == pytest.approx(whole.runs["it"].curves[:, some.rounds - 1])
        rounds, curve = play(agent, env, checkpoints=wanted).curve
        assert rounds.tolist() == some.rounds.tolist()
        assert curve == pytest.approx(some.runs["it"].curves[0])


def test_a_checkpoints_regret_is_that_of_a_hand_calculation():
    env = gym.make(BANDIT, adversary=Table([[1, 0], [1, 0], [0, 3], [1, 0]]))
    results = compare({"it": Fixed(0)}, env, seeds=1, checkpoints=[2, 3])
    assert results.runs["it"].curves.tolist() == [[2, 0, 0]]


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [("ln", "'log'"), ([0, 5], "from 1"), ([1.5], "whole"), ([301], "past the horizon"), (0, "0")],
)
def test_bad_checkpoints_are_refused(wanted, cause):
    with pytest.raises(ValueError, match=cause):
        compare([ba.EXP3()], GAME, seeds=1, checkpoints=wanted)


def test_a_folder_does_not_resume_with_other_checkpoints(tmp_path):
    compare([ba.EXP3()], GAME, seeds=2, checkpoints=[1, 2], out=tmp_path)
    with pytest.raises(FileExistsError):
        compare([ba.EXP3()], GAME, seeds=2, checkpoints=[3, 4], out=tmp_path)


@pytest.fixture(scope="module")
def grid():
    over = {"eta": [0.01, 0.1, 1], "gamma": [0, 0.2], "adversary.gap": [0.1, 0.3]}
    return sweep([ba.EXP3(), ba.TsallisINF(), ba.UCB1()], GAME, over, seeds=8)


def mean_at(eta, gamma, gap):
    env = gym.make(GAME.spec, adversary={"name": "gap", "gap": gap})
    return regrets(ba.EXP3(eta=eta, gamma=gamma), env, 8).mean()


def test_a_grid_plays_every_combination_and_finds_each_games_best(grid):
    assert len(grid.results) == 12
    for setting, results in grid.results.items():
        assert results.regret["EXP3"].mean() == mean_at(*setting)
    best = grid.best().set_index(["agent", "adversary.gap"])
    settings = [(eta, gamma) for eta in (0.01, 0.1, 1) for gamma in (0, 0.2)]
    winner = min(settings, key=lambda setting: mean_at(*setting, 0.3))
    assert tuple(best.loc[("EXP3", 0.3), ["eta", "gamma"]]) == winner
    assert best.loc[("TsallisINF", 0.3), ["eta", "gamma"]].isna().tolist() == [False, True]


def test_a_heat_map_has_each_cell_in_its_place(grid):
    ax = grid.plot(agent="EXP3")
    expected = [
        [max(mean_at(eta, gamma, gap) for gap in (0.1, 0.3)) for eta in (0.01, 0.1, 1)]
        for gamma in (0, 0.2)
    ]
    assert ax.collections[0].get_array().tolist() == expected
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.01", "0.1", "1"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0", "0.2"]
    assert [one.get_title() for one in grid.plot().figure.axes[:-1]] == [
        "EXP3",
        "TsallisINF (it has no gamma)",
    ]
    bar = grid.plot(agent="EXP3").figure.axes[-1]
    places = bar.transData.transform([(0, tick) for tick in bar.get_yticks()])[:, 1]
    is_drawn = (bar.bbox.y0 - 1e-6 <= places) & (places <= bar.bbox.y1 + 1e-6)
    assert np.min(expected) <= bar.get_yticks()[is_drawn].min()
    framed = grid.plot(x="eta", y="adversary.gap", agent="EXP3").patches
    assert sorted(frame.get_y() for frame in framed) == [0, 1]  # one in each game
    with pytest.raises(ValueError, match="2 agents to draw"):
        grid.plot(pyplot.subplots()[1])


def test_the_command_sweeps_a_grid_and_draws_only_png_unless_asked(arena, tmp_path):
    command = ["sweep", BANDIT, "--agent", "EXP3", "--horizon", 50, "--seeds", 3]
    command += ["--over", "eta", "--at", "0.1,1", "--over", "gamma", "--at", "0,0.1"]
    arena(*command, "--out", "plain")
    arena(*command, "--out", "more", "--formats", "pdf")
    assert [path.name for path in tmp_path.glob("plain/sweep.[ps]*")] == ["sweep.png"]
    assert sorted(path.suffix for path in tmp_path.glob("more/sweep.[ps]*")) == [".pdf", ".png"]
    before = (tmp_path / "more" / "sweep.pdf").read_bytes()
    arena(*command[:-1], "0,0.1,0.5", "--out", "more")
    assert len((tmp_path / "more" / "sweep.pdf").read_bytes()) > len(before)


def test_a_sweep_over_one_rate_gives_the_best_value():
    swept = sweep([ba.EXP3(), ba.UCB1()], GAME, "eta", [0.001, 0.1], seeds=8)
    assert mean_at(0.1, 0, 0.3) < mean_at(0.001, 0, 0.3)
    assert swept.best()[["agent", "eta"]].to_numpy().tolist() == [["EXP3", 0.1]]


def test_commands_take_a_range_of_seeds(arena):
    printed = arena("run", "--agent", "EXP3", "--horizon", 50, "--seeds", "1000-1009")[1]
    mean = regrets(ba.EXP3(), gym.make(BANDIT, horizon=50), range(1000, 1010)).mean()
    assert f"{mean:.1f} ±" in printed


def test_a_plot_takes_quantiles_colours_and_log_axes():
    results = compare([ba.EXP3(), ba.Uniform()], GAME, seeds=30, kind="pseudo", checkpoints="log")
    ax = results.plot(logx=True, logy=True, band=(0.1, 0.9), colours={"EXP3": "red"}, legend=False)
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_legend()) == ("log", "log", None)
    assert to_hex(ax.lines[0].get_color()) == "#ff0000"
    x, y = ax.collections[0].get_paths()[0].vertices.T
    edges = np.quantile(results.regret["EXP3"], [0.1, 0.9])
    assert np.unique(y[x == 300]) == pytest.approx(edges)
    assert "10% to 90% of runs" in ax.get_ylabel()
    with pytest.raises(ValueError, match="two quantiles"):
        results.plot(band=(10, 90))


@pytest.mark.parametrize("logy", [False, True])
def test_negative_regret_stays_in_view(logy):
    env = gym.make(EXPERTS, adversary="switching")
    results = compare([ba.FixedShare(), ba.Uniform()], env, seeds=4)
    least = results.runs["FixedShare"].curves.mean(0).min()
    assert results.plot(logy=logy).get_ylim()[0] <= least < 0


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0)])
def test_panels_that_share_a_log_axis_all_stay_in_view(order):
    tables = [[[0.01, 0]] * 5, [[900, 0]] * 5, [[0, 50], [0, 0], [0, 0], [0, 0], [0, 0]]]
    _, axes = pyplot.subplots(1, len(order), sharey=True)
    for i, ax in zip(order, axes, strict=True):
        env = gym.make(BANDIT, adversary=Table(tables[i]))
        compare([Fixed(0)], env, seeds=1).plot(ax, logy=True)
    drawn = np.concatenate([ax.lines[0].get_ydata() for ax in axes])
    low, high = axes[0].get_ylim()
    assert low <= drawn.min() < drawn.max() <= high


def test_a_sweeps_values_are_spelt_short_but_apart():
    for values, spelt in {(10**-1.5, 1): "0.03162 &", (0.100001, 0.100002): "0.100002 &"}.items():
        assert spelt in sweep([ba.EXP3()], GAME, "eta", values, seeds=2).to_latex()


@pytest.mark.parametrize(
    ("mean", "half", "spelt"),
    [
        (12345.6, 678.9, "12350 ± 680"),
        (3.14159, 0.0996, "3.14 ± 0.10"),
        (-0.004, 1.23, "0.0 ± 1.2"),
        (5000, 0, "5000 ± 0"),
        (1.2345e-9, 2.2e-11, "(1.235 ± 0.022)e-9"),
    ],
)
def test_a_mean_has_the_digits_that_its_interval_supports(mean, half, spelt):
    assert estimate(mean * (1 + 1e-9), mean - half, mean + half) == spelt


def test_latex_has_the_terminals_digits_and_the_best_and_its_ties_in_bold():
    agents = {"mine_1": ba.EXP3(), "η Λ": ba.EXP3(eta_scale=1.001), "chance": ba.Uniform()}
    results = compare(agents, GAME, seeds=30)
    rows = [line.split(" & ") for line in results.to_latex().splitlines() if r"\pm" in line]
    bold = {name: r"\boldmath" in cell for name, cell in rows}
    assert bold == {r"mine\_1": True, r"$\eta$ $\Lambda$": True, "chance": False}
    for _, cell in rows:
        assert cell.split("$")[1].replace(r"\pm", "±") in " ".join(str(results).split())


@pytest.mark.slow
def test_every_result_has_an_html_form_in_which_names_stay_text():
    class Odd(ba.EXP3):
        def __repr__(self):
            return "<b>odd"

    short = gym.make(BANDIT, n_arms=2, horizon=20)
    shown = [
        compare([Odd()], short, seeds=2),
        sweep({"<b>odd": ba.EXP3()}, short, "eta", [0.1, 1], seeds=2),
        sweep({"<b>odd": ba.EXP3()}, short, {"eta": [0.1, 1], "gamma": [0, 1]}, seeds=2),
        bench({"<b>odd": ba.EXP3()}, seeds=2, horizon=20),
        self_play(Odd(), ba.EXP3(), "matching-pennies", horizon=20, seeds=2),
        check_agent(Odd(), raises=False),
    ]
    for result in shown:
        page = result._repr_html_()
        assert "<table>" in page
        assert "&lt;b&gt;odd" in page
        assert "<b>" not in page
    assert "<table>" in find_worst_case(ba.EXP3(), short, candidates=10)._repr_html_()
