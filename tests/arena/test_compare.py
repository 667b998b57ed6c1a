import pickle
import sys
import time

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import wrappers
from scipy import stats

import bandit_agents as ba
from bandit_arena import Results, compare
from bandit_arena.output import progress
from bandit_arena.runner import scheduling
from bandit_envs import Portfolio, RegretWrapper
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, ROOT, Fixed, Greedy, at_home, play, regrets


@pytest.mark.parametrize("name", ba.AGENTS)
def test_a_seed_gives_one_run_by_hand_and_in_any_batch_on_any_workers(name):
    agent, env = at_home(name, horizon=500)
    by_hand = play(agent, env, 299)
    many = compare([agent], env, seeds=300, workers=1)
    np.testing.assert_array_equal(many.runs[name].curves[299], by_hand.curve.regret)
    np.testing.assert_array_equal(regrets(agent, env, 300, workers=2), many.regret[name])
    assert regrets(agent, env, [299]).item() == by_hand.regret
    np.testing.assert_array_equal(regrets(agent, env, [7, 299, 2]), many.regret[name][[7, 299, 2]])


MARKET = Portfolio(np.random.default_rng(0).uniform(0.8, 1.25, (130, 4)))


@pytest.mark.parametrize(
    ("agent", "id", "keywords", "kind"),
    [
        (ba.EXP3(), BANDIT, {}, {"kind": "mixture"}),
        (ba.UCB1(), BANDIT, {}, {"kind": "mixture"}),
        (ba.EXP3(eta=50), BANDIT, {"adversary": "drifting"}, {"kind": "pseudo"}),
        (ba.EG(), EXPERTS, {"adversary": "switching"}, {"kind": "switching", "switches": 2}),
        (ba.EXP3(), BANDIT, {"adversary": "punish-most-played"}, {"kind": "policy"}),
        (ba.EXP3(), BANDIT, {"max_episode_steps": 77}, {"kind": "dynamic"}),
        (
            ba.BGD(),
            CONVEX,
            {"adversary": "chase", "domain": "simplex", "dim": 5},
            {"kind": "dynamic"},
        ),
        (ba.OGD(eta=9), GRADIENT, {"adversary": "linear", "domain": "box"}, {"kind": "pseudo"}),
        (ba.EG(), GRADIENT, {"adversary": MARKET}, {}),
        (Greedy(), BANDIT, {}, {}),
    ],
)
def test_every_kind_of_regret_agrees_with_the_wrapper(agent, id, keywords, kind):
    env = gym.make(id, horizon=130, **keywords)
    (runs,) = compare([agent], env, seeds=40, **kind).runs.values()
    for seed in (0, 39):
        np.testing.assert_allclose(
            runs.curves[seed], play(agent, env, seed, **kind).curve.regret, atol=1e-9
        )


def test_a_subclass_and_a_patched_agent_run_their_own_code():
    class Stubborn(ba.EXP3):
        def choose(self):
            return 0

    class Faithful(ba.EXP3):
        def learn(self, feedback):
            super().learn(feedback)

    patched, env = ba.UCB1(), gym.make(BANDIT, horizon=50)
    patched.choose = lambda: 0
    results = compare([Stubborn(), patched, Fixed(0), Faithful(), ba.EXP3()], env, seeds=5)
    stubborn, patched, fixed, faithful, exp3 = (one.tolist() for one in results.regret.values())
    assert stubborn == patched == fixed != faithful == exp3
    assert results.summary()["bound"].notna().tolist() == [False] * 4 + [True]


def test_wrappers_are_honoured_and_nothing_of_the_callers_is_touched():
    env = RegretWrapper(
        wrappers.TransformAction(gym.make(BANDIT, horizon=30), abs, None), "dynamic"
    )
    agents = [Greedy(), ba.EXP3()]
    before = pickle.dumps((agents, env))
    compare(agents, env, seeds=2)
    assert pickle.dumps((agents, env)) == before
    shifted = wrappers.TransformAction(gym.make(BANDIT, horizon=30), lambda arm: arm + 1, None)
    assert regrets(Fixed(0), shifted, 4).tolist() == regrets(Fixed(1), env, 4).tolist()


@pytest.mark.slow
def test_long_plain_python_work_moves_to_processes_with_the_same_results(monkeypatch):
    env, sent = gym.make(BANDIT, horizon=50), []
    expected = regrets(Greedy(), env, 8, workers=1)
    original = scheduling.Schedule.run_in_processes
    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(
        scheduling.Schedule, "run_in_processes", lambda *args: sent.append(original(*args))
    )
    assert regrets(Greedy(), env, 8, workers=2).tolist() == expected.tolist()
    assert sent


def test_long_work_shows_a_progress_bar_on_a_terminal(monkeypatch, capsys):
    class Slow(ba.Agent):
        def choose(self):
            time.sleep(0.05)
            return 0

    monkeypatch.setattr(progress, "WORTH_A_BAR", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    regrets(Slow(), gym.make(BANDIT, horizon=10), 1)
    assert "Playing" in capsys.readouterr().err


class Fragile(ba.Agent):
    def start(self):
        self.rounds = iter(range(7))

    def choose(self):
        return 1 // (6 - next(self.rounds))


def test_an_agent_that_raises_is_reported_and_spares_the_others():
    env = gym.make(BANDIT, horizon=20)
    with pytest.warns(
        RuntimeWarning, match="Fragile failed on seed 3 in round 6: ZeroDivisionError"
    ):
        results = compare([Fragile(), ba.EXP3()], env, seeds=[3, 4])
    assert results.regret.keys() == {"EXP3"}
    assert results.regret["EXP3"].tolist() == regrets(ba.EXP3(), env, [3, 4]).tolist()
    assert np.isnan(results.summary().loc["Fragile", "mean"])
    with pytest.raises(ZeroDivisionError, match="Fragile failed on seed 0 in round 6"):
        compare([Fragile()], env, seeds=2)


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        ([ba.EXP3(), ba.EXP3()], {}, "label 'EXP3'"),
        ([ba.EXP3], {}, "brackets"),
        (ba.EXP3(), {}, "list or a dict"),
        ([], {}, "at least one"),
        ([ba.EXP3(), ba.EG()], {}, EXPERTS),
        ([ba.ThompsonSampling()], {"kind": "mixture"}, "distribution"),
        ([Greedy()], {"kind": "mixture"}, "Greedy.probabilities"),
        ([ba.EXP3()], {"seeds": 0}, "at least 1"),
        ([ba.EXP3()], {"seeds": [1, 1]}, "each seed once"),
        ([ba.EXP3()], {"seeds": [-1]}, "at least 0"),
        ([ba.EXP3()], {"seeds": 10**9}, "limit"),
        ([ba.EXP3()], {"workers": 0}, "workers"),
    ],
)
def test_a_bad_call_is_refused(agents, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(agents, BANDIT, **{"seeds": 2} | options)


@pytest.fixture
def results():
    return compare(
        {"a": ba.EXP3(), "b": ba.Uniform(), "twin": ba.EXP3()},
        gym.make(BANDIT, horizon=300),
        seeds=12,
    )


def test_intervals_and_paired_differences_match_scipy(results):
    a, b = results.regret["a"], results.regret["b"]
    assert tuple(results.summary().loc["a", ["low", "high"]]) == pytest.approx(
        stats.ttest_1samp(a, 0).confidence_interval()
    )
    pairs = results.differences()
    assert tuple(pairs.loc[0, ["low", "high"]]) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval()
    )
    assert pairs["better"].tolist() == ["a", "tie", "twin"]


def test_the_tidy_frame_has_a_row_for_each_agent_seed_and_round(results):
    frame = results.to_frame()
    assert len(frame) == 3 * 12 * 100
    assert (
        frame.query("agent == 'b' and round == 300")["regret"].tolist()
        == results.regret["b"].tolist()
    )


def test_the_plot_shows_the_mean_the_band_the_bound_and_the_kind(results):
    ax = results.plot()
    lines = {line.get_label(): line.get_ydata()[-1] for line in ax.lines}
    assert lines["a"] == pytest.approx(results.regret["a"].mean())
    assert lines["a: bound"] == pytest.approx(np.sqrt(2 * 300 * 10 * np.log(10)))
    assert len(ax.collections) == 3
    assert ax.get_ylabel() == "realised regret\n(mean of 12 seeds, 95% band)"


def test_an_uncertified_comparator_is_marked():
    env = gym.make(CONVEX, horizon=5, adversary=lambda t, rng: lambda w: w @ w / 2)
    results = compare([ba.BGD()], env, seeds=2)
    assert "uncertified" in results.summary()["note"].item()
    assert "uncertified" in results.plot().get_ylabel()


def test_results_survive_saving(results, tmp_path):
    results.save(tmp_path / "saved")
    loaded = Results.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(loaded.to_frame(), results.to_frame())
    pd.testing.assert_frame_equal(loaded.summary(), results.summary())
    np.testing.assert_equal(vars(loaded.runs["a"]), vars(results.runs["a"]))
    assert (loaded.game, loaded.versions) == (results.game, results.versions)
    (tmp_path / "cut").write_bytes((tmp_path / "saved").read_bytes()[:999])
    with pytest.raises(ValueError, match="damaged"):
        Results.load(tmp_path / "cut")


def test_a_file_of_format_1_opens_whole():
    results = Results.load(ROOT / "tests" / "fixtures" / "format-1.npz")
    assert (results.seeds, results.rounds.tolist(), str(results.kind)) == (
        [3, 1],
        [1, 2, 3],
        "1-switch regret",
    )
    assert results.runs["FollowTheLeader"].curves.tolist() == [[1, 2, 2]] * 2
    assert results.runs["FollowTheLeader"].probabilities.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert results.runs["FixedShare"].bound.switches == 3
    assert (results.game["labels"], results.failures["broken"].round) == (["é", "b"], 0)
    assert results.plot().get_title().startswith("ExpertAdvice-v0")


def test_annotations_may_name_what_only_a_type_checker_imports(module):
    mine = module("""
        class Typed(Agent):
            def __init__(self, arm: Arm = 0) -> None:
                self.arm = arm

            def choose(self) -> Arm:
                return self.arm

        def deal(t: Round, rng: Generator, gap: Gap = 1.0) -> Losses:
            return [0, gap]
        """)
    env = gym.make(BANDIT, n_arms=2, horizon=5, adversary=mine.deal)
    assert compare([mine.Typed(1)], env, seeds=2).regret["Typed(arm=1)"].tolist() == [5, 5]
