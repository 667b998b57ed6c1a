"""The arena's tools and the command line, on sets, advice and delays."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_arena import Results, check_agent, find_worst_case, replay
from bandit_envs import Advice, Table
from helpers import BANDIT, CONTEXTUAL, SEMI, regrets, run_python

LOSSES = pd.DataFrame([[1, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 1]], columns=list("abc"))
ADVICE = pd.DataFrame({"good": [1, 0, 2, 1], "bad": [0, 1, 0, 2]})


class GreedySet(ba.Agent):
    needs = "semi-bandit"

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)
        self.pulls = np.zeros(self.rules.n_arms)

    def choose(self):
        return -self.totals / np.maximum(self.pulls, 1)

    def learn(self, feedback):
        self.totals += feedback.chosen_losses
        self.pulls += feedback.action


class Deaf(ba.Agent):
    needs = "advice"

    def choose(self):
        return self.advice[0].argmax()


@pytest.mark.slow
@pytest.mark.parametrize(("good", "bad"), [(ba.OSMD(), GreedySet()), (ba.EXP4(), Deaf())], ids=str)
def test_the_checker_passes_the_reference_and_fails_an_agent_that_can_be_trapped(good, bad):
    assert not check_agent(good).failures
    failures = check_agent(bad, raises=False).failures
    assert failures and all(one.name.startswith("regret on") for one in failures)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "id", "keywords"),
    [
        (ba.OSMD(), SEMI, {"n_chosen": 2}),
        (ba.EXP4(), CONTEXTUAL, {}),
        (ba.EXP3(), BANDIT, {"delay": 20}),
    ],
    ids=["sets", "advice", "delay"],
)
def test_the_worst_case_is_one_of_the_game_that_was_asked_about(agent, id, keywords):
    game = {"n_arms": 4, "horizon": 300, **keywords}
    env = gym.make(id, **game)
    worst = find_worst_case(agent, env, seed=0, candidates=40)
    again = gym.make(id, adversary=worst.adversary, **game)
    assert regrets(agent, again, 500).mean() == pytest.approx(worst.regret, rel=0.1)
    assert worst.regret < agent.regret_bound(env.unwrapped.rules).value
    assert worst.adversary.get("n_experts", 8) == 8


def test_a_replay_names_each_set_and_gives_each_arms_chance():
    rounds = replay(ba.OSMD(), gym.make(SEMI, n_chosen=2, adversary=Table(LOSSES)))
    paid = [LOSSES.loc[t, chosen.split(", ")].sum() for t, chosen in enumerate(rounds["action"])]
    assert rounds["loss"].tolist() == paid
    assert rounds[list("abc")].sum(axis=1).tolist() == pytest.approx([2] * 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "agent", "id", "keywords"),
    [
        (["--chosen", "2"], ba.OSMD(), SEMI, {"n_chosen": 2}),
        (["--delay", "delays.csv"], ba.EXP3(), BANDIT, {"delay": [0, 2, 0, 1]}),
        (
            ["--read", "advice=advice.csv"],
            ba.EXP4(),
            CONTEXTUAL,
            {"adversary": Advice(LOSSES, ADVICE)},
        ),
    ],
    ids=["sets", "delay", "advice"],
)
def test_the_command_line_plays_a_users_files_as_python_does(
    options, agent, id, keywords, tmp_path
):
    LOSSES.to_csv(tmp_path / "losses.csv", index=False)
    ADVICE.to_csv(tmp_path / "advice.csv", index=False)
    (tmp_path / "delays.csv").write_text("delay\n0\n2\n0\n1\n")
    command = ["run", "--data", "losses.csv", "--agent", str(agent), "--seeds", "9", "--out", "out"]
    run_python("-m", "bandit_arena", *command, *options, cwd=tmp_path)
    played = Results.load(tmp_path / "out" / "results.npz").regret[str(agent)]
    env = gym.make(id, **{"adversary": Table(LOSSES)} | keywords)
    assert played.tolist() == regrets(agent, env, 9).tolist()


def test_a_frame_shows_the_whole_set_and_the_best_one():
    env = gym.make(SEMI, n_chosen=2, adversary=Table(LOSSES), render_mode="ansi")
    env.reset(seed=0)
    env.step([1, 0, 1])
    env.step([0, 1, 1])
    assert "played: b, c" in env.render() and "best in hindsight: a, b" in env.render()
