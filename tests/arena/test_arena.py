"""Sweeps, the suite, the worst-case search, the report and the command line."""

import csv
import json
from html.parser import HTMLParser

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import Results, bench, compare, find_worst_case, sweep
from bandit_arena.experiments.homes import home_id
from bandit_envs import RegretWrapper, Table
from bandit_envs.adversaries import NAMED
from helpers import BANDIT, CONVEX, GRADIENT, IDS, Fixed, Greedy, regrets


@pytest.mark.parametrize(
    ("over", "value", "agent", "keywords"),
    [
        ("horizon", 70, ba.EXP3(), {"horizon": 70}),
        ("n_arms", 4, ba.EXP3(), {"n_arms": 4}),
        ("adversary.gap", 0.4, ba.EXP3(), {"adversary": {"name": "gap", "gap": 0.4}}),
        ("eta", 0.2, ba.EXP3(eta=0.2), {}),
    ],
)
def test_a_sweep_is_compare_at_each_value(over, value, agent, keywords):
    game = {"horizon": 50, "adversary": "gap"}
    swept = sweep(
        [ba.EXP3(), Greedy()],
        RegretWrapper(gym.make(BANDIT, **game)),
        over,
        [value / 2, value],
        seeds=4,
    )
    env = gym.make(BANDIT, **game | keywords)
    np.testing.assert_equal(
        swept.results[value].regret,
        {"EXP3": regrets(agent, env, 4), "Greedy": regrets(Greedy(), env, 4)},
    )


def test_a_known_exponent_is_recovered_and_a_negative_mean_has_none():
    env = gym.make(BANDIT, n_arms=2, adversary={"name": "gap", "best_arm": 0})
    swept = sweep([Fixed(1)], env, "horizon", [1000, 4000], seeds=30)
    exponent, low, high = swept.exponents().iloc[0]
    assert low < 1 < high < low + 0.2
    assert (swept.plot().get_xscale(), swept.plot().get_yscale()) == ("log", "log")
    assert f"slope {exponent:.2f}" in swept.plot().get_legend().get_texts()[0].get_text()
    tracking = sweep(
        [ba.FixedShare()],
        gym.make("ExpertAdvice-v0", adversary="switching"),
        "horizon",
        [1000, 2000],
        seeds=5,
    )
    assert tracking.exponents().isna().all(axis=None)


@pytest.mark.parametrize(
    ("over", "values", "message"),
    [
        ("horizn", [1, 2], "Did you mean 'horizon'"),
        ("horizon", [5, 5], "two values"),
        ("horizon", [1.5, 2], "whole"),
    ],
)
def test_a_bad_sweep_is_refused(over, values, message):
    with pytest.raises(ValueError, match=message):
        sweep([ba.EXP3()], BANDIT, over, values, seeds=2)


def test_the_suite_plays_every_agent_and_shows_what_is_missing():
    played = bench(seeds=8, horizon=200)
    table = played.summary().set_index(["game", "agent"])
    assert set(table.dropna(subset="mean").index.get_level_values("agent")) == set(ba.AGENTS)
    assert {game.split()[0] for game in played.results} == set(IDS)
    env = gym.make(BANDIT, adversary="gap", horizon=200)
    exp3, uniform = regrets(ba.EXP3(), env, 8).mean(), regrets(ba.Uniform(), env, 8).mean()
    row = table.loc[f"{BANDIT} stochastic", "EXP3"]
    assert (row["mean"], row["share_of_uniform"], row["share_of_bound"]) == pytest.approx(
        (exp3, exp3 / uniform, exp3 / np.sqrt(4000 * np.log(10)))
    )
    assert "not played" in table.loc[(f"{CONVEX} kink-trap", "HazanLevy"), "note"]
    standings = played.standings()
    assert (
        standings["wins"].sum()
        == standings["losses"].sum()
        == (played.differences()["better"] != "tie").sum()
    )


@pytest.mark.parametrize(
    ("victim", "trap", "safe"),
    [
        (ba.FollowTheLeader(), "ftl-trap", ba.EG()),
        (ba.MLPoly(), "ml-poly-trap", ba.EG()),
        (ba.UCB1(), "ucb-trap", ba.EXP3()),
        (ba.ThompsonSampling(), "thompson-trap", ba.EXP3()),
        (ba.EpsilonGreedy(), "greedy-trap", ba.EXP3()),
    ],
    ids=str,
)
def test_each_trap_takes_from_its_victim_more_than_a_safe_agents_bound(victim, trap, safe):
    played = bench([victim, safe], seeds=8)
    assert played.title.endswith("version 2")
    table = played.results[f"{home_id(safe)} {trap}"].summary()
    assert table["low"][str(victim)] > table["bound"][str(safe)] > table["mean"][str(safe)]


def test_a_students_agent_plays_its_own_suite():
    assert {game.split()[0] for game in bench([Greedy()], seeds=2, horizon=20).results} == {BANDIT}
    with pytest.raises(ValueError, match="needs full feedback"):
        bench([ba.EG()], BANDIT, seeds=2)


@pytest.mark.parametrize("agent", [ba.UCB1(), ba.ThompsonSampling(), ba.EXP3()], ids=str)
@pytest.mark.slow
def test_the_search_breaks_the_stochastic_agents_but_not_exp3(agent):
    keywords = {"n_arms": 2, "horizon": 10_000}
    found = find_worst_case(agent, gym.make(BANDIT, **keywords), seed=0)
    replay = gym.make(BANDIT, adversary=json.loads(json.dumps(found.adversary)), **keywords)
    assert regrets(agent, replay, found.results.seeds).mean() == found.regret
    bound = agent.regret_bound(replay.unwrapped.rules)
    assert found.regret <= bound.value if bound else found.regret >= 4000


def test_the_search_is_seeded_and_moves_a_convex_optimum():
    env = gym.make(GRADIENT, horizon=300)
    first, second = (
        find_worst_case(ba.OGD(eta=1e-3), env, seed=1, candidates=100, workers=n) for n in (1, 2)
    )
    assert first.adversary == second.adversary
    assert (
        first.regret
        > regrets(ba.OGD(eta=1e-3), gym.make(GRADIENT, horizon=300, adversary="linear")).mean()
    )


def test_the_search_passes_on_an_agents_error():
    with pytest.raises(ValueError, match=r"(?s)from 0 to 9.*The adversary was"):
        find_worst_case(Fixed(99), BANDIT)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_users_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", r"_a|b $\x{ 50%"]
    env = gym.make(BANDIT, adversary=Table(np.eye(3), names=names))
    results = compare(dict.fromkeys(names, ba.EXP3()), env, seeds=3)
    page = Page(results.report(tmp_path, formats=["pdf", "svg"]))
    assert all(name in page.text for name in names)
    assert "script" not in dict(page.tags)
    assert [attributes["src"][:5] for _, attributes in page.tags if "src" in attributes] == [
        "data:"
    ] * 3
    assert all(
        text in page.text
        for text in ("realised regret", "Seeds: 0 to 2", "numpy " + np.__version__)
    )
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["agent"] for row in csv.DictReader(file)] == [names[0], "'=1+1", names[2]]
    assert r"\_a\|b \$\\x{ 50%" in (tmp_path / "summary.md").read_text()
    assert r"\_a\textbar{}b \$\textbackslash{}x\{ 50\%" in (tmp_path / "summary.tex").read_text()
    for format, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        assert [path.read_bytes().startswith(start) for path in tmp_path.glob(f"*.{format}")] == [
            True
        ] * 3


@pytest.mark.slow
def test_run_prints_and_saves_what_compare_gives_and_overwrites_nothing(arena, tmp_path):
    arguments = [
        "run",
        BANDIT,
        "--adversary",
        "gap(gap=0.3)",
        "--arms",
        3,
        "-a",
        "EXP3(eta=0.1, gamma=0.1),UCB1",
        "--seeds",
        5,
    ]
    expected = regrets(
        ba.UCB1(), gym.make(BANDIT, n_arms=3, adversary={"name": "gap", "gap": 0.3}), 5
    )
    for number in (1, 2):
        status, printed = arena(*arguments)
        saved = Results.load(tmp_path / "bandit-results" / f"run-{number}" / "results.npz")
        assert (status, saved.regret["UCB1"].tolist()) == (0, expected.tolist())
    assert f" {expected.mean():g} " in printed
    assert saved.command.startswith(f"bandit-arena run {BANDIT} --adversary 'gap(gap=0.3)'")


def test_run_reads_a_file_with_the_option_that_its_message_names(arena, tmp_path):
    (tmp_path / "t.csv").write_text("day;[red]a;b\n1;0,5;1\n2;0;1\n3;0;1\n")
    assert "--read NAME=VALUE" in arena("run", "--data", "t.csv")[0]
    assert (
        "Best in hindsight: [red]a\nIts total loss is 0.5."
        in arena("run", "--data", "t.csv", "--read", "ignore=day")[1]
    )


@pytest.mark.slow
def test_the_other_commands_work(arena, tmp_path):
    assert arena("demo")[1].count("Uniform") == 3
    assert (tmp_path / "bandit-results" / "demo-1" / "demo.png").exists()
    assert "exponent" in arena("sweep", "--at", "100,200", "--seeds", 3, "--out", "s")[1]
    assert "Growth with horizon" in Page(tmp_path / "s" / "report.html").text
    assert (
        "by the worst game"
        in arena("bench", "-a", "BGD", "--seeds", 3, "--horizon", 50, "--out", "b")[1]
    )
    assert "share of uniform" in Page(tmp_path / "b" / "report.html").text
    assert (
        "On fresh seeds"
        in arena("worst-case", "UCB1", "--horizon", 100, "--candidates", 20, "--out", "w")[1]
    )
    found = json.loads((tmp_path / "w" / "adversary.json").read_text())
    assert found["name"] in arena("run", "--adversary", "w/adversary.json", "--seeds", 2)[1]
    assert arena("check", "EXP3")[0] == 0
    assert arena("check", "helpers:Greedy")[0] == 1
    listed = arena("list")[1]
    assert all(f"\n{name}(" in listed for name in [*IDS, *NAMED, *ba.AGENTS])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["AdversarialBandit"], "Did you mean 'AdversarialBandit-v0'"),
        (["-a", "exp3"], "Did you mean 'EXP3'"),
        (["-a", "EXP3(0.1)"], "by name"),
        (["-a", "EXP3(eta=-1)"], "positive"),
        (["-a", "EXP3(eta=print(1))"], "finite number"),
        (["-a", "EG"], "ExpertAdvice-v0"),
        (["-a", "nowhere:Mine"], "No module named 'nowhere'"),
        (["--adversary", "{oops"], "JSON"),
        (["--data", "missing.csv"], "missing.csv"),
        (["--values", "prices"], "--data"),
        (["--dim", 3], "n_arms"),
    ],
)
def test_a_bad_command_gets_a_message_and_writes_nothing(arena, arguments, message, tmp_path):
    status, _ = arena("run", *arguments)
    assert status.startswith("Error: ")
    assert message in status
    assert not any(tmp_path.iterdir())


def test_two_students_files_of_one_name_each_play_their_own_code(arena, tmp_path):
    for arm, name in enumerate(("alice", "bob")):
        (tmp_path / name).mkdir()
        source = "from bandit_agents import Agent\nclass Mine(Agent):\n"
        source += f"    def choose(self): return {arm}"
        (tmp_path / name / "agent.py").write_text(source)
    arena("run", "-a", "alice/agent.py:Mine", "-a", "bob/agent.py:Mine", "--seeds", 4, "--out", "o")
    saved = Results.load(tmp_path / "o" / "results.npz").regret
    np.testing.assert_equal(
        list(saved.values()), [regrets(Fixed(arm), BANDIT, 4) for arm in (0, 1)]
    )
    (tmp_path / "bob" / "agent.py").write_text("\nint('x')")
    assert "(agent.py, line 2)" in arena("check", "bob/agent.py:Mine")[0]


def test_a_report_never_replaces_another_experiments(tmp_path):
    env = gym.make(BANDIT, horizon=5)
    compare([ba.EXP3()], env, seeds=2).report(tmp_path)
    with pytest.raises(FileExistsError, match="another experiment"):
        compare([ba.UCB1()], env, seeds=2).report(tmp_path)
    assert list(Results.load(tmp_path / "results.npz").runs) == ["EXP3"]


def test_a_sweep_keeps_labels_true_and_agents_whole():
    class Passing(ba.EXP3):
        offset = 0

        def __init__(self, **keywords):
            super().__init__(**keywords)

        def choose(self):
            return (super().choose() + self.offset) % 10

    agent, twin, env = Passing(eta=9), Passing(eta=0.2), gym.make(BANDIT, horizon=60)
    agent.offset = twin.offset = 1
    swept = sweep([agent], env, "eta", [0.1, 0.2], seeds=3)
    np.testing.assert_equal(swept.results[0.2].regret, {"Passing": regrets(twin, env, 3)})
    with pytest.raises(ValueError, match="differ only in eta"):
        sweep([ba.EXP3(0.5), ba.EXP3(0.01)], env, "eta", [0.1, 0.2], seeds=3)
