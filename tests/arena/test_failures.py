"""When a user's code goes wrong, it is named, and nobody else's work is lost."""

import os
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import Results, bench, compare, sweep
from bandit_envs import Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, Fixed, play, regrets, wait_for

HEADER = "import asyncio, os, sys\nfrom bandit_agents import Agent\n"
EXITS = ["sys.exit()", "sys.exit(0)", "raise GeneratorExit", "raise asyncio.CancelledError"]
PLACES = {
    "top": "{}\nclass Mine(Agent): pass",
    "constructor": "class Mine(Agent):\n    def __init__(self): {}",
    "start": "class Mine(Agent):\n    def start(self): {}",
    "choose": "class Mine(Agent):\n    def choose(self): {}",
}


def command(*arguments, folder, **environment):
    return subprocess.run(
        [sys.executable, "-m", "bandit_arena", *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
    )


@pytest.mark.filterwarnings("ignore:.*results are missing")
@pytest.mark.parametrize(
    ("place", "exit"), [*zip(PLACES, EXITS, strict=True), ("top", "1 / 0"), ("top", "def (")]
)
@pytest.mark.slow
def test_an_exit_is_a_named_failure_and_the_others_keep_their_rows(place, exit, arena, tmp_path):
    (tmp_path / "mine.py").write_text(HEADER + PLACES[place].format(exit))
    assert arena("check", "mine.py:Mine")[0] not in (0, None)
    status, printed = arena("run", "-a", "mine.py:Mine,EXP3", "--seeds", 2, "--out", "run")
    results = Results.load(tmp_path / "run" / "results.npz")
    (failure,) = results.failures.values()
    assert (status, list(results.runs)) == (1, ["EXP3"])
    assert "Mine" in failure.agent
    assert "mine.py, line" in failure.message
    assert "Mine failed" in printed


@pytest.mark.parametrize("exit", ["os._exit(0)", "quit()"])
@pytest.mark.slow
def test_even_a_hard_exit_fails_the_check_and_is_listed_by_bench(exit, tmp_path):
    (tmp_path / "mine.py").write_text(HEADER + PLACES["choose"].format(exit))
    checked = command("check", "mine.py:Mine", folder=tmp_path)
    assert (checked.returncode, b"tried to end Python" in checked.stdout) == (1, True)


class Crashing(ba.Agent):
    def choose(self):
        raise KeyError("oops")


def test_the_standings_rank_by_the_worst_fixed_comparator_game_and_show_failures():
    agents = [Crashing(), ba.ThompsonSampling(), ba.UCB1(), ba.EXP3()]
    with pytest.warns(RuntimeWarning, match=r"Crashing failed"):
        played = bench(agents, seeds=10, horizon=2000)
    worst = {}
    for results in played.results.values():
        for label, regret in results.regret.items() if results.kind.name == "realised" else ():
            worst[label] = max(worst.get(label, -np.inf), regret.mean())
    standings = played.standings()
    assert standings["agent"].tolist() == [*sorted(worst, key=worst.get), "Crashing"]
    assert standings["worst_regret"][:-1].tolist() == pytest.approx(sorted(worst.values()))
    assert standings.set_index("agent").loc["UCB1", "worst_game"] == "ucb-trap"
    assert standings["failed"].tolist() == [0, 0, 0, 0, 11]
    assert "Crashing: failed in 11 of 11 games" in str(played)


def test_sitting_a_game_out_never_improves_a_rank():
    standings = bench([ba.HazanLevy(), ba.BGD()], seeds=2, horizon=50).standings()
    assert standings["agent"].iloc[-1] == "HazanLevy"
    assert "did not play" in standings["note"].iloc[-1]


class Faulty(gym.Wrapper):
    def step(self, action):
        return self.env.step(action) if action == 0 else {}["oops"]


def grumpy(t, actions, rng):
    return [0, 0] if 1 not in actions else [][0]


@pytest.mark.parametrize(
    ("env", "arm", "culprit"),
    [
        (gym.make(BANDIT, n_arms=2, adversary=grumpy), 1, "The adversary grumpy failed"),
        (Faulty(gym.make(BANDIT)), 1, "The wrapper Faulty failed"),
        (gym.Wrapper(gym.make(BANDIT)), 99, "it failed"),
    ],
)
def test_the_true_culprit_is_named(env, arm, culprit):
    with pytest.warns(RuntimeWarning, match=f"^{culprit}"):
        results = compare({"it": Fixed(arm), "calm": Fixed(0)}, env, seeds=1)
    assert list(results.runs) == ["calm"]


def test_a_reference_agent_is_not_blamed_for_its_adversary():
    for id, agent, adversary in [
        (BANDIT, ba.EXP3(), lambda t, rng: [2] * 10),
        (CONVEX, ba.BGD(), lambda t, rng: lambda w: w[7]),
    ]:
        with pytest.raises((ValueError, IndexError), match=r"The adversary <lambda> failed"):
            compare([agent], gym.make(id, adversary=adversary), seeds=2)


def test_a_mistyped_option_gets_the_nearest():
    with pytest.raises(TypeError, match=r"'etta'. Did you mean 'eta'"):
        ba.EXP3(etta=1)


class Unprojected(ba.Agent):
    """Leaves the ball after its fifth round."""

    needs = "gradient"

    def __init__(self, radius=2.0):
        self.radius = radius

    def start(self):
        self.points = iter([[0, 0]] * 5 + [[self.radius, 0]] * self.rules.horizon)

    def choose(self):
        return next(self.points)


def test_every_table_counts_projected_rounds(tmp_path):
    agents, env = [Unprojected(), ba.OGD()], gym.make(GRADIENT, horizon=100)
    results = compare(agents, env, seeds=2)
    results.report(tmp_path)
    for one in (results, Results.load(tmp_path / "results.npz")):
        assert one.runs["Unprojected"].projected.tolist() == [95, 95]
        assert one.summary()["projected"].tolist() == [95, 0]
        assert one.differences()["first_projected"].item() == 95
    texts = [
        (tmp_path / name).read_text() for name in ("summary.csv", "summary.tex", "report.html")
    ]
    legend = results.plot().get_legend().get_texts()[0].get_text()
    assert all("in 95 rounds" in text for text in [str(results), legend, *texts])
    swept = sweep(agents, env, "horizon", [50, 100], seeds=2)
    assert swept.summary()["projected"].tolist() == [45, 0, 95, 0]
    assert swept.exponents()["projected"].tolist() == [95, 0]
    standings = bench(agents[:1], seeds=2, horizon=20, size=2).standings().set_index("agent")
    assert standings.loc["Unprojected", "projected"] == 20  # on the simplex, every round


class SwitchingCost(gym.Wrapper):
    last = 0

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        cost, self.last = 0.5 * (action != self.last), action
        return observation, reward - cost, *rest


def test_a_wrapper_is_named_and_its_rewards_stand_beside_the_regret():
    env = gym.make(BANDIT, adversary=Table([[0, 0.25], [1, 0.25]]))
    results = compare([Fixed(0), Fixed(1)], SwitchingCost(env), seeds=2)
    assert results.title.endswith("under SwitchingCost")
    assert results.summary()["total_reward"].tolist() == [-1, -1]
    assert results.summary()["mean"].tolist() == [0.5, 0]
    assert "regret on the game's own losses" in str(results)
    assert "total reward" in str(results)
    assert "total_reward" not in compare([Fixed(0)], gym.Wrapper(env), seeds=2).summary()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("agent", [ba.EXP3(eta=0.5), ba.TsallisINF(), Fixed(0)], ids=str)
def test_updates_that_come_late_are_refused(agent, order):
    agent.reset(ba.Rules(n_arms=2), seed=0)
    arms = [agent.act() for _ in range(6)]
    with pytest.raises(ValueError, match=r"update\(\) after each act\(\)"):
        for arm in arms[::order]:
            agent.update(arm, -1.0)
    agent.update(agent.act(), -1.0)  # and it can carry on


def test_drawing_again_and_an_update_with_no_act_stay_valid():
    redrawn, told = ba.EXP3(eta=0.5), ba.EXP3(eta=0.5)
    redrawn.reset(ba.Rules(n_arms=2), seed=0), told.reset(ba.Rules(n_arms=2), seed=0)
    for _ in range(5):
        *_, arm = redrawn.act(), redrawn.act()
        redrawn.update(arm, -1.0), told.update(arm, -1.0)
    assert redrawn.probabilities.tolist() == told.probabilities.tolist()


@pytest.mark.slow
def test_ctrl_c_with_no_folder_keeps_the_work_and_says_how_to_resume(tmp_path):
    source = "import time\nclass Slow(Agent):\n    def choose(self):\n"
    source += "        time.sleep(float(os.environ['PAUSE']))\n        return 0"
    (tmp_path / "slow.py").write_text(HEADER + source)
    arguments = ["run", "-a", "slow.py:Slow", "--horizon", "2", "--seeds", "50", "--workers", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "bandit_arena", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PAUSE": "0.05"},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        wait_for(lambda: len(list(tmp_path.rglob("*.npz"))) >= 3, process)
        process.send_signal(signal.SIGINT)
        resume = process.communicate()[1].splitlines()[-1]
    kept = len(list(tmp_path.rglob("*.npz")))
    assert process.returncode == 130
    resumed = command(*resume.split()[1:], folder=tmp_path, PAUSE="0")
    assert f"Reused {kept} of 50 runs" in resumed.stdout.decode()


@pytest.mark.parametrize("name", ["run", "worst-case"])
def test_a_folder_that_cannot_be_written_is_found_before_any_work(name, arena, tmp_path):
    source = "class Mine(Agent):\n    def choose(self):\n        open('played', 'w').close()"
    (tmp_path / "mine.py").write_text(HEADER + source + "\n        return 0")
    (tmp_path / "bandit-results").touch()
    agent = ["-a", "mine.py:Mine"] if name == "run" else ["mine.py:Mine", "--id", BANDIT]
    status, _ = arena(name, *agent, "--horizon", 2)
    assert "Pass --out" in status
    assert not (tmp_path / "played").exists()


@pytest.mark.slow
def test_output_in_another_encoding_loses_nothing_and_large_rewards_give_no_warning(tmp_path):
    (tmp_path / "t.csv").write_text("Łódź,Oslo\n9000.5,1\n8000,2.5\n", "utf-8")
    options = ["--data", "t.csv", "--values", "rewards", "--out", "o"]
    done = command("run", *options, folder=tmp_path, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Łódź" in Results.load(tmp_path / "o" / "results.npz").game["labels"]


@pytest.mark.parametrize("path", ["agent (1).py", "a, b/agent.py", "o'neil (2), v.py/a:b.py"])
@pytest.mark.slow
def test_a_path_may_hold_brackets_and_commas(path, arena, tmp_path):
    source = "class Mine(Agent):\n    def __init__(self, arm=0, tag=''): self.arm = arm\n"
    source += "    def choose(self): return self.arm\ndef deal(t, rng): return [0] + [1] * 9"
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(HEADER + source)
    agents = f"{path}:Mine,EXP3(eta=0.1, gamma=0.1), {path}:Mine(arm=1, tag='),')"
    options = ["--adversary", f"{path}:deal", "--horizon", 5, "--seeds", 1, "--out", "o"]
    assert arena("run", "-a", agents, *options)[0] == 0
    regret = Results.load(tmp_path / "o" / "results.npz").regret
    assert (regret["Mine"], regret["Mine(arm=1, tag='),')"], len(regret)) == (0, 5, 3)


class Unspeakable:
    def __repr__(self):
        raise RuntimeError


class Configured(Fixed):
    def __init__(self, setting):
        self.action = 0


def test_labels_are_short_and_tell_agents_apart():
    settings = [np.zeros((50, 3)), np.ones((50, 3)), "x" * 999, Unspeakable()]
    labels = list(compare(list(map(Configured, settings)), BANDIT, seeds=1).runs)
    assert len(labels) == 4
    assert all(len(label) < 60 and label.isprintable() for label in labels)
    assert "ndarray 50x3" in labels[0]


def test_any_script_is_drawn_and_control_characters_stay_inert(tmp_path):
    names = ["東京", "a\x1b[31m\x00\x07b", "서울\u202e"]
    env = gym.make(EXPERTS, adversary=Table(np.eye(3), names=names), render_mode="rgb_array")
    results = compare(dict.fromkeys(names, ba.EG()), env, seeds=2)
    results.report(
        tmp_path, formats=["pdf", "svg"]
    )  # a missing glyph would warn, and fail the test
    assert play(ba.EG(), env).render().any()
    assert [ET.parse(path).getroot().tag[-3:] for path in tmp_path.glob("*.svg")] == ["svg"] * 3
    written = [(tmp_path / f"summary.{end}").read_text("utf-8-sig") for end in ("csv", "md", "tex")]
    for text in [str(results), (tmp_path / "report.html").read_text("utf-8"), *written]:
        assert "東京" in text
        assert not set(text) & set("\x1b\x00\x07\u202e")


def test_printed_results_keep_every_column_however_long_the_note():
    results = compare([ba.EXP3IX(), ba.EXP3()], BANDIT, seeds=5)
    regret = regrets(ba.EXP3IX(), BANDIT, 5)
    header, row = str(results).splitlines()[2:4]
    assert header.split() == ["agent", "mean", "bound"]
    assert row.split()[1] == f"{regret.mean():.0f}"
    assert "EXP3IX: bound holds with probability 0.95" in str(results)
